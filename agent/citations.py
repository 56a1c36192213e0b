"""Tie the [n] marks of an answer to the passages on the stack."""

import re
from collections.abc import Sequence

from agent.result import Citation

_MARK = r"[\[【]\d{1,3}(?: ?[,，、] ?\d{1,3})*[\]】]"
_MARKS = re.compile(rf"( ?)((?:{_MARK})(?: ?{_MARK})*)")
_CUT_MARK = re.compile(r" ?[\[【]\d{0,3}$")  # the token limit fell inside it


def cite(answer: str, passages: Sequence[Citation]) -> tuple[str, tuple[Citation, ...]]:
    """The answer without invented marks, and the passages that it marks.

    An answer that marks none gets all the passages that it was written from.
    """
    held = {passage.number: passage for passage in passages}
    marked: set[int] = set()

    def resolve(mark: re.Match[str]) -> str:
        numbers = sorted(held.keys() & map(int, re.findall(r"\d+", mark[2])))
        marked.update(numbers)
        return mark[1] + "".join(f"[{n}]" for n in numbers) if numbers else ""

    answer = _MARKS.sub(resolve, _CUT_MARK.sub("", answer)).strip()
    return answer, tuple(held[number] for number in sorted(marked or held))


def unmarked(text: str) -> str:
    return cite(text, ())[0]
