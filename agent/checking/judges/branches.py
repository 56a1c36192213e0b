"""Whether a rule's branch is the one for the charted patient. An entailment model cannot tell.

`Continue metformin` follows from `Continue it at an eGFR of 45 or more`, but not at her 20.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.checking.judges.judge import Case
from agent.checking.names import DRUG, agree
from agent.checking.patient.allergens import substances_in
from agent.checking.patient.allergies import allergies_of
from agent.checking.patient.labels import measures_in
from agent.checking.patient.wording import topics
from agent.checking.quantities import matching
from agent.checking.quantities.comparing import Comparison
from agent.checking.quantities.context import Figure, figures_of
from agent.checking.quantities.quantity import BARE, Quantity
from agent.checking.texts import Sentence

_IN_ENGLISH = {
    "age": "For a patient aged {value}, ",
    "weight": "For a patient who weighs {value}, ",
    "kidney function": "When the eGFR is {value}, ",
    "": "When the {topic} is {value}, ",
    "allergy": "In {value} allergy, ",
}
_IN_CHINESE = {
    "age": "{value}的患者，",
    "weight": "体重{value}时，",
    "kidney function": "eGFR{value}时，",
    "": "{topic}{value}时，",
    "allergy": "{value}过敏者，",
}
_SETS_A_CONDITION = re.compile(r"\b(?:if|when|at|with|once)\b|[时者若如]")
_ASKS_FOR_THE_RULE = re.compile(
    r"\b(?:when|(?:at|below|above|from) (?:what|which)|threshold|cut-?off|rules?)\b"
    r"|何时|什么时候|什么情况|多少时|[低高]于多少"
)


@dataclass(frozen=True)
class _Condition:
    limit: Figure
    topic: str
    values: list[Figure]  # These are the patient's own.

    @property
    def is_met(self) -> bool:
        return any(matching.meets(value.quantity, self.limit.quantity) for value in self.values)

    @property
    def opening(self) -> str:
        quantity = self.limit.quantity
        sentence = self.limit.sentence
        value = (quantity.bounded_place or quantity.place).of(sentence.text)
        return _wordings(sentence)[quantity.trait].format(topic=self.topic, value=value)


@dataclass(frozen=True)
class Branches:
    case: Case

    def rule_out(
        self, claim: Sentence, witnesses: Sequence[Sentence], comparison: Comparison
    ) -> bool:
        """Whether the patient fails a condition of the words that support the claim."""
        doses = [match for match in comparison.matches if match.quantity.is_dose]
        if any(map(self._has_an_exception, doses)):
            return True
        witnesses = [dose.sentence for dose in doses] or witnesses
        conditions = [each for each in self._conditions if each.limit.sentence in witnesses]
        most = max((_shared_terms(claim, each.limit) for each in conditions), default=0)
        is_met: dict[str, bool] = {}
        for condition in conditions:
            if _shared_terms(claim, condition.limit) == most:
                is_met[condition.topic] = is_met.get(condition.topic) or condition.is_met
        return not all(is_met.values())

    def _has_an_exception(self, dose: Figure) -> bool:
        """Whether its passage has another dose for such a patient, which the answer leaves out."""
        own = [each.limit.sentence for each in self._conditions if each.is_met]
        given = {anchor for each in self.case.comparisons for anchor in each.anchors}
        if dose.sentence in own:
            return False
        for other in figures_of([each for each in own if each not in given]):
            is_beside_it = other.sentence.passage == dose.sentence.passage
            is_a_rival = is_beside_it and other.quantity.kind == dose.quantity.kind
            same_drug = agree(matching.labels_of(dose, DRUG), matching.labels_of(other, DRUG))
            if is_a_rival and same_drug and not other.quantity.admits(dose.quantity.high):
                return True
        return False

    @cached_property
    def openings(self) -> dict[Sentence, str]:
        """Each sentence with a condition that the patient meets, and words that set it."""
        openings = {each.limit.sentence: each.opening for each in self._conditions if each.is_met}
        allergies = allergies_of(self.case.facts)
        if not allergies.recorded:
            return openings
        for sentence in self.case.sources:
            plain = sentence.folded
            for drug in substances_in(plain):
                is_an_allergen = re.match("[ -]allerg|类?过敏", plain[drug.place.end :])
                if is_an_allergen and allergies.against(drug):
                    allergen = drug.place.of(sentence.text)
                    openings[sentence] = _wordings(sentence)["allergy"].format(value=allergen)
        return openings

    @cached_property
    def _conditions(self) -> list[_Condition]:
        """The sources' limits on anything that the chart has a value of."""
        conditions = []
        traits = figures_of(self.case.traits)
        charted = [each for each in measures_in(self.case.facts) if not each.caveats]
        charted = [each for each in charted if not _is_a_limit(each.figure.quantity)]
        for measure in measures_in(self.case.sources):
            limit = measure.figure.quantity
            measured = min(measure.label & topics(), default="")
            topic = limit.trait or measured
            if limit.trait:
                values = [each for each in traits if each.quantity.trait == limit.trait]
            elif _SETS_A_CONDITION.search(measure.figure.sentence.folded):
                values = [each.figure for each in charted if topic in each.label]
                values = [each for each in values if _are_comparable(each.quantity, limit)]
            else:
                values = []
            if values and _is_a_limit(limit):
                conditions.append(_Condition(measure.figure, topic, values))
        return conditions


def states_its_condition(claim: Sentence) -> bool:
    """Such a claim is true or false whoever the patient is."""
    return any(_is_a_limit(each) for each in claim.quantities if not each.is_dose)


def asks_for_the_rule(question: Sequence[Sentence]) -> bool:
    return any(_ASKS_FOR_THE_RULE.search(sentence.folded) for sentence in question[-1:])


def _is_a_limit(quantity: Quantity) -> bool:
    return bool(quantity.bound) or quantity.is_range


def _are_comparable(value: Quantity, limit: Quantity) -> bool:
    return value.kind == limit.kind or BARE in (value.kind, limit.kind)


def _wordings(sentence: Sentence) -> dict[str, str]:
    return _IN_CHINESE if sentence.has_han else _IN_ENGLISH


def _shared_terms(claim: Sentence, limit: Figure) -> int:
    branch = Sentence(limit.stretch.of(limit.sentence.text))
    return len(claim.terms & branch.terms)
