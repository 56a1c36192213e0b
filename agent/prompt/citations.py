"""Tie the [n] marks of an answer to the passages on the stack."""

import re
from collections.abc import Sequence

from agent.result import Citation

_BRACKET = re.compile(r"(?P<space> ?)[\[【](?P<listed>\d{1,4}(?: ?[-–,，、] ?\d{1,4}){0,20})[\]】]")
_CUT_MARK = re.compile(r" ?[\[【]\d{0,3}$")  # The token limit fell inside this mark.
_REPEATS = re.compile(r"(?:\[\d+\])(?: ?\[\d+\])+")
_ISOTOPE = re.compile(r"[A-Z][a-z]?\b")  # This is the F of [18]F.
_UNIT = re.compile(r" ?(?:%|(?:[mµμnk]?(?:g|mol|l)|mmhg|[cm]m|i?u|days|hours|years)\b)", re.I)
_INTERVAL = re.compile(r"(?:IQR|CI|range|interval|区间|范围)[ :：为是]{0,2}$", re.I)
_MOST_PASSAGES = 30
_COPIED_CHARACTERS = 10


def cite(answer: str, passages: Sequence[Citation]) -> tuple[str, tuple[Citation, ...]]:
    """The answer without invented marks, and the passages that it marks.

    An answer that marks none gets all the passages that it was written from.
    """
    held = {passage.number: passage for passage in passages}
    marked: set[int] = set()

    def resolve(bracket: re.Match[str]) -> str:
        if _is_data(bracket):
            return bracket[0]
        meant = _copied_from(bracket, passages) or _numbers(bracket["listed"])
        numbers = sorted(held.keys() & meant)
        marked.update(numbers)
        if not numbers:
            return ""
        return bracket["space"] + "".join(f"[{number}]" for number in numbers)

    answer = _CUT_MARK.sub("", answer)
    answer = _BRACKET.sub(resolve, answer)
    answer = _REPEATS.sub(_each_once, answer)
    cited = sorted(marked or held)
    return answer.strip(), tuple(held[number] for number in cited)


def marks_in(text: str) -> list[re.Match[str]]:
    return [bracket for bracket in _BRACKET.finditer(text) if not _is_data(bracket)]


def with_own_marks_set_apart(passage: str) -> str:
    """A source's own `[2]` becomes `(ref. 2)`, so that the model does not take it for ours."""

    def set_apart(bracket: re.Match[str]) -> str:
        return bracket[0] if _is_data(bracket) else f" (ref. {bracket['listed']})"

    return _BRACKET.sub(set_apart, passage)


def unmarked(text: str) -> str:
    return cite(text, ())[0]


def _copied_from(bracket: re.Match[str], passages: Sequence[Citation]) -> set[int]:
    """The passages in which this very mark follows these very words. It is then their own."""
    start = max(bracket.start() - _COPIED_CHARACTERS, 0)
    words_and_mark = bracket.string[start : bracket.end()]
    if start == bracket.start():
        return set()
    return {passage.number for passage in passages if words_and_mark in passage.text}


def _each_once(marks: re.Match[str]) -> str:
    """`[1] [2][1]` becomes `[1][2]`."""
    return "".join(dict.fromkeys(re.findall(r"\[\d+\]", marks[0])))


def _numbers(listed: str) -> set[int]:
    """`1, 3-5` gives 1, 3, 4 and 5."""
    numbers: set[int] = set()
    for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", listed):
        numbers.update(range(int(first), int(last or first) + 1))
    return numbers


def _is_data(bracket: re.Match[str]) -> bool:
    """`IQR [10, 21]`, `[1, 5] mg` and `[18]F-FDG` are no citations, and must not be removed."""
    text = bracket.string
    start, end = bracket.span()
    if bracket["listed"].isdecimal():
        return bool(_ISOTOPE.match(text, end))
    last_number = int(re.findall(r"\d+", bracket["listed"])[-1])
    has_a_unit = bool(_UNIT.match(text, end))
    is_called_an_interval = bool(_INTERVAL.search(text, max(0, start - 12), start))
    return last_number > _MOST_PASSAGES or has_a_unit or is_called_an_interval
