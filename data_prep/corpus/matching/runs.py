"""Arrays that are made of runs laid end to end, such as the words of many texts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]


def run_starts(sizes: Indices) -> Indices:
    """Where each run starts. Sizes of [2, 3, 1] give [0, 2, 5]."""
    starts: Indices = sizes.cumsum() - sizes
    return starts


def places_in_runs(sizes: Indices) -> Indices:
    """Each item's place in its own run. Sizes of [2, 3] give [0, 1, 0, 1, 2]."""
    places: Indices = np.arange(sizes.sum()) - np.repeat(run_starts(sizes), sizes)
    return places


def opens_run(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each value differs from the one before it. [7, 7, 9] gives [True, False, True]."""
    opens = np.ones(len(values), bool)
    opens[1:] = values[1:] != values[:-1]
    return opens


def first_of_run(values: NDArray[Any], opens: NDArray[np.bool_]) -> NDArray[Any]:
    """For each value, the first value of its run. `opens` marks where the runs start."""
    run_numbers = opens.cumsum() - 1
    firsts: NDArray[Any] = values[opens][run_numbers]
    return firsts
