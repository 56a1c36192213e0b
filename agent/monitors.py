"""State values (section 5.2.2). Lower is better, and each sees only the entry's own body."""

import math
from collections.abc import Sequence
from typing import Protocol

from agent.stack import Stack
from inference.engine import Engine, Generation


def cppl(logprobs: Sequence[float]) -> float:
    """Eq. 2: exp(-1/N sum log P(w_i | w_<i, query))."""
    return math.exp(min(-math.fsum(logprobs) / len(logprobs), 700))  # exp overflows at 710


def uct(logprobs: Sequence[float]) -> float:
    """Eq. 3: -sum P(w_i) log P(w_i), over the chosen tokens only."""
    return math.fsum(-math.exp(logprob) * logprob for logprob in logprobs)


class Monitor(Protocol):
    sigma: float  # the threshold to use when the settings name none

    async def value(self, engine: Engine, stack: Stack, body: Generation) -> float: ...


class ConditionalPerplexity:
    """The body is scored again, as a direct reply to the query with nothing else in view."""

    sigma = 10.0  # section 8.7.6

    async def value(self, engine: Engine, stack: Stack, body: Generation) -> float:
        context = engine.tokenizer.chat([("user", stack.entries[0].text)])
        tokens = await engine.score(context, engine.tokenizer.encode(body.text.strip()))
        return cppl([token.logprob for token in tokens])


class Uncertainty:
    """Uses the probabilities of generation, so it makes no request."""

    sigma = 20.0  # section 8.7.6

    async def value(self, engine: Engine, stack: Stack, body: Generation) -> float:
        return uct([token.logprob for token in body.tokens])


MONITORS: dict[str, Monitor] = {"cppl": ConditionalPerplexity(), "uct": Uncertainty()}
