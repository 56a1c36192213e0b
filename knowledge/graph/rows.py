"""The staged rows of a graph, as `data_prep.readers.graphs.rows` lists them, with named fields."""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from knowledge.store.staging import Source

_Row = TypeVar("_Row")


class NodeRow(NamedTuple):
    id: str  # empty if the table has no ids
    name: str
    kind: str  # empty if the table has no kinds
    aliases: list[str]
    facts: list[list[str]]  # pairs of label and text; a description has an empty label
    place: str


class EdgeRow(NamedTuple):
    head: str  # an id or a name
    relation: str
    tail: str  # an id or a name
    place: str


class LabelRow(NamedTuple):
    """What an abbreviated relation stands for: Hetionet's `CtD` is `treats`."""

    abbreviation: str
    relation: str


class LeftOutRow(NamedTuple):
    reason: str


_TAGS: dict[type, str] = {
    NodeRow: "node",
    EdgeRow: "edge",
    LabelRow: "label",
    LeftOutRow: "left out",
}


def graph_rows(source: Source, *row_types: type[_Row]) -> Iterator[_Row]:
    """The source's rows of the given types, in the order of the file."""
    wanted = {_TAGS[row_type]: row_type for row_type in row_types}
    for row in source.rows():
        tag = row[0]
        if tag in wanted:
            yield wanted[tag](*row[1:])
