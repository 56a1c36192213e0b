"""The CSV files of `neo4j-admin import`, whose headers have the form `name:type(id space)`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from data_prep.readers.document import Record
from data_prep.readers.fields import filled_parts
from data_prep.readers.graphs.edges import EdgeColumns, EndColumns, edge_layout
from data_prep.readers.graphs.nodes import find_node_columns, node_layout
from data_prep.readers.graphs.rows import GraphRow, Layout, UnclearColumns, cell_line

_ROLES = ("ID", "LABEL", "START_ID", "END_ID", "TYPE", "IGNORE")
_VALUE_TYPES = (
    *("int", "long", "float", "double", "boolean", "byte", "short", "char", "string", "point"),
    *("date", "localtime", "time", "localdatetime", "datetime", "duration", "vector"),
)
_HEADER = re.compile(
    rf"(?P<name>[^:]*):(?P<type>{'|'.join(_ROLES + _VALUE_TYPES)})(?P<array>\[\])?"
    r"(?:\((?P<space>[^)]*)\))?(?:\{.*\})?(?: \(\d+\))?",  # A repeated header ends in its number.
    re.IGNORECASE,
)
_EXPORTED = ("_id", "_labels", "_start", "_end", "_type")  # as apoc.export.csv.all writes them
_ARRAY_SEPARATOR = ";"
_ID_AS_WRITTEN = ":NAME"


class _Column(NamedTuple):
    header: str
    name: str  # the property's name without its type, or else the role, such as `:ID`
    id_space: str = ""
    is_array: bool = False


def find_neo4j_layout(headers: tuple[str, ...]) -> Layout | None:
    if set(_EXPORTED) <= set(headers):
        raise UnclearColumns(
            "it holds both nodes and edges. Export it from Neo4j again with bulkImport: true"
        )
    columns = [_column(header) for header in headers]
    columns = [column for column in columns if column.name != ":IGNORE"]
    names = [column.name for column in columns]
    if any(names.count(role) > 1 for role in (":ID", ":START_ID", ":END_ID")):
        raise UnclearColumns("its ids are made of several columns. Join them into one")
    if ":START_ID" in names and ":END_ID" in names:
        plain = _relationships(names)
    elif ":ID" in names:
        plain = _nodes(names)
    else:
        return None

    def rows(record: Record) -> Iterator[GraphRow]:
        return plain.rows(_plain_record(record, columns))

    return Layout(rows, plain.unread)


def _column(header: str) -> _Column:
    parts = _HEADER.fullmatch(header)
    if parts is None:
        return _Column(header, header)
    role = parts["type"].upper()
    name = f":{role}" if role in _ROLES else parts["name"]
    return _Column(header, name, id_space=parts["space"] or "", is_array=bool(parts["array"]))


def _relationships(names: list[str]) -> Layout:
    if ":TYPE" not in names:
        raise UnclearColumns("it does not say which relation its edges have. Add a :TYPE column")
    roles = EdgeColumns(EndColumns(":START_ID"), ":TYPE", EndColumns(":END_ID"))
    return edge_layout(roles, names)


def _nodes(names: list[str]) -> Layout:
    properties = [name for name in names if not name.startswith(":")]
    roles = find_node_columns(properties)._replace(identity=":ID")
    if ":LABEL" in names:
        roles = roles._replace(kind=":LABEL")
    named = node_layout(roles, properties)
    unnamed = node_layout(roles._replace(name=_ID_AS_WRITTEN), properties)

    def rows(record: Record) -> Iterator[GraphRow]:
        """A node that has no name is known by its id, as under `drug:ID`."""
        if not cell_line(record, roles.name):
            return unnamed.rows(record)
        del record.fields[_ID_AS_WRITTEN]
        return named.rows(record)

    return Layout(rows)


def _plain_record(record: Record, columns: list[_Column]) -> Record:
    """The record under the columns' plain names, with its arrays split and its ids made unique."""
    fields: dict[str, Any] = {}
    labels = []
    for column in columns:
        text = cell_line(record, column.header)
        if column.name == ":ID":
            fields[_ID_AS_WRITTEN] = text
        if column.name == ":LABEL":
            labels += filled_parts(_ARRAY_SEPARATOR, text)
        elif column.is_array:
            fields[column.name] = filled_parts(_ARRAY_SEPARATOR, text)
        elif column.id_space and text:
            fields[column.name] = f"{text} ({column.id_space})"
        else:
            fields[column.name] = text
    if labels:
        fields[":LABEL"] = ", ".join(labels)
    return Record(record.place, fields)
