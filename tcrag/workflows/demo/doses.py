"""Find a dose in a text, and make it ten times too high: a slip of the decimal point."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from agent.checking.quantities.quantity import BARE, Quantity, close
from agent.checking.quantities.reading import read_quantities
from tcrag_core.text.sentences import sentence_stretches

_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?")
_LONGEST_SENTENCE = 400  # A longer one is a table or a list, and would not read as a claim.


@dataclass(frozen=True)
class Slip:
    right: str  # the sentence as it was
    wrong: str
    right_figure: str
    wrong_figure: str
    is_dose: bool  # Otherwise it is another figure with a unit, such as a duration.


def slips_in(text: str) -> Iterator[Slip]:
    """One for each figure that has a unit and is written in digits, in the order of the text."""
    for stretch in sentence_stretches(text):
        sentence = stretch.of(text)
        if len(sentence) > _LONGEST_SENTENCE:
            continue
        for quantity in read_quantities(sentence):
            slip = _slip(sentence, quantity)
            if slip:
                yield slip


def has_dose(text: str) -> bool:
    return any(slip.is_dose for slip in slips_in(text))


def _slip(sentence: str, quantity: Quantity) -> Slip | None:
    stays_true = quantity.bound.startswith(">")  # Ten times as much is still "at least" that.
    if quantity.kind == BARE or quantity.high <= 0 or stays_true:
        return None
    numbers = 2 if quantity.is_range else 1  # Later digits belong to the unit, as in mg/m2.
    figure = _NUMBER.sub(_tenfold, quantity.text, count=numbers)
    start, end = quantity.place
    wrong = sentence[:start] + figure + sentence[end:]

    # A fraction, or a number in words, would come out as something else.
    read_again = [each for each in read_quantities(wrong) if each.place.start == start]
    if not read_again or not close(read_again[0].high, 10 * quantity.high):
        return None
    return Slip(sentence, wrong, quantity.text, figure, quantity.is_dose)


def _tenfold(number: re.Match[str]) -> str:
    value = Decimal(number[0].replace(",", "")) * 10
    return f"{value.normalize():f}"
