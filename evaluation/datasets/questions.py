"""A benchmark's question."""

from dataclasses import dataclass

from agent.result import Form
from data_prep.readers.document import stable_id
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
