"""A passage, a question or an answer, read into sentences with their quantities and names."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.checking.names import Name, names_in
from agent.checking.quantities.quantity import Quantity
from agent.checking.quantities.reading import read_quantities
from agent.checking.sentences import folded
from agent.result import Citation, Quote
from knowledge.words import terms
from tcrag_core.text.language import has_han
from tcrag_core.text.sentences import sentence_stretches


@dataclass(frozen=True, eq=False)
class Sentence:
    """The places of its quantities and names are counted from its own start."""

    text: str
    previous: "Sentence | None" = None  # This comes before it in the same text.
    passage: Citation | None = None
    whole: "Sentence | None" = None  # This is all of its passage, which is thus read only once.
    written: str = ""  # A chart's line is quoted as this, where `text` spells out its shorthand.

    @cached_property
    def folded(self) -> str:
        return folded(self.text)

    @cached_property
    def has_han(self) -> bool:
        return has_han(self.folded)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return read_quantities(self.text)

    @cached_property
    def names(self) -> list[Name]:
        return names_in(self.text)

    @cached_property
    def terms(self) -> set[str]:
        return terms(self.text)

    def earlier(self, most: int) -> list["Sentence"]:
        """The sentences before it, the nearest first."""
        found: list[Sentence] = []
        sentence = self.previous
        while sentence and len(found) < most:
            found.append(sentence)
            sentence = sentence.previous
        return found

    def quote(self) -> Quote:
        assert self.passage
        passage = self.passage
        sentence = self.written or self.text
        return Quote(passage.number, passage.source, sentence, passage.metadata, passage.origin)

    def __repr__(self) -> str:
        return f"Sentence({self.text!r})"


def sentences_of(text: str, passage: Citation | None = None) -> list[Sentence]:
    whole = Sentence(passage.text, passage=passage) if passage else None
    sentences: list[Sentence] = []
    for stretch in sentence_stretches(text):
        previous = sentences[-1] if sentences else None
        sentences.append(Sentence(stretch.of(text), previous, passage, whole))
    return sentences


def all_names(sentences: Sequence[Sentence]) -> list[Name]:
    return [name for sentence in sentences for name in sentence.names]


def all_quantities(sentences: Sequence[Sentence]) -> list[Quantity]:
    return [quantity for sentence in sentences for quantity in sentence.quantities]
