"""Turn a record into an edge, once the role of each column is known."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from data_prep.readers.document import Record
from data_prep.readers.graphs.negation import (
    Denial,
    edge_denial,
    has_denying_prefix,
    is_negative,
    is_prohibition,
)
from data_prep.readers.graphs.rows import GraphRow, Layout, cell_line

_QUALIFIER = re.compile(
    r"(?i)population|age.?group|dos(?:e|age)|route|人群|年龄|[剂用]量|用法|途径"
)
_KIND_MARK = "@@"  # CPubMed-KG writes a name and its kind as 头痛@@症状.


class EndColumns(NamedTuple):
    """The columns that tell of one end of an edge. Any of them may be an empty string."""

    reference: str  # an id or a name, which another table may describe
    name: str = ""
    kind: str = ""


class EdgeColumns(NamedTuple):
    head: EndColumns
    relation: str
    tail: EndColumns
    # A table may state each edge in both directions. Then these kinds are the head, in this order.
    head_kinds: tuple[str, ...] = ()


class _End(NamedTuple):
    reference: str
    kind: str = ""
    node: GraphRow | None = None  # It is None if the row says no more than the reference.


def edge_layout(roles: EdgeColumns, columns: Iterable[str]) -> Layout:
    """Those of `columns` that have no role are searched for a denial, a dose or a population."""
    used = {*roles.head, roles.relation, *roles.tail}
    others = [column for column in columns if column not in used]
    denial = edge_denial(others)
    extra = tuple(column for column in others if column not in denial.flags)
    qualifiers = tuple(column for column in extra if _QUALIFIER.search(column))
    unread = tuple(column for column in extra if column not in qualifiers)
    return Layout(partial(_rows, roles, denial, extra, qualifiers), unread)


def _rows(
    roles: EdgeColumns,
    denial: Denial,
    extra: tuple[str, ...],
    qualifiers: tuple[str, ...],
    record: Record,
) -> Iterator[GraphRow]:
    head = _end(record, roles.head)
    relation = cell_line(record, roles.relation)
    tail = _end(record, roles.tail)
    if not (head.reference and relation and tail.reference):
        yield ["left out", "incomplete triple"]
        return
    if has_denying_prefix(relation) or denial.applies_to(record):
        yield ["left out", "negated edge"]
        return
    is_forbidden = any(is_prohibition(cell_line(record, column)) for column in extra)
    if is_forbidden and not is_negative(relation):
        yield ["left out", "link that another cell of its row forbids"]
        return

    if _rank(tail, roles.head_kinds) < _rank(head, roles.head_kinds):
        head, tail = tail, head
    for end in (head, tail):
        if end.node:
            yield end.node
    relation = _qualified(relation, record, qualifiers)
    yield ["edge", head.reference, relation, tail.reference, record.place]


def _qualified(relation: str, record: Record, columns: Iterable[str]) -> str:
    """Without its patients, `treats` for adults would contradict `is forbidden in` for newborns."""
    cells = {column: cell_line(record, column) for column in columns}
    qualifiers = "; ".join(f"{column}: {cell}" for column, cell in cells.items() if cell)
    return f"{relation} ({qualifiers})" if qualifiers else relation


def _rank(end: _End, head_kinds: tuple[str, ...]) -> int:
    return head_kinds.index(end.kind) if end.kind in head_kinds else len(head_kinds)


def _end(record: Record, columns: EndColumns) -> _End:
    reference = cell_line(record, columns.reference)
    name = cell_line(record, columns.name)
    kind = cell_line(record, columns.kind)
    if _KIND_MARK in reference and not name:
        name, _, kind = (part.strip() for part in reference.rpartition(_KIND_MARK))
        reference = ""

    # The kind is part of the id, so that a symptom and a disease of one name stay apart.
    if name and kind and not reference:
        reference = f"{name}{_KIND_MARK}{kind}"
    if name and reference:
        return _End(reference, kind, ["node", reference, name, kind, [], [], record.place])

    # A reference with a digit in it may be an id, which must not become an entity's name.
    if reference and kind and not any(map(str.isdigit, reference)):
        return _End(reference, kind, ["node", "", reference, kind, [], [], record.place])
    return _End(reference or name)
