"""Recognise a graph's tables, and turn their records into rows.

["node", id, name, kind, aliases, facts, place]   facts are [label, text] pairs
["edge", head, relation, tail, place]             head and tail are ids or names
["label", abbreviation, relation]
["left out", reason]
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.readers.document import Record, Unreadable
from data_prep.readers.fields import ALIASES, TITLE, as_text, filled_parts, find_name, key_of
from data_prep.readers.formats.table_header import is_unnamed
from data_prep.readers.reading import holds_records, read_records
from data_prep.readers.shapes import split_aliases
from tcrag_core.output.progress import warn
from tcrag_core.text.given import well_formed
from tcrag_core.text.language import is_chinese

_HEAD = ("head", "subject", "source", "from", "h", "s", "xname", "头实体", "主体", "实体1")
_RELATION = ("relation", "predicate", "metaedge", "rel", "r", "p", "type", "关系")
_TAIL = ("tail", "object", "target", "to", "t", "o", "yname", "尾实体", "客体", "实体2")
_KIND = ("kind", "type", "category", "类型", "类别")
_DESCRIPTION = ("description", "definition", "desc", "描述", "简介", "定义")
# The columns of an attribute table that list other entities, and their names in Chinese.
_LISTS = {
    "symptom": "症状",
    "complication": "并发症",
    "drug": "药物",
    "treatment": "治疗",
    "checklist": "检查",
    "test": "检查",
    "department": "科室",
    "part": "部位",
}
# The Chinese names of the columns that state a fact.
_FACTS = {
    "age": "人群",
    "infection": "传染性",
    "insurance": "医保",
    "period": "疗程",
    "rate": "治愈率",
    "money": "费用",
}
_PANDAS_INDEX = "column 1"  # pandas saves its row numbers in a first column that has no name.

GraphRow = list[Any]
Parser = Callable[[Record], Iterator[GraphRow]]


class _NodeColumns(NamedTuple):
    """The name of the column that has each role, or an empty string."""

    identity: str
    name: str
    kind: str
    aliases: str


def parse_graph(path: Path) -> Iterator[GraphRow]:
    records = read_records(path) if holds_records(path) else iter(())
    first = next(records, None)
    if first is None:
        raise Unreadable(path, "not a table of a graph")
    columns = tuple(first.fields)
    if len(columns) == 3 and _parser(columns) is None:
        warn(f"{path} has no known header: its columns are read as head, relation and tail")
        if not is_unnamed(columns[0]):  # The row that was taken for a header is an edge.
            yield ["edge", *columns, "row 1"]
        for record in chain([first], records):
            yield from _edge(record, *columns)
        return
    if _parser(columns) is None:
        raise Unreadable(
            path,
            "not a table of a graph: it needs a name column, or head, relation and tail, "
            f"and has {', '.join(columns[:8])}",
        )
    for record in chain([first], records):
        parser = _parser(tuple(record.fields))
        if parser:
            yield from parser(record)
        else:
            yield ["left out", "record of another shape"]


@lru_cache(maxsize=256)
def _parser(columns: tuple[str, ...]) -> Parser | None:
    """The function that reads a record with these columns, if they are those of a graph."""

    def column(*keys: str) -> str:
        return find_name(columns, keys) or ""

    triples = column("spolist", "triples")
    if triples:
        return lambda record: _triples(record, triples)

    abbreviation = column("abbreviation")
    metaedge = column("metaedge")
    if abbreviation and metaedge:
        return lambda record: _label(record.fields[abbreviation], record.fields[metaedge])

    head = column(*_HEAD)
    relation = column(*_RELATION)
    tail = column(*_TAIL)
    if head and relation and tail:
        return lambda record: _edge(record, head, relation, tail)

    name = column("name", *TITLE, "entity", "实体", "疾病", "疾病名称") or _ending(columns, "_name")
    if name:
        roles = _NodeColumns(
            identity=column("id") or _ending(columns[:1], "_id", "_code"),
            name=name,
            kind=column(*_KIND),
            aliases=column(*ALIASES),
        )
        return lambda record: _node(record, roles)
    return None


def _ending(columns: tuple[str, ...], *suffixes: str) -> str:
    """The first column whose name has one of these endings, or an empty string."""
    for column in columns:
        if column.lower().replace(" ", "_").endswith(suffixes):
            return column
    return ""


def _edge(record: Record, head: str, relation: str, tail: str) -> Iterator[GraphRow]:
    fields = record.fields
    cells = [as_text(fields.get(head)), as_text(fields.get(relation)), as_text(fields.get(tail))]
    if all(cells):
        yield ["edge", *cells, record.place]
    else:
        yield ["left out", "incomplete triple"]


def _triples(record: Record, column: str) -> Iterator[GraphRow]:
    triples = record.fields[column]
    if not isinstance(triples, list):
        return
    roles = ("subject", "predicate", "object")
    for triple in triples:
        fields = {}
        if isinstance(triple, dict):
            fields = dict(triple)
        elif isinstance(triple, list) and len(triple) == 3:
            fields = dict(zip(roles, triple, strict=True))
        if isinstance(fields.get("object"), dict):  # CMeIE wraps its objects.
            fields["object"] = fields["object"].get("@value")
        yield from _edge(Record(record.place, fields), *roles)


def _label(abbreviation: object, metaedge: object) -> Iterator[GraphRow]:
    """`Compound - treats - Disease` names the relation `treats`."""
    parts = re.split(" [-<>] ", as_text(metaedge))
    yield ["label", as_text(abbreviation), parts[len(parts) // 2]]


def _node(record: Record, roles: _NodeColumns) -> Iterator[GraphRow]:
    """The node, and then an edge for each item of its columns that list other entities."""
    # 1. Tell the cells that have a role from the others.
    identity = _one_line(record.fields.get(roles.identity))
    name = _one_line(record.fields.get(roles.name))
    kind = _one_line(record.fields.get(roles.kind))
    aliases = split_aliases(record.fields.get(roles.aliases))
    cells = {}
    for column, value in record.fields.items():
        text = as_text(value)
        if text and column not in roles:
            cells[column] = text
    cells.pop(_PANDAS_INDEX, None)

    # 2. Leave out a row that cannot be trusted.
    if not name:
        yield ["left out", "row with no name"]
        return
    if any(is_unnamed(column) for column in cells):  # All its cells are out of place.
        yield ["left out", "row that spills past its header"]
        return

    # 3. Make each of the other cells into a fact, or into edges.
    chinese = is_chinese(name)
    facts = []
    edges = []
    if "resource" in cells and "resource_id" in cells:  # This is a reference, such as ICD9 250.
        facts.append([cells.pop("resource"), cells.pop("resource_id")])
    for column, text in cells.items():
        key = key_of(column)
        singular = key.removesuffix("s")
        if singular in _LISTS or key in _LISTS.values():
            relation = _LISTS.get(singular, key) if chinese else singular
            for item in _items(text):
                edges.append(_listed(identity or name, relation, item, record))
        elif key in _DESCRIPTION:  # The Disease Ontology writes results_in and has_symptom.
            facts.append(["", re.sub("(?<=[a-z])_(?=[a-z])", " ", text)])
        else:
            label = _FACTS.get(key, column) if chinese else column
            facts.append([well_formed(label), text])
    yield ["node", identity, name, kind, aliases, facts, record.place]
    yield from edges


def _one_line(value: object) -> str:
    return " ".join(as_text(value).split())


def _items(cell: str) -> list[str]:
    """A Chinese list is split at spaces too, but not at those in 维生素 C or 布洛芬 200 mg."""
    separators = r"[、，;；|\n]|,(?!\d)"
    if is_chinese(cell):
        separators += r"|\s+(?!\s|(?:[A-Z]\d{0,2}|\d[\d.]*(?:m?g|ml)?|m?g|ml)(?:[\s、，,;；]|$))"
    return filled_parts(separators, cell)


def _listed(head: str, relation: str, item: str, record: Record) -> GraphRow:
    if item.endswith(("...", "…")):  # The lost ending may be what tells two drugs apart.
        return ["left out", "list item cut short"]
    if item.endswith(("?", "？")):
        return ["left out", "link text in a list"]
    return ["edge", head, relation, item, record.place]
