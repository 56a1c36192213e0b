"""How far a mean over questions can be trusted."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

_MEAN_DRAWS = 10_000
_RATIO_DRAWS = 2_000
_CELLS_AT_ONCE = 2_000_000
_Z = 1.959964  # 95% of a normal distribution lies within this many standard deviations
_ENOUGH_TO_RESAMPLE = 30


def score_interval(scores: Sequence[float]) -> tuple[float, float]:
    """A 95% interval of the mean of scores, each from 0 to 1.

    It is Wilson's where each item is right or wrong, or where the bootstrap cannot be trusted. It
    errs on the wide side there, since scores between 0 and 1 vary less than right and wrong do.
    """
    is_right_or_wrong = set(scores) <= {0, 1}
    if is_right_or_wrong or not _can_resample(scores):
        return wilson(sum(scores), len(scores))
    return bootstrap(scores)


def difference_interval(differences: Sequence[float]) -> tuple[float, float]:
    """A 95% interval of the mean of paired differences, each from -1 to 1."""
    if _can_resample(differences):
        return bootstrap(differences)
    return agresti_min(differences)


def _can_resample(values: Sequence[float]) -> bool:
    """The bootstrap's interval is far too narrow on few values, and has no width on equal ones."""
    return len(values) >= _ENOUGH_TO_RESAMPLE and len(set(values)) > 1


def bootstrap(values: ArrayLike) -> tuple[float, float]:
    """A 95% percentile interval of the mean. The same values give the same interval."""
    sample = np.asarray(values, dtype=float)
    random = np.random.default_rng(0)
    distinct, counts = np.unique(sample, return_counts=True)
    shares = counts / len(sample)
    draws_at_once = max(1, _CELLS_AT_ONCE // len(distinct))
    sums = []
    for done in range(0, _MEAN_DRAWS, draws_at_once):
        draws = min(draws_at_once, _MEAN_DRAWS - done)
        # Drawing how often each distinct value comes up equals resampling, and is far less work.
        times_drawn = random.multinomial(len(sample), shares, draws)
        sums.append(times_drawn @ distinct)
    return _middle_95_percent(np.concatenate(sums) / len(sample))


def ratio_interval(numerators: ArrayLike, denominators: ArrayLike) -> tuple[float, float]:
    """A 95% percentile interval of one sum over another, with a pair for each question."""
    pairs = np.stack([numerators, denominators], axis=1)
    random = np.random.default_rng(0)
    sums = np.array([random.choice(pairs, len(pairs)).sum(axis=0) for _ in range(_RATIO_DRAWS)])
    return _middle_95_percent(sums[:, 0] / np.maximum(sums[:, 1], 1e-12))


def _middle_95_percent(draws: NDArray[np.float64]) -> tuple[float, float]:
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)


def binomial_cdf(events: int, trials: int, rate: float) -> float:
    """The chance of at most `events` in `trials`, for a rate strictly between 0 and 1."""
    # The terms are summed as logarithms, since they underflow when there are many trials.
    # 1. The chance of no event is (1 - rate) ** trials.
    log_first = trials * math.log1p(-rate)
    # 2. The chance of k events is that of k - 1 events, times this ratio.
    k = np.arange(1, events + 1)
    log_ratios = np.log((trials - k + 1) / k * rate / (1 - rate))
    log_terms = log_first + np.concatenate([[0.0], log_ratios.cumsum()])
    # 3. Add the terms up. Rounding can take the sum just past 1.
    total = float(np.exp(np.logaddexp.reduce(log_terms)))
    return min(total, 1.0)


def wilson(events: float, trials: int) -> tuple[float, float]:
    """A 95% interval of a rate. Unlike the bootstrap's, it has a width at 0 and at 100%."""
    z_squared = _Z * _Z
    middle = (events + z_squared / 2) / (trials + z_squared)
    spread = math.sqrt(events * (trials - events) / trials + z_squared / 4)
    half_width = _Z * spread / (trials + z_squared)
    return max(middle - half_width, 0.0), min(middle + half_width, 1.0)


def agresti_min(differences: Sequence[float]) -> tuple[float, float]:
    """A 95% interval of the mean of paired differences, each from -1 to 1.

    It has a width even if no item changed, because it adds two items: half of one that rose, half
    of one that fell, and one that stayed.
    """
    count = len(differences) + 2
    middle = sum(differences) / count
    mean_square = (sum(difference**2 for difference in differences) + 1) / count
    half_width = _Z * math.sqrt((mean_square - middle**2) / count)
    return max(middle - half_width, -1.0), min(middle + half_width, 1.0)
