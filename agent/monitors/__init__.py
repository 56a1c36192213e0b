"""State values (section 5.2.2). Lower is better.

A monitor sees the raw probabilities of an entry's own tokens, never those of a constrained label.
"""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from agent.gate import Judge
from agent.monitors.grounded import grounding, risk
from agent.result import Form
from agent.stack import Stack
from inference.engine import Engine, Generation, Token


@dataclass(frozen=True)
class Moment:
    """A body that is about to be pushed, and all that a monitor may consult."""

    engine: Engine
    stack: Stack
    body: Generation
    judge: Judge
    form: Form = "sentence"
    figures: dict[str, float] = field(default_factory=dict)  # what the value was made from

    @property
    def logprobs(self) -> list[float]:
        return [token.logprob for token in self.body.tokens]


class Monitor(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def sigma(self) -> float:
        """The threshold to use when the settings name none."""

    @property
    def top_k(self) -> int:
        """How many alternatives it needs at each generated token."""

    async def value(self, moment: Moment) -> float: ...


def cppl(logprobs: Sequence[float]) -> float:
    """Eq. 2: exp(-1/N sum log P(w_i | w_<i, context))."""
    return math.exp(min(-math.fsum(logprobs) / len(logprobs), 700))  # exp overflows at 710


def uct(logprobs: Sequence[float]) -> float:
    """Eq. 3: -sum P(w_i) log P(w_i), over the chosen tokens only."""
    return math.fsum(-math.exp(logprob) * logprob for logprob in logprobs)


def entropy(tokens: Sequence[Token]) -> float:
    """Summed over the tokens: the entropy of the likeliest few, with the remainder as one more."""
    total = 0.0
    for token in tokens:
        known = [logprob for _, logprob in token.top]
        rest = 1 - math.fsum(map(math.exp, known))
        total += uct([*known, math.log(rest)] if rest > 0 else known)
    return total


async def _cppl(moment: Moment) -> float:
    """The body is scored again, as a direct reply to the query with nothing else in view."""
    tokenizer = moment.engine.tokenizer
    context = tokenizer.chat([("user", moment.stack.entries[0].text)])
    tokens = await moment.engine.score(context, tokenizer.encode(moment.body.text.strip()))
    return cppl([token.logprob for token in tokens])


async def _uct(moment: Moment) -> float:
    return uct(moment.logprobs)


async def _entropy(moment: Moment) -> float:
    return entropy(moment.body.tokens)


async def _stack_ppl(moment: Moment) -> float:
    return cppl(moment.logprobs)


async def _grounded(moment: Moment) -> float:
    passages = moment.stack.passages
    moment.figures.update(await grounding(moment.body, passages, moment.judge, moment.form))
    return risk(moment.figures)


async def _none(moment: Moment) -> float:
    return 0.0


@dataclass(frozen=True)
class _Measure:
    name: str
    sigma: float
    measure: Callable[[Moment], Awaitable[float]]
    top_k: int = 0

    async def value(self, moment: Moment) -> float:
        return await self.measure(moment)


# The first two thresholds are the paper's (8.7.6); benchmarks/monitors.py derives the next three.
MONITORS: dict[str, Monitor] = {
    monitor.name: monitor
    for monitor in (
        _Measure("cppl", 10, _cppl),
        _Measure("uct", 20, _uct),
        _Measure("entropy", 8.8, _entropy, top_k=20),
        _Measure("stack_ppl", 1.19, _stack_ppl),
        _Measure("grounded", 0.64, _grounded),
        _Measure("none", 1, _none),
    )
}
