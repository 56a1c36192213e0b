"""Two more state values from the probabilities of the body as it was written."""

import math
from collections.abc import Sequence

from agent.monitors.monitor import Measure, Moment, logprobs_of
from agent.monitors.paper import cppl, uct
from inference.engine import Token


def entropy(tokens: Sequence[Token]) -> float:
    """Summed over the tokens: the entropy of the likeliest few, with the remainder as one more."""
    total = 0.0
    for token in tokens:
        logprobs = [logprob for _, logprob in token.top]
        remainder = 1 - math.fsum(map(math.exp, logprobs))
        if remainder > 0:
            logprobs.append(math.log(remainder))
        total += uct(logprobs)
    return total


async def _entropy(moment: Moment) -> float:
    logprobs_of(moment.body)  # This refuses a body that came without them.
    return entropy(moment.body.tokens)


async def _stack_ppl(moment: Moment) -> float:
    return cppl(moment.logprobs)


# `python -m benchmarks.monitors` derives these thresholds.
MONITORS = (
    Measure("entropy", sigma=8.8, measure=_entropy, top_k=20, needs_logprobs=True),
    Measure("stack_ppl", sigma=1.19, measure=_stack_ppl, needs_logprobs=True),
)
