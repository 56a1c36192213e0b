"""Where the sentences of a text lie, in English and Chinese."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_SENTENCE = 2000  # characters
GAP = "[…]"  # This stands where text was left out.

# A full stop may be followed by quotes, brackets and citation marks that still belong to it.
TAIL = r"(?:\"|\f?\n?[”’）)]){0,2}(?: ?[\[【][\d,，、 -]{1,40}[\]】]){0,20}(?: \[…\])?"
_SENTENCE_END = re.compile(rf"[。！？]{TAIL}|[.!?]{TAIL}(?=\s|$)")
_LINE = re.compile(r"[^\n]+")
_ABBREVIATION = re.compile(
    r"(?:\b(?:vs|approx|dr|prof|mr|mrs|ms|st|figs?|al|inc|jr|ca|cf|viz|incl|max|tabs?|inj)|"
    r"\b[a-z]\.[a-z]|\b[A-Z](?-i:(?<=[A-Z])))$",
    re.IGNORECASE,
)
# The last letter of `vitamin C`, `5.8 mmol/L` or `2 L` is no initial.
_NAMED_BY_A_LETTER = re.compile(
    r"(?:vitamin|hepatitis|type|group|class|factor|°) ?[A-Z]$|[/\d] ?L$", re.IGNORECASE
)
_LIST_NUMBER = re.compile(r"\s*\d{1,2}")

# Where a sentence that is too long may be parted, from the best place to the worst.
_NUMERAL = r"\d零一二两三四五六七八九十百千万半½¼¾"
_PAUSES = (
    re.compile(r"[.;]\s|[。；]"),
    re.compile(rf"(?<![{_NUMERAL}])(?:,\s|[，、])"),
    re.compile(rf"[^{_NUMERAL}]{{20}}(?<![<>≤≥=±~–/-])\s"),
    re.compile(r"\d ?(?!to |or |and |x )[^\W\d][^\s\d]{0,12}\s(?=\d)"),  # 5 mg | 10 mg
    re.compile(rf"[^{_NUMERAL}]{{8}}(?=[^{_NUMERAL}]{{2}})"),
    re.compile(r"[%克升位片](?![/每])|[A-Za-z]\s?(?=\d)"),
    re.compile(r"[^\d\s.,]\s*(?=\d)"),
    re.compile(r"\s"),
)


class Stretch(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end

    def moved(self, by: int) -> "Stretch":
        return Stretch(self.start + by, self.end + by)


def sentence_stretches(text: str) -> list[Stretch]:
    """A line ends a sentence too. A list with no full stop comes in pieces."""
    stretches: list[Stretch] = []
    for line in _LINE.finditer(text):
        for sentence in sentences_within(text, Stretch(*line.span())):
            stretches += pieces(text, sentence, LONGEST_SENTENCE)
    return stretches


def sentences_within(text: str, within: Stretch) -> Iterator[Stretch]:
    """Only a stop ends a sentence here. `i.v.`, `E. coli` and the `1.` of a list end none."""
    start = within.start
    for ending in _SENTENCE_END.finditer(text, *within):
        if ending[0] == "." and _goes_on(text, start, ending.start()):
            continue
        yield trimmed(text, start, ending.end())
        start = ending.end()
    rest = trimmed(text, start, within.end)
    if rest.start < rest.end:
        yield rest


def pieces(text: str, sentence: Stretch, longest: int) -> Iterator[Stretch]:
    """Part a sentence at its pauses, and not between a number and its unit."""
    start = sentence.start
    while start < sentence.end:
        end = sentence.end
        if end - start > longest:
            end = _last_pause(text, start + longest // 3, start + longest)
        piece = trimmed(text, start, end)
        if piece.start < piece.end:
            yield piece
        start = end


def trimmed(text: str, start: int, end: int) -> Stretch:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return Stretch(start, start + len(piece.strip()))


def ends_in_abbreviation(text: str) -> bool:
    return text.endswith(".") and _is_abbreviation(text[-13:-1])


def _last_pause(text: str, earliest: int, latest: int) -> int:
    for pause in _PAUSES:
        ends = [found.end() for found in pause.finditer(text, earliest, latest)]
        if ends:
            return ends[-1]
    return latest


def _goes_on(text: str, start: int, stop: int) -> bool:
    if _LIST_NUMBER.fullmatch(text, start, stop):
        return True
    return _is_abbreviation(text[max(start, stop - 12) : stop])


def _is_abbreviation(before_stop: str) -> bool:
    return bool(_ABBREVIATION.search(before_stop)) and not _NAMED_BY_A_LETTER.search(before_stop)
