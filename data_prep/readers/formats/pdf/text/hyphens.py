"""Decide whether a hyphen at the end of a line belongs to its word."""

import re
from collections.abc import Iterable
from dataclasses import replace

from data_prep.readers.formats.pdf.text.runs import BREAK_HYPHEN
from data_prep.readers.layout.blocks import Text, TextRun

_WORD = re.compile(rf"[^\W\d_]+(?:[-{BREAK_HYPHEN}][^\W\d_]+)*")
_HEAD = re.compile(rf"([^\W\d_-]*){BREAK_HYPHEN}$")
_TAIL = re.compile(r"[^\W\d_]*")
# Medicine's compounds start or end with these, and few single words are broken so.
_COMPOUND_HEADS = frozenset(
    "all alpha beta double evidence first fixed follow full half high long low mcg mg ml non once "  # noqa: SIM905
    "second self short single slow third three twice two well".split()
)
_COMPOUND_TAILS = frozenset(
    "acting adjusted associated attenuated based binding blind borne coated containing controlled "  # noqa: SIM905
    "daily dependent derived dose free guided hourly induced infected limiting lowering mediated "
    "old related release resistant risk sparing specific term threatening treated up weekly".split()
)


class Vocabulary:
    """How the document spells its words where no line breaks them."""

    def __init__(self, texts: Iterable[Text]) -> None:
        tokens: set[str] = set()
        for text in texts:
            written = "".join(run.text for run in text if isinstance(run, TextRun))
            tokens.update(written.lower().split())
        self._words = {word for token in tokens for word in _WORD.findall(token)}

        # Many documents never break a word, and then each such hyphen is the word's own.
        broken = [word for word in self._words if BREAK_HYPHEN in word]
        compounds = sum(word.replace(BREAK_HYPHEN, "-") in self._words for word in broken)
        single = sum(word.replace(BREAK_HYPHEN, "") in self._words for word in broken)
        self._breaks_no_word = compounds >= 3 and compounds > 5 * single

    def mended(self, text: Text) -> Text:
        pieces = list(text)
        for position, run in enumerate(pieces):
            if isinstance(run, TextRun) and run.text.endswith(BREAK_HYPHEN):
                following = pieces[position + 1]
                assert isinstance(following, TextRun)
                hyphen = "-" if self._is_compound(run.text, following.text) else ""
                pieces[position] = replace(run, text=run.text[:-1] + hyphen)
        return pieces

    def _is_compound(self, line: str, following: str) -> bool:
        written_head = _HEAD.findall(line[-40:])[0]
        head = written_head.lower()
        tail = _TAIL.findall(following[:40])[0].lower()
        if f"{head}-{tail}" in self._words:
            return True
        if head + tail in self._words:
            return False
        if self._breaks_no_word:
            return True
        if len(head) == 1 or written_head.isupper():  # as in β-blocker and HIV-positive
            return True
        both_are_words = min(len(head), len(tail)) > 3 and {head, tail} <= self._words
        return both_are_words or head in _COMPOUND_HEADS or tail in _COMPOUND_TAILS
