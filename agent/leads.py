"""The second hop: what the best passage names, searched for with what it leaves unanswered.

A small model asked where X's inventor was born stops at the inventor, and writes no useful search.
"""

import re
from collections.abc import Sequence

from agent.monitors.grounded import sentences
from agent.result import Citation
from knowledge.words import STOP_WORDS, Word, is_han, terms, words

_NAME = re.compile(r"(?<![.!?] )(?<!^)\b[A-Z][\w'’-]+(?: (?:of |de |the )?[A-Z][\w'’-]+)*")
_NAMES, _OPENING_WORDS, _MAX_CHARACTERS = 8, 8, 300
_LINK = 2  # a passage about a name is worth as much as two missing terms


class Lead:
    def __init__(self, question: str, best: str) -> None:
        asked = terms(question)
        self._missing = asked - terms(best)
        named = (name for name in _NAME.findall(best) if terms(name) - asked)
        self._names = list(dict.fromkeys(named))
        nearest = max(sentences(best), key=lambda each: len(asked & terms(each)), default="")
        # Chinese, and drug names, have no capitals.
        new = ", ".join(self._names[:_NAMES]) or _without(nearest, asked)
        rest = _without(question, terms(best))
        self.search = f"{new[:_MAX_CHARACTERS]} {rest}".strip() if rest else ""

    def best(self, passages: Sequence[Citation], count: int) -> list[Citation]:
        """Those that add most to the best passage. Of equals, the earlier."""
        return sorted(passages, key=lambda passage: -self.gain(passage))[:count]

    def gain(self, passage: Citation) -> int:
        opening = terms(" ".join(passage.text.split()[:_OPENING_WORDS]))
        linked = any(terms(name) <= opening for name in self._names)
        return len(self._missing & terms(passage.text)) + _LINK * linked


def _without(text: str, known: set[str]) -> str:
    """The words of `text` that are not among the terms. Neighbouring Han characters stay joined."""
    kept: list[Word] = []
    for word in words(text):
        if word.key in STOP_WORDS or word.key[:5] in known:
            continue
        if kept and kept[-1].end == word.start and is_han(word.key):
            word = word._replace(start=kept.pop().start)
        kept.append(word)
    return " ".join(text[word.start : word.end] for word in kept)
