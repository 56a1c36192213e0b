"""Find a figure that the passage does have, but gives for something else.

This goes by the words around each figure, and needs no list of names. So it holds for a new drug,
and for the doses of two diseases.
"""

import re
from collections.abc import Sequence

from agent.checking.names import DRUG
from agent.checking.quantities.context import Figure, are_peers, figures_of
from agent.checking.quantities.matching import same_value
from agent.checking.quantities.quantity import BARE
from agent.checking.texts import Sentence
from tcrag.workflows.rewriting.topic import telling_terms, topic_terms
from tcrag_core.text.language import HAN

_SENTENCES_LOOKED_BACK = 3
_OPENING = re.compile(rf"[a-z]+|[{HAN}]{{2,3}}")
_REFERS_BACK = re.compile(r"\b(?:it|its|they|their|them|this)\b|[它其该他她]|本品")


def moved_figure(
    question: Sequence[Sentence], claims: Sequence[Sentence], sources: Sequence[Sentence]
) -> Figure | None:
    stated = figures_of(sources)
    topic = topic_terms(sources)
    beside = {figure: _terms_beside(figure) - topic for figure in stated}
    written = figures_of([*question, *claims])
    asked_and_answered = " ".join(sentence.text for sentence in (*question, *claims))
    has_a_short_answer = bool(question) and len(claims) == 1
    for figure in written:
        if figure.quantity.kind == BARE or figure.quantity.is_vague:
            continue
        alike = [each for each in stated if _are_alike(figure, each)]
        equals = [each for each in alike if same_value(figure.quantity, each.quantity)]
        rivals = [each for each in alike if each not in equals] if equals else []
        own = _terms_beside(figure)
        # A question and a short answer say together what their one dose is for.
        is_the_only_one = sum(_are_alike(figure, other) for other in written) == 1
        if figure.sentence in question or (has_a_short_answer and is_the_only_one):
            own |= telling_terms(asked_and_answered)
        for rival in rivals:
            is_closer = all(_is_closer(own, beside[rival], beside[equal]) for equal in equals)
            if is_closer or all(_has_its_subject(own, rival, equal) for equal in equals):
                return figure
    return None


def _are_alike(one: Figure, other: Figure) -> bool:
    return one.quantity.kind == other.quantity.kind and are_peers(one.quantity, other.quantity)


def _is_closer(own: set[str], rivals: set[str], rightful: set[str]) -> bool:
    """Only the words that one of the two has to itself can decide."""
    for_the_rival = len(own & (rivals - rightful))
    for_the_rightful = len(own & (rightful - rivals))
    return for_the_rival > 0 and for_the_rival >= 2 * for_the_rightful


def _has_its_subject(own: set[str], rival: Figure, rightful: Figure) -> bool:
    """Whether it stands with the rival's subject, and not with its own. Other words may mislead."""
    theirs = _subject(rival) - rightful.sentence.terms
    its_own = _subject(rightful) - rival.sentence.terms
    return bool(theirs and its_own) and theirs <= own and not its_own & own


def _subject(figure: Figure) -> set[str]:
    """The word that opens its sentence, or the first Han characters."""
    opening = _OPENING.match(figure.sentence.folded)
    return telling_terms(opening[0]) if opening and figure.stretch.start == 0 else set()


def _terms_beside(figure: Figure) -> set[str]:
    """Those of its own part of its sentence, and of any sentences that this part leans on."""
    characters = list(figure.sentence.folded)
    for quantity in figure.sentence.quantities:
        start, end = quantity.place
        characters[start:end] = " " * (end - start)
    text = figure.stretch.of("".join(characters))
    beside = telling_terms(text)
    stands_alone = bool(beside) and not _REFERS_BACK.search(text)

    # A drug that opens the sentence holds for its later figures too.
    drugs = figure.own_labels(DRUG)
    for name in figure.sentence.names:
        if name.label in drugs:
            beside |= telling_terms(name.place.of(figure.sentence.text))
    if stands_alone:
        return beside

    for sentence in figure.sentence.earlier(_SENTENCES_LOOKED_BACK):
        if any(are_peers(figure.quantity, other) for other in sentence.quantities):
            break
        beside |= telling_terms(sentence.text)
    return beside
