"""A benchmark's question."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agent.result import Form
from data_prep.readers.document import stable_id
from data_prep.readers.fields import as_text
from knowledge.tool import Passage


class Broken(ValueError):
    """A record that cannot be scored without a guess."""


@dataclass(frozen=True)
class Question:
    id: str
    text: str  # as it is asked, with its options
    type: str  # the benchmark's own, such as factoid or bridge
    answers: tuple[str, ...]  # any one is right, but for options and lists all are needed
    evidence: tuple[Passage, ...] = ()  # what its authors marked as supporting the answer
    form: Form = "phrase"
    options: tuple[tuple[str, str], ...] = ()  # (letter, text)
    items: tuple[tuple[str, ...], ...] = ()  # for a list, the synonyms of each item
    distractors: tuple[Passage, ...] = ()  # the other passages that came with it


def passage(text: str, source: str) -> Passage:
    return Passage(stable_id(text), text, source)


def strings(value: Any) -> Iterator[str]:
    """The texts in a value or in nested lists, without the empty ones."""
    if isinstance(value, list):
        for item in value:
            yield from strings(item)
        return
    text = as_text(value)
    if text:
        yield text


def keyed_letters(stated: str, options: dict[str, str]) -> tuple[str, ...]:
    """The options that an answer key names, by their letters or by the whole text of one."""
    letters = re.sub(r"[\s,、;/|&.()和]", "", _folded(stated))
    all_are_options = bool(letters) and set(letters) <= options.keys()
    none_repeats = len(set(letters)) == len(letters)
    spelled = _spelled_option(stated, options)
    if all_are_options and none_repeats:
        if spelled is not None and len(letters) > 1:
            raise Broken(f"its answer {stated} is both several letters and option {spelled}")
        return tuple(sorted(letters))
    if spelled is not None:
        return (spelled,)
    if letters.isdecimal():
        raise Broken(f"its answer {stated} may count from 0 or from 1: give the option's letter")
    raise Broken(f"its answer {stated[:40]!r} is none of its options {', '.join(options)}")


def with_options(stem: str, options: dict[str, str]) -> str:
    """The question as it is asked, with a line for each option."""
    if len(options) < 2:
        raise Broken("it has fewer than two options")
    lines = [f"{letter}. {text}" for letter, text in options.items()]
    return "\n".join([stem, *lines])


def _spelled_option(stated: str, options: dict[str, str]) -> str | None:
    """The letter of the first option whose text is stated, as `aspirin` or `B. aspirin`."""
    for letter, text in options.items():
        optional_letter = rf"(?:{re.escape(letter)}[.、:)] ?)?"
        if re.fullmatch(optional_letter + re.escape(_folded(text)), _folded(stated)):
            return letter
    return None


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().upper()
