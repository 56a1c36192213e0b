"""Tie the [n] marks of an answer to the passages on the stack."""

import re
from collections.abc import Sequence

from agent.result import Citation

_BRACKET = re.compile(r"( ?)([\[【](\d{1,4}(?: ?[-–,，、] ?\d{1,4}){0,20})[\]】])")
_CUT_MARK = re.compile(r" ?[\[【]\d{0,3}$")  # the token limit fell inside it
_REPEATS = re.compile(r"(?:\[\d+\])(?: ?\[\d+\])+")
_ISOTOPE = re.compile(r"[A-Z][a-z]?\b")  # [18]F
_UNIT = re.compile(r" ?(?:%|(?:[mµμnk]?(?:g|mol|l)|mmhg|[cm]m|i?u|days|hours|years)\b)", re.I)
_INTERVAL = re.compile(r"(?:IQR|CI|range|interval|区间|范围)[ :：为是]{0,2}$", re.I)


def cite(answer: str, passages: Sequence[Citation]) -> tuple[str, tuple[Citation, ...]]:
    """The answer without invented marks, and the passages that it marks.

    An answer that marks none gets all the passages that it was written from.
    """
    held = {passage.number: passage for passage in passages}
    marked: set[int] = set()

    def resolve(bracket: re.Match[str]) -> str:
        if _is_data(bracket):
            return bracket[0]
        numbers = sorted(held.keys() & _numbers(bracket[3]))
        marked.update(numbers)
        return bracket[1] + "".join(f"[{n}]" for n in numbers) if numbers else ""

    answer = _BRACKET.sub(resolve, _CUT_MARK.sub("", answer))
    answer = _REPEATS.sub(
        lambda run: "".join(dict.fromkeys(re.findall(r"\[\d+\]", run[0]))), answer
    )
    return answer.strip(), tuple(held[number] for number in sorted(marked or held))


def unmarked(text: str) -> str:
    return cite(text, ())[0]


def _numbers(listed: str) -> set[int]:
    ranges = re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", listed)
    return {n for first, last in ranges for n in range(int(first), int(last or first) + 1)}


def _is_data(bracket: re.Match[str]) -> bool:
    """`IQR [10, 21]`, `[1, 5] mg` and `[18]F-FDG` are no citations, and must not be removed."""
    text, start, end = bracket.string, bracket.start(), bracket.end()
    if bracket[3].isdecimal():
        return bool(_ISOTOPE.match(text, end))
    beyond_any_stack = int(re.findall(r"\d+", bracket[3])[-1]) > 30
    return beyond_any_stack or bool(
        _UNIT.match(text, end) or _INTERVAL.search(text, max(0, start - 12), start)
    )
