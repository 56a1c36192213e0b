"""Recognise a graph's tables, and turn their records into the rows of `graphs/rows.py`."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path

from data_prep.readers.document import Record, Unreadable
from data_prep.readers.fields import find_name
from data_prep.readers.files import file_type, read_lines
from data_prep.readers.formats.tables import delimited_records
from data_prep.readers.graphs.edge_columns import find_edge_layout
from data_prep.readers.graphs.edges import EdgeColumns, EndColumns, edge_layout
from data_prep.readers.graphs.headerless import require_relation_in_middle
from data_prep.readers.graphs.neo4j import find_neo4j_layout
from data_prep.readers.graphs.nodes import find_node_columns, node_layout
from data_prep.readers.graphs.rows import GraphRow, Layout, UnclearColumns, cell_line
from data_prep.readers.notices import notify
from data_prep.readers.reading import holds_records, read_records, require_readable
from data_prep.readers.tables.names import is_unnamed

_NOT_A_GRAPH = "not a table of a graph"
_PLAIN_TEXT = (".txt", ".text")
_SAMPLE_ROWS = 200

_Parsed = Iterator[tuple[Record, Layout]]


def parse_graph(path: Path) -> Iterator[GraphRow]:
    """The rows of one file. What is left out of it is named in a warning at the end."""
    left_out: Counter[str] = Counter()
    first_places: dict[str, str] = {}  # by reason
    unread: dict[str, None] = {}  # an ordered set of columns
    declared = set()
    for record, layout in _records_with_layouts(path):
        unread.update((column, None) for column in layout.unread if cell_line(record, column))
        for row in layout.rows(record):
            match row:
                case ["left out", reason]:
                    left_out[reason] += 1
                    first_places.setdefault(reason, record.place)
                case ["node", identity, name, kind, [], [], _]:
                    # A table of edges describes a node again with each of its edges.
                    if (identity, name, kind) in declared:
                        continue
                    declared.add((identity, name, kind))
            yield row

    for reason, count in left_out.items():
        others = f", here and {count - 1:,} more time(s)" if count > 1 else ""
        notify(path, first_places[reason], f"left out of the graph: {reason}{others}")
    if unread:
        names = ", ".join(list(unread)[:20])
        notify(path, "", f"an edge keeps only its ends and its relation, and not: {names}")


def _records_with_layouts(path: Path) -> _Parsed:
    records = _records(path)
    sample = list(islice(records, 1))
    if not sample:
        raise Unreadable(path, f"{_NOT_A_GRAPH}: it has no rows under a header")
    columns = tuple(sample[0].fields)
    rows = chain(sample, records)
    try:
        if _layout(columns):
            return ((record, _layout_of(record)) for record in rows)
        if len(columns) == 3 and not _is_prose(path):
            return _headerless(path, columns, rows)
    except UnclearColumns as error:
        raise Unreadable(path, str(error)) from None
    needs = "it needs a name column, or head, relation and tail"
    raise Unreadable(path, f"{_NOT_A_GRAPH}: {needs}, and has {', '.join(columns[:8])[:200]}")


def _records(path: Path) -> Iterator[Record]:
    require_readable(path)
    if holds_records(path):
        return read_records(path)
    if file_type(path) in _PLAIN_TEXT:
        return (row for row in delimited_records(path) if isinstance(row, Record))
    raise Unreadable(path, _NOT_A_GRAPH)


def _is_prose(path: Path) -> bool:
    """Two commas in the first line of a readme do not make it a table of triples."""
    if file_type(path) not in _PLAIN_TEXT:
        return False
    first_line = next(line for line in read_lines(path) if line.strip())
    return "\t" not in first_line.strip()


def _headerless(path: Path, columns: tuple[str, ...], records: Iterator[Record]) -> _Parsed:
    sample = list(islice(records, _SAMPLE_ROWS))
    if not is_unnamed(columns[0]):  # The row that was taken for a header is an edge.
        sample.insert(0, Record("row 1", {column: column for column in columns}))
    require_relation_in_middle([[cell_line(row, name) for name in columns] for row in sample])
    notify(path, "", "it has no known header: its columns are read as head, relation and tail")
    head, relation, tail = columns
    roles = EdgeColumns(EndColumns(head), relation, EndColumns(tail))
    triple = edge_layout(roles, columns)
    # A fourth cell has no header to explain it, and may deny the other three.
    too_long = _leaving_out("row that spills past its header")

    def layout_of(record: Record) -> Layout:
        spills = any(cell_line(record, name) for name in record.fields if name not in columns)
        return too_long if spills else triple

    return ((record, layout_of(record)) for record in chain(sample, records))


def _layout_of(record: Record) -> Layout:
    """Each record of a JSON file may have keys of its own."""
    try:
        return _layout(tuple(record.fields)) or _leaving_out("record of another shape")
    except UnclearColumns:
        return _leaving_out("record of another shape")


def _leaving_out(reason: str) -> Layout:
    return Layout(lambda _: iter([["left out", reason]]))


@lru_cache(maxsize=256)
def _layout(columns: tuple[str, ...]) -> Layout | None:
    """How to read a record with these columns, if they are those of a graph."""
    triples = find_name(columns, ("spolist", "triples"))
    if triples:
        return Layout(partial(_listed_triples, triples))

    abbreviation = find_name(columns, ("abbreviation",))
    metaedge = find_name(columns, ("metaedge",))
    if abbreviation and metaedge:
        return Layout(partial(_relation_name, abbreviation, metaedge))

    layout = find_neo4j_layout(columns) or find_edge_layout(columns)
    if layout:
        return layout
    roles = find_node_columns(columns)
    return node_layout(roles, columns) if roles.name else None


def _listed_triples(column: str, record: Record) -> Iterator[GraphRow]:
    triples = record.fields[column]
    if not isinstance(triples, list):
        yield ["left out", "record whose triples are not a list"]
        return
    for triple in triples:
        fields: dict[str, object] = dict.fromkeys(("subject", "predicate", "object"))
        if isinstance(triple, list) and len(triple) == 3:
            fields = dict(zip(fields, triple, strict=True))
        elif isinstance(triple, dict):
            # CMeIE wraps an object and its type, as in {"@value": "fever"}.
            fields = {name: _unwrapped(value) for name, value in triple.items()}
        edge = Record(record.place, fields)
        yield from _layout_of(edge).rows(edge)


def _unwrapped(value: object) -> object:
    return value.get("@value") if isinstance(value, dict) else value


def _relation_name(abbreviation: str, metaedge: str, record: Record) -> Iterator[GraphRow]:
    """`Compound - treats - Disease` names the relation `treats`."""
    parts = re.split(" [-<>] ", cell_line(record, metaedge))
    yield ["label", cell_line(record, abbreviation), parts[len(parts) // 2]]
