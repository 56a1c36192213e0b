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
    answers: tuple[str, ...]  # any one of them is right; of options and lists, all together
    evidence: tuple[Passage, ...] = ()  # what its authors marked as supporting the answer
    form: Form = "phrase"
    options: tuple[tuple[str, str], ...] = ()  # (letter, text)
    items: tuple[tuple[str, ...], ...] = ()  # of a list: each item's synonyms
    distractors: tuple[Passage, ...] = ()  # the other passages that came with it


def passage(text: str, source: str) -> Passage:
    return Passage(stable_id(text), text, source)


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from strings(item)
    elif text := as_text(value):
        yield text


def keyed_letters(stated: str, options: dict[str, str]) -> tuple[str, ...]:
    """The options that an answer key names, by their letters or by one's whole text."""
    letters = re.sub(r"[\s,、;/|&.()和]", "", _folded(stated))
    spelled = [
        letter
        for letter, text in options.items()
        if re.fullmatch(
            rf"(?:{re.escape(letter)}[.、:)] ?)?{re.escape(_folded(text))}", _folded(stated)
        )
    ]
    if letters and set(letters) <= options.keys() and len(set(letters)) == len(letters):
        if spelled and len(letters) > 1:
            raise Broken(f"its answer {stated} is both several letters and option {spelled[0]}")
        return tuple(sorted(letters))
    if spelled:
        return (spelled[0],)
    if letters.isdecimal():
        raise Broken(f"its answer {stated} may count from 0 or from 1: give the option's letter")
    raise Broken(f"its answer {stated[:40]!r} is none of its options {', '.join(options)}")


def with_options(stem: str, options: dict[str, str]) -> str:
    if len(options) < 2:
        raise Broken("it has fewer than two options")
    return "\n".join([stem, *(f"{letter}. {text}" for letter, text in options.items())])


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().upper()
