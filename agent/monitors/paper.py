"""The paper's two state values with its thresholds (section 8.7.6), and its ablation of both."""

import math
from collections.abc import Sequence

from agent.monitors.monitor import Measure, Moment

LARGEST_EXPONENT = 700  # math.exp overflows at 710.


def cppl(logprobs: Sequence[float]) -> float:
    """Eq. 2: exp(-1/N sum log P(w_i | w_<i, context))."""
    mean = math.fsum(logprobs) / len(logprobs)
    return math.exp(min(-mean, LARGEST_EXPONENT))


def uct(logprobs: Sequence[float]) -> float:
    """Eq. 3: -sum P(w_i) log P(w_i), over the chosen tokens only."""
    return math.fsum(-math.exp(logprob) * logprob for logprob in logprobs)


async def _cppl(moment: Moment) -> float:
    """The body is scored again, as a direct reply to the query with nothing else in view."""
    tokenizer = moment.engine.tokenizer
    query = moment.stack.entries[0].text
    context = tokenizer.chat([("user", query)])
    tokens = await moment.engine.score(context, tokenizer.encode(moment.body.text.strip()))
    return cppl([token.logprob for token in tokens])


async def _uct(moment: Moment) -> float:
    return uct(moment.logprobs)


async def _none(moment: Moment) -> float:
    return 0.0


MONITORS = (
    Measure("cppl", sigma=10, measure=_cppl),
    Measure("uct", sigma=20, measure=_uct),
    Measure("none", sigma=1, measure=_none),
)
