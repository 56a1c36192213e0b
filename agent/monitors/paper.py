"""The paper's two state values with its thresholds (section 8.7.6), and its ablation of both.

`cppl` costs a request for each thought and conclusion. That request has the question and the text,
and none of the stack. vLLM reads no prefix cache when it scores a text, so a long case history is
prefilled each time.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from agent.monitors.monitor import Measure, Moment
from inference.engine import CANNOT_SCORE, Engine, can_score
from tcrag_core.errors import TcragError

LARGEST_EXPONENT = 700  # math.exp overflows at 710.


def cppl(logprobs: Sequence[float]) -> float:
    """Eq. 2: exp(-1/N sum log P(w_i | w_<i, context))."""
    mean = math.fsum(logprobs) / len(logprobs)
    return math.exp(min(-mean, LARGEST_EXPONENT))


def uct(logprobs: Sequence[float]) -> float:
    """Eq. 3: -sum P(w_i) log P(w_i), over the chosen tokens only."""
    return math.fsum(-math.exp(logprob) * logprob for logprob in logprobs)


@dataclass(frozen=True)
class Scores:
    """The paper's two measures of how uncertain the model is of a text. Lower is more certain."""

    cppl: float
    """The text's perplexity, given the question (equation 2)."""

    uct: float
    """The sum of -p log p over the text's tokens (equation 3)."""

    tokens: int
    """The number of tokens in the text. `uct` is a sum, and grows with them."""


async def scores(engine: Engine, query: str, text: str) -> Scores:
    """The text is scored as a direct reply to the query, with nothing else in view."""
    if not can_score(engine):
        raise TcragError(f"{CANNOT_SCORE} Serve the model with `tcrag serve`, or use --model.")
    context = engine.tokenizer.chat([("user", query)])
    ids = engine.tokenizer.encode(text.strip())
    if len(context) + len(ids) > engine.context_length:
        raise TcragError(
            f"The question and the text have {len(context) + len(ids):,} tokens, "
            f"and the model's context holds {engine.context_length:,}."
        )
    logprobs = [token.logprob for token in await engine.score(context, ids)]
    return Scores(cppl(logprobs), uct(logprobs), len(logprobs))


async def _cppl(moment: Moment) -> float:
    query = moment.stack.entries[0].text
    found = await scores(moment.engine, query, moment.body.text)
    return found.cppl


async def _uct(moment: Moment) -> float:
    return uct(moment.logprobs)


async def _none(moment: Moment) -> float:
    return 0.0


MONITORS = (
    Measure("cppl", sigma=10, measure=_cppl, needs_scoring=True),
    Measure("uct", sigma=20, measure=_uct, needs_logprobs=True),
    Measure("none", sigma=1, measure=_none),
)
