"""Add to a query the other names of what it names, so that a brand finds its generic.

A name that could be another drug is not followed. That is an alias which two entities share, or a
short name with two meanings in its document or among the hits by words. A brand that ends like a
generic name, such as Coumadin, needs ®, ™ or "brand name", since `heparin (Protamine)` names two
drugs.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from knowledge.documents.definitions import definitions, is_named
from knowledge.entities.linker import Mention
from knowledge.filters import LIVE, Filter
from knowledge.scripts import simplified
from tcrag_core.text.language import is_chinese

# For each name in a query, the names of its entity that no other entity has, its own name first.
OtherNames = Callable[[str, Filter], Sequence[tuple[Mention, Sequence[str]]]]

_MAX_NAMES = 8  # of one query
_MAX_OTHER_NAMES = 5  # for one name
_SHORTEST_ABBREVIATION = 3  # MS is a sclerosis, a stenosis and morphine sulfate.
_SHORTEST_WORD = 5  # Below this, only capitals show that `all` or `set` is meant as a name.


class Query(NamedTuple):
    """A query, which is only ever added to."""

    for_words: str  # with every other name
    for_models: str  # with the main other name of each, since a long list would mislead a model

    def with_names(self, other_names: Iterable[Sequence[str]]) -> "Query":
        for_words = self.for_words
        for_models = self.for_models
        for names in list(other_names)[:_MAX_NAMES]:
            new = [name for name in names if not is_named(name, for_words, in_any_case=True)]
            if new:
                for_words += f" ({', '.join(new[:_MAX_OTHER_NAMES])})"
                for_models += f" ({new[0]})"
        return Query(for_words, for_models)


def as_typed(query: str) -> Query:
    return Query(for_words=query, for_models=query)


def from_graph(query: str, other_names: OtherNames, only: Filter = LIVE) -> Iterator[list[str]]:
    """The other names of each mention that can mean one entity alone."""
    # A filter for one ward's documents should not cost it the brand names of the whole graph.
    names_from = only if only.hides_the_rest else LIVE
    for mention, names in other_names(query, names_from):
        if len(mention.entities) == 1 and _is_distinctive(query[mention.start : mention.end]):
            yield [name for name in names if _is_distinctive(name)]


def from_passages(query: str, texts: Iterable[str]) -> Iterator[list[str]]:
    """The other name of each brand, generic or abbreviation on which the texts agree."""
    for short, meaning, is_brand in definitions(texts):
        if not _is_distinctive(short):
            continue
        if is_named(simplified(short), simplified(query), in_any_case=is_brand):
            yield [meaning]
        elif is_brand and is_named(simplified(meaning), simplified(query), in_any_case=True):
            yield [short]


def _is_distinctive(name: str) -> bool:
    if is_chinese(name):
        return len(name) > 1
    is_an_everyday_word = name.isalpha() and not name.isupper()
    return len(name) >= (_SHORTEST_WORD if is_an_everyday_word else _SHORTEST_ABBREVIATION)
