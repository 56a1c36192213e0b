"""In a chart, a figure that is no dose belongs to the words before it: `K 5.8, eGFR 20`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from agent.checking.patient.orders import is_an_order
from agent.checking.patient.wording import PAST, RELATIVE, keys, topics
from agent.checking.quantities.context import Figure, figures_of
from agent.checking.texts import Sentence

_PAUSE = re.compile(r"(?<!\d),|,(?!\d{3})|[;、]|\band\b")
_SECOND = "/"  # This is in the label of the 80 of 120/80.


@dataclass(frozen=True, eq=False)
class Measure:
    figure: Figure
    label: set[str]
    caveats: set[re.Pattern[str]]  # These say that it is a past value, or a relative's.


def measures_in(sentences: Sequence[Sentence]) -> list[Measure]:
    return [measure for sentence in sentences for measure in _measures(sentence)]


def fit(claimed: set[str], recorded: set[str]) -> float:
    """How alike two labels are. A known topic counts double, and two different ones never fit."""
    shared = (claimed & recorded) - {_SECOND}
    if not shared or are_other_topics(claimed, recorded):
        return 0.0
    is_the_other_half = (_SECOND in claimed) != (_SECOND in recorded)
    return len(shared) + len(shared & topics()) - is_the_other_half / 2


def are_other_topics(one: set[str], other: set[str]) -> bool:
    return bool(one & topics() and other & topics()) and not one & other & topics()


def _measures(sentence: Sentence) -> Iterator[Measure]:
    """A figure with no words of its own has the label that its clause opens with."""
    plain = sentence.folded
    done = 0
    opening: set[str] = set()
    label: set[str] = set()
    for figure in figures_of([sentence]):
        quantity = figure.quantity
        *earlier_clauses, before = _PAUSE.split(plain[done : quantity.place.start])
        done = quantity.place.end
        after = _PAUSE.split(plain[done:], maxsplit=1)[0]
        if earlier_clauses or not opening:
            opening = keys(before)

        if quantity.trait in ("age", "weight"):
            label = {quantity.trait}
        elif before == _SECOND:
            label = label | {_SECOND}
        else:
            label = keys(before) or opening
        is_a_bed = before.endswith("bed ") or after.startswith("床")
        if not (is_an_order(quantity) or quantity.is_vague or is_a_bed):
            caveats = {caveat for caveat in (PAST, RELATIVE) if caveat.search(before + after)}
            yield Measure(figure, label, caveats)
