"""How a share changed between two checks, on the items that both asked.

A check keeps `outcomes`: for each figure, a score from 0 to 1 by the name of each item.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pretrain.trainer.runs import Record
from tcrag_core.intervals import agresti_min, score_interval

_PARTS = 4  # A score is a whole number of quarters, since a case of the protocol has four demands.


@dataclass(frozen=True)
class Figure:
    key: str  # in a check and in its `outcomes`
    heading: str  # in a table
    label: str  # in a sentence
    setting: str  # This one of `pretrain.gate` holds its tolerance.


FIGURES = (
    Figure("exam_accuracy", "Exam", "the exam's accuracy", "exam_accuracy"),
    Figure("protocol", "Protocol overall", "the protocol's overall score", "protocol"),
    Figure("protocol_legal", "Protocol: legal action", "the share of legal actions", "protocol"),
    Figure("protocol_search", "Protocol: search", "the share of due searches", "protocol"),
    Figure("protocol_citation", "Protocol: citation", "the share of cited conclusions", "protocol"),
    Figure("protocol_stop", "Protocol: stop", "the share of agent turns that stop", "protocol"),
    Figure(
        "replies_ended", "Replies that end", "the share of chat replies that end", "replies_ended"
    ),
)


@dataclass(frozen=True)
class Share:
    value: float
    low: float  # This and `high` bound a 95% interval.
    high: float

    def text(self, sign: str = "") -> str:
        """In points. With `sign` as "+", a positive number has its sign too."""
        value, low, high = (f"{100 * each:{sign}.1f}" for each in (self.value, self.low, self.high))
        return f"{value} ({low} to {high})"


@dataclass(frozen=True)
class Change:
    """The scores of the same items, in the same order."""

    before: list[float]
    after: list[float]

    @property
    def differences(self) -> list[float]:
        return [new - old for old, new in zip(self.before, self.after, strict=True)]

    def summary(self) -> dict[str, Any]:
        differences = self.differences
        return {
            "items": len(differences),
            "before": asdict(share_of(self.before)),
            "after": asdict(share_of(self.after)),
            "difference": asdict(_mean_difference(differences)),
            "p_value": chance_of_fall(differences),
        }


def outcomes_of(check: Record, key: str) -> Mapping[str, float]:
    """A check of version 1 has none."""
    outcomes: Mapping[str, float] = check.get("outcomes", {}).get(key, {})
    return outcomes


def change_of(base: Record, now: Record, key: str, language: str = "") -> Change | None:
    """None if the checks share no item of that figure. An item's name opens with its language."""
    old = outcomes_of(base, key)
    new = outcomes_of(now, key)
    shared = [name for name in new if name in old and name.startswith(language)]
    if not shared:
        return None
    return Change(before=[old[name] for name in shared], after=[new[name] for name in shared])


def share_of(scores: Sequence[float]) -> Share:
    low, high = score_interval(scores)
    return Share(sum(scores) / len(scores), low, high)


def chance_of_fall(differences: Sequence[float]) -> float:
    """The exact chance of so low a sum, if each difference had its sign from a fair coin.

    Where every item is right or wrong, this is McNemar's exact test, one-sided.
    """
    parts = [round(_PARTS * difference) for difference in differences if difference]
    unit = math.gcd(*parts)
    # `chances[k]` is the chance that the positive differences add up to k units.
    chances = np.ones(1)
    for part in parts:
        zeros = np.zeros(abs(part) // unit)
        chances = (np.concatenate([chances, zeros]) + np.concatenate([zeros, chances])) / 2
    gained = sum(part // unit for part in parts if part > 0)
    return min(float(chances[: gained + 1].sum()), 1.0)


def _mean_difference(differences: Sequence[float]) -> Share:
    low, high = agresti_min(differences)
    return Share(sum(differences) / len(differences), low, high)
