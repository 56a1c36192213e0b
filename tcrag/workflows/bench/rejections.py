"""The stock draft against the distilled one on the same questions, by vLLM's own counters."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inference.speculation.bench import Load

_DRAWS = 2_000


@dataclass(frozen=True)
class Saving:
    stock: float  # a share of the tokens
    distilled: float
    fewer: float  # as a share of the stock draft's
    interval: tuple[float, float]  # 95%, paired by question


@dataclass(frozen=True)
class DraftComparison:
    questions: int
    # Of the tokens that the target judged. `tcrag distill` predicts this share.
    rejected: Saving
    # Of all drafted tokens. Those after a rejected one are thrown away unjudged.
    discarded: Saving


def compare_drafts(stock: Load, distilled: Load) -> DraftComparison | None:
    """Both ran one question at a time. None where the stock draft left nothing to save."""
    if not stock.counters["rejections"] or not distilled.counters["drafts"]:
        return None
    return DraftComparison(
        questions=len(stock.answers),
        rejected=_saving(_rejected(stock), _rejected(distilled)),
        discarded=_saving(_discarded(stock), _discarded(distilled)),
    )


def _rejected(load: Load) -> NDArray[np.int64]:
    rejections = _counts(load, "rejections")
    return np.stack([rejections, rejections + _counts(load, "accepted_tokens")], axis=1)


def _discarded(load: Load) -> NDArray[np.int64]:
    drafted = _counts(load, "draft_tokens")
    return np.stack([drafted - _counts(load, "accepted_tokens"), drafted], axis=1)


def _counts(load: Load, name: str) -> NDArray[np.int64]:
    return np.array([answer.counters[name] for answer in load.answers if answer.counters])


def _saving(stock: NDArray[np.int64], distilled: NDArray[np.int64]) -> Saving:
    """Each is [question, (lost tokens, all tokens)]. Shares are compared, since lengths differ."""

    def share(counts: NDArray[np.int64]) -> float:
        lost, total = counts.sum(axis=0)
        return float(lost / max(total, 1))

    def fewer(questions: NDArray[np.int64]) -> float:
        before = share(stock[questions])
        return 1 - share(distilled[questions]) / before if before else 0.0

    count = len(stock)
    draws = np.random.default_rng(0).integers(count, size=(_DRAWS, count))
    low, high = np.quantile([fewer(questions) for questions in draws], [0.025, 0.975])
    return Saving(
        share(stock), share(distilled), fewer(np.arange(count)), (float(low), float(high))
    )
