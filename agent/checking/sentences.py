"""Where the sentences and clauses of a text lie, in English and Chinese."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# A full stop may be followed by quotes, brackets and citation marks that still belong to it.
_TAIL = r"[\"”’）)]{0,2}(?: ?[\[【][\d,，、 -]{1,40}[\]】]){0,20}"
_SENTENCE_END = re.compile(rf"[。！？]{_TAIL}|[.!?]{_TAIL}(?=\s|$)|\n")
_ABBREVIATION = re.compile(
    r"(?:\b(?:vs|approx|dr|mr|mrs|ms|st|fig|al|inc|jr|ca|cf|max|tabs?|inj)|"
    r"\b[a-z]\.[a-z]|\b[A-Z](?-i:(?<=[A-Z])))$",
    re.IGNORECASE,
)
_NAMED_BY_A_LETTER = re.compile(r"(?:vitamin|hepatitis|type|group|class|factor|°) ?[A-Z]$", re.I)
_LONGEST_SENTENCE = 2000
_LIST_NUMBER = re.compile(r"\s*\d{1,2}")
_CLAUSE_END = re.compile(r"(?<!\d),|,(?!\d)|[;，；]|\b(?:but|whereas|while)\b|但是?")


class Stretch(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end


def sentence_stretches(text: str) -> list[Stretch]:
    """A line ends a sentence too. `i.v.`, `E. coli` and the `1.` of a list end none."""
    stretches = []
    start = 0
    for ending in _SENTENCE_END.finditer(text):
        if ending[0] == "." and _goes_on(text, start, ending.start()):
            continue
        stretches.append(trimmed(text, start, ending.end()))
        start = ending.end()
    stretches.append(trimmed(text, start, len(text)))
    return [piece for stretch in stretches for piece in _pieces(text, stretch)]


def clause_stretches(text: str, sentence: Stretch) -> list[Stretch]:
    """They cover the whole sentence. Each ends with its comma or its conjunction."""
    ends = [ending.end() for ending in _CLAUSE_END.finditer(text, *sentence)]
    starts = [sentence.start, *ends]
    return [Stretch(*bounds) for bounds in zip(starts, [*ends, sentence.end], strict=True)]


def trimmed(text: str, start: int, end: int) -> Stretch:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return Stretch(start, start + len(piece.strip()))


def folded(text: str) -> str:
    """Lower case and plain forms, such as `2` for `２`. Every character keeps its offset."""
    return "".join(map(_folded_character, text))


@cache
def _folded_character(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character).lower()
    return plain if len(plain) == 1 else character


def _pieces(text: str, sentence: Stretch) -> Iterator[Stretch]:
    """A list with no full stop can be as long as its passage. It is parted at its last pause."""
    start = sentence.start
    while sentence.end - start > _LONGEST_SENTENCE:
        window = (start + _LONGEST_SENTENCE // 2, start + _LONGEST_SENTENCE)
        pauses = [text.rfind(pause, *window) for pause in ("; ", "；", ", ", "，", " ")]
        end = next((pause + 1 for pause in pauses if pause > 0), window[1])
        yield trimmed(text, start, end)
        start = end
    if start < sentence.end:
        yield trimmed(text, start, sentence.end)


def _goes_on(text: str, start: int, stop: int) -> bool:
    if _LIST_NUMBER.fullmatch(text, start, stop):
        return True
    before = text[max(start, stop - 12) : stop]
    return bool(_ABBREVIATION.search(before)) and not _NAMED_BY_A_LETTER.search(before)
