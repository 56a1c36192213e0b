"""Whether a file that names a choice by its number counts from 0 or from 1.

MedMCQA's `cop` is such a number. A 0 shows that the file counts from 0, and a number as high as the
count of options shows that it counts from 1. With neither or both, the items lose their answers,
with a warning. Finding this out takes a second pass over the file.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

_WHOLE_NUMBER = re.compile(r"(-?[0-9]{1,2})(?:\.0)?")


def whole_number(stated: str) -> int | None:
    """A table that has an empty cell in the column may hold 2 as 2.0."""
    match = _WHOLE_NUMBER.fullmatch(stated)
    return int(match[1]) if match else None


class Numbering(Protocol):
    def position(self, number: int, count: int) -> int | None:
        """Which of `count` choices has this number, from 0. It is None if the file cannot tell."""

    def numbers_its_answers(self) -> bool:
        """Whether an answer such as `2` is an option's number, as opposed to an option's text."""


@dataclass
class Survey:
    """Takes note of the numbers in a file. It answers nothing until it has seen them all."""

    has_zero: bool = False
    has_last: bool = False  # A number is as high as its count, as 4 is for four options.
    numbered: int = 0
    answered_items: int = 0  # the exam items that give an answer, in whatever way

    def position(self, number: int, count: int) -> None:
        if 0 <= number <= count:
            self.numbered += 1
        self.has_zero |= number == 0
        self.has_last |= number == count

    def numbers_its_answers(self) -> bool:
        return False


class FileNumbering:
    """Surveys the file when a record first needs that, which in most files none does."""

    def __init__(self, survey: Callable[[], Survey]) -> None:
        self._run_survey = survey
        self._survey: Survey | None = None

    def position(self, number: int, count: int) -> int | None:
        survey = self._surveyed()
        if survey.has_zero == survey.has_last or not self.numbers_its_answers():
            return None
        position = number if survey.has_zero else number - 1
        return position if 0 <= position < count else None

    def numbers_its_answers(self) -> bool:
        survey = self._surveyed()
        return survey.numbered > 0 and 2 * survey.numbered >= survey.answered_items

    def _surveyed(self) -> Survey:
        if self._survey is None:
            self._survey = self._run_survey()
        return self._survey
