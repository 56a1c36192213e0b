"""The patient's age, size and kidney function, which decide the branch of a rule that applies.

Each is restated as a sentence of its own, and is then read as if it stood in the question.

A value in the question comes first, so "And for an adult?" sets a child's chart aside. A relative's
value is left out, and so is one that is called past ("in 2023", "baseline"). Of several values with
dates, the latest holds. If several remain, any may decide, and a notice says so. No age is worked
out from a date of birth.
"""

import re
from collections.abc import Iterator, Sequence

from agent.checking.names import AGE_GROUP, labels
from agent.checking.patient.wording import CONDITION, PAST, RELATIVE
from agent.checking.quantities.context import age_groups
from agent.checking.quantities.quantity import Quantity
from agent.checking.quantities.reading import read_quantities
from agent.checking.sentences import folded
from agent.checking.texts import Sentence, all_names, all_quantities

_RESTATED = {
    "age": "aged {}",
    "weight": "weight {}",
    "kidney function": "eGFR {}",
    "size": "BSA {}",
}
_DATE = re.compile(r"(?:19|20)\d\d[-/年]\d\d?(?:[-/月]\d\d?日?)?")
_PAUSE = re.compile(r"(?<!\d),|,(?!\d{3})|[;()]")
_EARLIER_VALUE = re.compile(r"(?:from |[由从])[\d.]+ ?(?:kg )?(?:to|.?.[至到])|[\d.]+ ?(?:->|→)")
_WEIGHT_CHANGE = re.compile(r"\b(?:los[st]|gain\w*|ideal|target)\b|减轻|增[加长重]|下降|理想|目标")
_SURFACE = re.compile(r"\bbsa\b|surface|体表")
_IS_A_CHILD = re.compile(
    r"^(?:(?:the )?patient(?: is|:) )?(?:an? )?(?:child|infant|neonate|baby|boy|girl)\b|患儿"
)
_PERSON_OF = re.compile(r"\b(?:wom[ae]n|m[ae]n|child|patient|boy|girl) (?:of|aged) $")


def traits_of(facts: Sequence[Sentence], question: Sequence[Sentence]) -> list[Sentence]:
    """What the question itself says comes first: it may ask about another patient."""
    dated: dict[str, list[tuple[tuple[int, ...], Sentence]]] = {}
    for fact in facts:
        for trait, value, date in _values(fact.folded):
            restated = _restated(_RESTATED[trait].format(value.text), fact)
            dated.setdefault(trait, []).append((date, restated))
    of_a_child = [fact for fact in facts if _IS_A_CHILD.search(fact.folded)]
    if of_a_child and "age" not in dated:
        dated["age"] = [((), _restated("a child", of_a_child[0]))]

    if not dated:
        return []

    traits = {trait: _latest(values) for trait, values in dated.items()}
    asked_groups = labels(all_names(question), AGE_GROUP)
    ages = traits.get("age", [])
    charted_groups = age_groups(all_quantities(ages)) | labels(all_names(ages), AGE_GROUP)
    if asked_groups and charted_groups and not asked_groups & charted_groups:
        return []
    for trait in _asked_traits(question):
        traits.pop(trait, None)
    return [sentence for sentences in traits.values() for sentence in sentences]


def rival_values(traits: Sequence[Sentence]) -> list[list[str]]:
    """For each trait that the chart gives several current values of, those values."""
    by_label: dict[str, list[str]] = {}
    for trait in traits:
        label, _, value = trait.text.partition(" ")
        by_label.setdefault(label, []).append(value)
    return [values for values in by_label.values() if len(values) > 1]


def _values(fact: str) -> Iterator[tuple[str, Quantity, tuple[int, ...]]]:
    """Each exact value that is the patient's own and not called a past one, with its date."""
    if CONDITION.search(fact):
        return
    date = _date_of(fact)
    for clause in _PAUSE.split(_EARLIER_VALUE.sub(" ", _DATE.sub(" ", fact))):
        if RELATIVE.search(clause):
            return
        if PAST.search(clause):
            continue
        for value in read_quantities(clause):
            trait = "size" if value.kind == "surface" and _SURFACE.search(clause) else value.trait
            is_a_change = trait == "weight" and _WEIGHT_CHANGE.search(clause)
            if trait and not (value.bound or value.is_range or is_a_change):
                yield trait, value, date


def _date_of(fact: str) -> tuple[int, ...]:
    """The year, the month and any day. It is empty unless the fact has just one date."""
    dates = _DATE.findall(fact)
    if len(dates) != 1:
        return ()
    numbers = re.findall(r"\d+", dates[0])
    return tuple(int(number) for number in numbers)


def _latest(values: Sequence[tuple[tuple[int, ...], Sentence]]) -> list[Sentence]:
    """A value with no date may be the newest, so it stays beside the one with the latest date."""
    last_date = max(date for date, _ in values)
    distinct: dict[object, Sentence] = {}
    for date, sentence in values:
        if date in ((), last_date):
            distinct.setdefault(tuple(each.written for each in sentence.quantities), sentence)
    return list(distinct.values())


def _asked_traits(question: Sequence[Sentence]) -> set[str]:
    """The 72 of `the eGFR of a woman of 72` is her age."""
    traits: set[str] = set()
    for sentence in question:
        for value in sentence.quantities:
            is_an_age = _PERSON_OF.search(sentence.folded, 0, value.place.start)
            traits.add("age" if is_an_age and value.trait != "weight" else value.trait)
    return traits


def _restated(text: str, fact: Sentence) -> Sentence:
    return Sentence(folded(text), passage=fact.passage, whole=fact.whole, written=fact.written)
