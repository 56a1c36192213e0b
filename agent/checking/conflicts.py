"""Find a source that gives another figure for the very thing that a claim's figure is about."""

from collections.abc import Sequence

from agent.checking.names import DISEASE, DRUG, agree, labels
from agent.checking.quantities import matching
from agent.checking.quantities.context import Figure, are_peers
from agent.checking.quantities.quantity import BARE
from agent.checking.texts import Sentence

_LEAST_SHARED = 0.5  # Of the terms of the shorter sentence, so many have to stand in the other.
_NEARLY_ALL = 0.7


def rival_sentences(match: Figure, stated: Sequence[Figure]) -> list[Sentence]:
    """Sentences of other passages, such as those of another edition, that may contradict it."""
    if match.quantity.kind == BARE and not match.quantity.trait:
        return []
    rivals = []
    for other in stated:
        is_elsewhere = other.sentence.passage != match.sentence.passage
        if is_elsewhere and _differs(match, other) and _same_topic(match, other):
            rivals.append(other.sentence)
    return rivals


def _differs(match: Figure, other: Figure) -> bool:
    own = match.quantity
    theirs = other.quantity
    comparable = are_peers(own, theirs) and own.kind == theirs.kind and own.days == theirs.days
    if not comparable or own.bound[:1] != theirs.bound[:1] or theirs.is_vague:
        return False
    if own.trait and any(each.is_dose for each in match.sentence.quantities):
        return False  # Another age with a dose of its own is no contradiction.
    return not any(
        matching.same_value(own, each) or matching.same_value(each, own)
        for each in other.sentence.quantities
    )


def _same_topic(match: Figure, other: Figure) -> bool:
    one = _words(match.sentence)
    two = _words(other.sentence)
    if len(one & two) < _LEAST_SHARED * min(len(one), len(two)):
        return False
    # With no drug to go by, the two may be about different ones that no list knows.
    if not matching.labels_of(match, DRUG) and len(one & two) < _NEARLY_ALL * len(one | two):
        return False
    if not agree(labels(match.sentence.names, DISEASE), labels(other.sentence.names, DISEASE)):
        return False
    for family in matching.FAMILIES:
        if matching.labels_of(match, family) != matching.labels_of(other, family):
            return False
    if match.quantity.trait:
        return True
    conditions = [{(each.low, each.high, each.bound) for each in f.traits} for f in (match, other)]
    return conditions[0] == conditions[1]


def _words(sentence: Sentence) -> set[str]:
    return {term for term in sentence.terms if not term.isdigit()}
