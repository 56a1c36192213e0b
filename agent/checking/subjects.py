"""Whether two texts are about the same drug, disease and patients, going by their names.

An entailment model takes one drug for another, so its rulings are held to these rules.
"""

import re
from collections.abc import Sequence

from agent.checking.names import AGE_GROUP, DISEASE, DRUG, ROUTE, Name, agree, labels
from agent.checking.quantities.context import age_groups
from agent.checking.quantities.matching import asked_age_groups
from agent.checking.texts import Sentence, all_names, all_quantities

_SENTENCES_LOOKED_BACK = 8
_INDICATION_BEFORE = re.compile(r"(?:\b(?:for|in|with|treats?|treatment of)\b|治疗|用于).{0,24}$")


def changes_the_subject(
    claim: Sentence, witnesses: Sequence[Sentence], question: Sequence[Sentence]
) -> bool:
    """Whether the claim names a drug, a route or a group that its witnesses are not about."""
    has_han = _has_han(witnesses)
    asked_drugs = labels(all_names(question), DRUG)
    for name in claim.names:
        if not name.could_stand_in(has_han=has_han):
            continue
        stated = _in_view(witnesses, name.family)
        # A passage need not name the drug that it was found for.
        goes_without_saying = not stated and name.label in asked_drugs
        if name.family == DRUG and not (goes_without_saying or _is_named(name, stated, witnesses)):
            return True
    for family in (ROUTE, AGE_GROUP):
        if not agree(_own([claim], family), _own(witnesses, family)):
            return True
    return False


def is_off_topic(witnesses: Sequence[Sentence], question: Sequence[Sentence]) -> bool:
    """Whether all the support is about another drug, disease or age group than was asked about."""
    if is_about_another_drug(witnesses, question):
        return True

    has_han = _has_han(witnesses)
    diseases = [name for name in all_names(question[-1:]) if name.family == DISEASE]
    diseases = [name for name in diseases if name.could_stand_in(has_han=has_han)]
    if diseases and any(map(_names_an_indication, witnesses)):
        passages = _passages_of(witnesses)
        covered = labels(all_names(_whole_passages(witnesses)), DISEASE)
        if not any(name.label in covered or name.label in passages for name in diseases):
            return True

    asked = asked_age_groups(question)
    return not any(agree(asked, _own([witness], AGE_GROUP)) for witness in witnesses)


def is_about_another_drug(witnesses: Sequence[Sentence], topic: Sequence[Sentence]) -> bool:
    has_han = _has_han(witnesses)
    drugs = [name for name in all_names(topic) if name.family == DRUG]
    drugs = [name for name in drugs if name.could_stand_in(has_han=has_han)]
    stated = _in_view(witnesses, DRUG)
    if not drugs or not stated:
        return False
    return not any(_is_named(name, stated, witnesses) for name in drugs)


def _own(sentences: Sequence[Sentence], family: str) -> set[str]:
    found = labels(all_names(sentences), family)
    if family == AGE_GROUP:
        found |= age_groups(all_quantities(sentences))
    return found


def _in_view(witnesses: Sequence[Sentence], family: str) -> set[str]:
    """What each witness names, or else the nearest sentence before it that names any."""
    found: set[str] = set()
    for witness in witnesses:
        for sentence in (witness, *witness.earlier(_SENTENCES_LOOKED_BACK)):
            named = labels(sentence.names, family)
            if named:
                found |= named
                break
    return found


def _is_named(drug: Name, in_view: set[str], witnesses: Sequence[Sentence]) -> bool:
    """A sentence that names only another drug may still be about this one, as an interaction is."""
    if drug.label in in_view:
        return True
    for witness in witnesses:
        is_an_interaction = re.search(r"\b(?:with|taking)\b|[合联]用|联合|本品", witness.folded)
        if not is_an_interaction or _has_own_subject(witness):
            continue
        if drug.label in labels(all_names(_whole_passages([witness])), DRUG):
            return True
    return False


def _has_own_subject(sentence: Sentence) -> bool:
    """Whether it opens with a drug, as `Dabigatran is reversed with idarucizumab` does."""
    return any(name.family == DRUG and name.place.start == 0 for name in sentence.names)


def _names_an_indication(sentence: Sentence) -> bool:
    plain = sentence.folded
    diseases = [name for name in sentence.names if name.family == DISEASE]
    return any(_INDICATION_BEFORE.search(plain[: name.place.start]) for name in diseases)


def _whole_passages(witnesses: Sequence[Sentence]) -> list[Sentence]:
    return [witness.whole or witness for witness in witnesses if witness.passage]


def _passages_of(witnesses: Sequence[Sentence]) -> str:
    return " ".join(passage.folded for passage in _whole_passages(witnesses))


def _has_han(witnesses: Sequence[Sentence]) -> bool:
    return any(passage.has_han for passage in _whole_passages(witnesses))
