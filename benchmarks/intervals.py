"""Bootstrap intervals for the benchmarks' tables."""

import numpy as np
from numpy.typing import ArrayLike


def mean_with_interval(*groups: ArrayLike, sign: str = "") -> str:
    """The mean of the groups' means in percent, with a 95% interval. Each is resampled alone."""
    random = np.random.default_rng(0)
    arrays = [np.asarray(group, dtype=float) for group in groups]
    draws = np.mean([random.choice(a, (10_000, len(a))).mean(1) for a in arrays], axis=0)
    mean = np.mean([a.mean() for a in arrays])
    (low, high) = np.quantile(draws, [0.025, 0.975])
    return f"{100 * mean:{sign}.1f} ({100 * low:{sign}.1f} to {100 * high:{sign}.1f})"
