"""Find the sentences that come closest to a claim, and the stretches of text around them."""

from collections.abc import Sequence

from agent.checking.texts import Sentence
from tcrag_core.text.language import is_chinese

_MOST_WITNESSES = 3


def closest(
    claim: Sentence,
    anchors: Sequence[Sentence],
    sources: Sequence[Sentence],
    question: Sequence[Sentence],
) -> list[Sentence]:
    """The sentences with its figures, and then each time the one that adds most of its words."""
    chosen = list(anchors)
    asked = _keys(question[-1:])
    least_gain = 6 if is_chinese(claim.text) else 2  # This is about two words.
    while len(chosen) < _MOST_WITNESSES:
        missing = _keys([claim]) - _keys(chosen)
        passages = {sentence.passage for sentence in chosen}
        merits = {}
        for sentence in sources:
            keys = _keys([sentence])
            merits[sentence] = len(missing & keys), sentence.passage in passages, len(asked & keys)
        best = max(sources, key=merits.__getitem__)
        if len(missing & _keys([best])) < (least_gain if chosen else 1):
            break
        chosen.append(best)
    return [sentence for sentence in sources if sentence in chosen]


def views_of(witnesses: Sequence[Sentence]) -> list[str]:
    """The witnesses alone, with the sentence before each, and as whole passages."""
    near = [sentence for witness in witnesses for sentence in (*witness.earlier(1), witness)]
    return [
        " ".join(witness.text for witness in witnesses),
        " ".join(sentence.text for sentence in dict.fromkeys(near)),
        " ".join(dict.fromkeys(map(passage_text, witnesses))),
    ]


def passage_text(sentence: Sentence) -> str:
    assert sentence.passage
    return sentence.passage.text


def _keys(sentences: Sequence[Sentence]) -> set[str]:
    """Their terms, and their names, which are the same in both languages."""
    keys: set[str] = set()
    for sentence in sentences:
        keys |= sentence.terms
        keys |= {f"{name.family}:{name.label}" for name in sentence.names}
    return keys
