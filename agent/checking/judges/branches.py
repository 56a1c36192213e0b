"""Whether a rule's branch is the one for the charted patient. An entailment model cannot tell.

`Continue metformin` follows from `Continue it at an eGFR of 45 or more`, but not at her 20.
"""

import re
from collections.abc import Sequence

from agent.checking.judges.judge import Case
from agent.checking.quantities import matching
from agent.checking.quantities.context import Figure, figures_of
from agent.checking.texts import Sentence, all_quantities

_IN_ENGLISH = {
    "age": "For a patient aged {}, ",
    "weight": "For a patient who weighs {}, ",
    "kidney function": "When the eGFR is {}, ",
}
_IN_CHINESE = {"age": "{}的患者，", "weight": "体重{}时，", "kidney function": "eGFR{}时，"}
_ASKS_FOR_THE_RULE = re.compile(
    r"\b(?:when|(?:at|below|above|from) (?:what|which)|threshold|cut-?off|rules?)\b"
    r"|何时|什么时候|什么情况|多少时|[低高]于多少"
)


def is_for_other_patients(claim: Sentence, witnesses: Sequence[Sentence], case: Case) -> bool:
    """Whether the conditions of the words that support the claim all rule the patient out."""
    conditions = _conditions(witnesses, case)
    if not conditions:
        return False
    most = max(_shared_terms(claim, condition) for condition in conditions)
    nearest = [each.quantity for each in conditions if _shared_terms(claim, each) == most]
    return matching.excludes(nearest, all_quantities(case.traits))


def own_branches(case: Case) -> dict[Sentence, str]:
    """Each sentence with a condition that the patient meets, and words that set that condition."""
    branches = {}
    for condition in _conditions(case.sources, case):
        quantity = condition.quantity
        sentence = condition.sentence
        if not matching.excludes([quantity], all_quantities(case.traits)):
            value = (quantity.bounded_place or quantity.place).of(sentence.text)
            wordings = _IN_CHINESE if sentence.has_han else _IN_ENGLISH
            branches[sentence] = wordings[quantity.trait].format(value)
    return branches


def states_its_condition(claim: Sentence) -> bool:
    """Such a claim is true or false whoever the patient is."""
    return any(each.bound or each.is_range for each in claim.quantities if not each.is_dose)


def asks_for_the_rule(question: Sequence[Sentence]) -> bool:
    return any(_ASKS_FOR_THE_RULE.search(sentence.folded) for sentence in question[-1:])


def _conditions(sentences: Sequence[Sentence], case: Case) -> list[Figure]:
    """Their limits on any trait that is known of the patient."""
    known = {quantity.trait for quantity in all_quantities(case.traits)} - {""}
    limits = [
        each for each in figures_of(sentences) if each.quantity.bound or each.quantity.is_range
    ]
    return [limit for limit in limits if limit.quantity.trait in known]


def _shared_terms(claim: Sentence, condition: Figure) -> int:
    branch = Sentence(condition.stretch.of(condition.sentence.text))
    return len(claim.terms & branch.terms)
