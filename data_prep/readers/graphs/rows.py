"""The rows into which every graph is turned. A knowledge base stores them as they are.

["node", id, name, kind, aliases, facts, place]   facts are [label, text] pairs
["edge", head, relation, tail, place]             head and tail are ids or names
["label", abbreviation, relation]
["left out", reason]
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from data_prep.readers.document import Record
from data_prep.readers.fields import as_text

GraphRow = list[Any]


class Layout(NamedTuple):
    """How to read the records that have one set of columns."""

    rows: Callable[[Record], Iterator[GraphRow]]
    unread: tuple[str, ...] = ()  # the columns for which a graph has no room


class UnclearColumns(Exception):
    """The columns are a graph's, but their roles are not certain. The message gives the remedy."""


def cell_line(record: Record, column: str) -> str:
    """A cell's text on one line. It is empty if the table has no such column."""
    value = record.fields.get(column)
    return "" if value is None else " ".join(as_text(value).split())
