"""Choose a threshold whose error rate is bounded with a stated confidence.

This is Learn then Test (Angelopoulos et al. 2021). Each candidate threshold is a hypothesis, "its
risk is above the target", which an exact binomial test may reject. They are tested from strict to
lax. Each has its own share of the chance to err, and one that is rejected hands its share on to
the next (Wiens's fallback), so the chance of any false rejection is at most 1 - confidence.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tcrag_core.intervals import binomial_cdf

Conclusions = Sequence[tuple[float, bool]]  # one question's (value, right), in the order reached
_CANDIDATES = 20
_START = 0.3  # of the questions; chosen on the simulations of benchmarks/calibration.py


@dataclass(frozen=True)
class Selected:
    sigma: float
    converged: int
    wrong: int


def select(questions: Sequence[Conclusions], sigma: float) -> Selected:
    """What the agent does at `sigma`: it halts at its first conclusion below that."""
    firsts = (next((right for value, right in each if value < sigma), None) for each in questions)
    passed = [right for right in firsts if right is not None]
    return Selected(sigma, len(passed), passed.count(False))


def choose_threshold(
    questions: Sequence[Conclusions], risk: float, confidence: float = 0.9
) -> Selected | None:
    """The laxest threshold that is shown to keep to `risk`, or None."""
    fewest = math.log(1 - confidence) / math.log1p(-risk)  # even if all of them are right
    candidates = [each for each in _candidates(questions) if each.converged > fewest]
    if not candidates:
        return None
    # Most goes where a test first has the power to pass, and some to the strictest threshold.
    shares = np.full(len(candidates), 0.1 / len(candidates))
    shares[0] += 0.1
    shares[sum(each.converged < _START * len(questions) for each in candidates[:-1])] += 0.8
    chosen, level = None, 0.0
    for candidate, share in zip(candidates, (1 - confidence) * shares, strict=True):
        level += share
        if binomial_cdf(candidate.wrong, candidate.converged, risk) <= level:
            chosen = candidate
        else:
            level = 0.0
    return chosen


def lowest_risk(questions: Sequence[Conclusions], confidence: float = 0.9) -> float | None:
    """The lowest whole percentage that some threshold is shown to keep to."""
    risks = (percent / 100 for percent in range(1, 100))
    return next((risk for risk in risks if choose_threshold(questions, risk, confidence)), None)


def _candidates(questions: Sequence[Conclusions]) -> list[Selected]:
    """At even steps of coverage. They depend on the values alone, and on no label."""
    lowest = sorted(min(value for value, _ in each) for each in questions if each)
    if not lowest:
        return []
    ranks = {math.ceil(len(lowest) * step / _CANDIDATES) for step in range(1, _CANDIDATES + 1)}
    bounds = [*lowest, math.nextafter(lowest[-1], math.inf)]
    return [
        select(questions, sigma) for sigma in sorted({bounds[rank] for rank in ranks}) if sigma > 0
    ]
