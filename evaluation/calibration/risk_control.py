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
from numpy.typing import NDArray

from tcrag_core.intervals import binomial_cdf

Conclusions = Sequence[tuple[float, bool]]  # one question's (value, right), in the order reached
_CANDIDATES = 20
# About where a test first has the power to pass. It was chosen with benchmarks/calibration.py.
_PROMISING_COVERAGE = 0.3


@dataclass(frozen=True)
class Selected:
    """How many questions converge at a threshold, and how many of those are wrong."""

    sigma: float
    converged: int
    wrong: int


def select(questions: Sequence[Conclusions], sigma: float) -> Selected:
    """What the agent does at `sigma`: it halts at its first conclusion below that."""
    converged = 0
    wrong = 0
    for conclusions in questions:
        for value, right in conclusions:
            if value < sigma:
                converged += 1
                if not right:
                    wrong += 1
                break
    return Selected(sigma, converged, wrong)


def choose_threshold(
    questions: Sequence[Conclusions], risk: float, confidence: float = 0.9, laxest: float = math.inf
) -> Selected | None:
    """The laxest threshold that is shown to keep to `risk`, or None."""
    # 1. Drop the candidates with too few answers to pass, even if all of those are right.
    too_few = math.log(1 - confidence) / math.log1p(-risk)
    candidates = [each for each in _candidates(questions, laxest) if each.converged > too_few]
    if not candidates:
        return None

    # 2. Divide the chance to err among the rest.
    own_levels = (1 - confidence) * _shares(candidates, len(questions))

    # 3. Test them from strict to lax. One that passes hands its level on to the next.
    chosen = None
    level = 0.0
    for candidate, own_level in zip(candidates, own_levels, strict=True):
        level += own_level
        p_value = binomial_cdf(candidate.wrong, candidate.converged, risk)
        if p_value <= level:
            chosen = candidate
        else:
            level = 0.0
    return chosen


def lowest_risk(
    questions: Sequence[Conclusions], confidence: float = 0.9, laxest: float = math.inf
) -> float | None:
    """The lowest whole percentage that some threshold is shown to keep to."""
    for percent in range(1, 100):
        risk = percent / 100
        if choose_threshold(questions, risk, confidence, laxest):
            return risk
    return None


def _candidates(questions: Sequence[Conclusions], laxest: float) -> list[Selected]:
    """Thresholds at even steps of coverage. They depend on the values alone, and on no label."""
    # A question converges at any threshold above its lowest value.
    lowest_values = []
    for conclusions in questions:
        if conclusions:
            lowest_values.append(min(value for value, _ in conclusions))
    if not lowest_values:
        return []
    lowest_values.sort()
    # At the threshold `bounds[n]`, n questions converge, or fewer if some values are equal.
    bounds = [*lowest_values, math.nextafter(lowest_values[-1], math.inf)]
    sigmas = set()
    for step in range(1, _CANDIDATES + 1):
        covered = math.ceil(len(lowest_values) * step / _CANDIDATES)
        sigmas.add(min(bounds[covered], laxest))
    return [select(questions, sigma) for sigma in sorted(sigmas) if sigma > 0]


def _shares(candidates: Sequence[Selected], question_count: int) -> NDArray[np.float64]:
    """A tenth is spread evenly, a tenth goes to the strictest, and the rest to one that promises.

    That is the first with a promising coverage, or else the last.
    """
    enough = _PROMISING_COVERAGE * question_count
    too_strict = [candidate for candidate in candidates if candidate.converged < enough]
    promising = min(len(too_strict), len(candidates) - 1)
    shares = np.full(len(candidates), 0.1 / len(candidates))
    shares[0] += 0.1
    shares[promising] += 0.8
    return shares
