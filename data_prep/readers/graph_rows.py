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
from typing import Any

from data_prep.readers.document import Record, Unreadable
from data_prep.readers.fields import ALIASES, TITLE, as_text, key_of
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
_FACTS = {"age": "人群", "infection": "传染性", "insurance": "医保"}
_FACTS |= {"period": "疗程", "rate": "治愈率", "money": "费用"}
_UNNAMED = re.compile(r"column \d+")

GraphRow = list[Any]
Parser = Callable[[Record], Iterator[GraphRow]]


def parse_graph(path: Path) -> Iterator[GraphRow]:
    records = read_records(path) if holds_records(path) else iter(())
    if (first := next(records, None)) is None:
        raise Unreadable(path, "not a table of a graph")
    columns = tuple(first.fields)
    if len(columns) == 3 and _parser(columns) is None:
        warn(f"{path} has no known header: its columns are read as head, relation and tail")
        if not _UNNAMED.fullmatch(columns[0]):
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
        yield from parser(record) if parser else [["left out", "record of another shape"]]


@lru_cache(maxsize=256)
def _parser(columns: tuple[str, ...]) -> Parser | None:
    def column(*keys: str) -> str:
        return next((c for key in keys for c in columns if key_of(c) == key), "")

    def ending(suffixes: str | tuple[str, ...]) -> str:
        return next((c for c in columns if c.lower().replace(" ", "_").endswith(suffixes)), "")

    if triples := column("spolist", "triples"):
        return lambda record: _triples(record, triples)
    if (short := column("abbreviation")) and (long := column("metaedge")):
        return lambda record: _label(record.fields[short], record.fields[long])
    if all(ends := (column(*_HEAD), column(*_RELATION), column(*_TAIL))):
        return lambda record: _edge(record, *ends)
    if name := column("name", *TITLE, "entity", "实体", "疾病", "疾病名称") or ending("_name"):
        identity = column("id") or (columns[0] if columns[0] == ending(("_id", "_code")) else "")
        roles = (identity, name, column(*_KIND), column(*ALIASES))
        return lambda record: _node(record, *roles)
    return None


def _edge(record: Record, head: str, relation: str, tail: str) -> Iterator[GraphRow]:
    fields = record.fields
    cells = [as_text(fields.get(head)), as_text(fields.get(relation)), as_text(fields.get(tail))]
    yield ["edge", *cells, record.place] if all(cells) else ["left out", "incomplete triple"]


def _triples(record: Record, column: str) -> Iterator[GraphRow]:
    listed = record.fields[column]
    for triple in listed if isinstance(listed, list) else ():
        if isinstance(triple, list) and len(triple) == 3:
            triple = dict(zip(("subject", "predicate", "object"), triple, strict=True))
        fields = dict(triple) if isinstance(triple, dict) else {}
        if isinstance(fields.get("object"), dict):  # CMeIE
            fields["object"] = fields["object"].get("@value")
        yield from _edge(Record(record.place, fields), "subject", "predicate", "object")


def _label(abbreviation: object, metaedge: object) -> Iterator[GraphRow]:
    """`Compound - treats - Disease` names the relation `treats`."""
    parts = re.split(" [-<>] ", as_text(metaedge))
    yield ["label", as_text(abbreviation), parts[len(parts) // 2]]


def _node(record: Record, *roles: str) -> Iterator[GraphRow]:
    identity, name, kind, _ = (" ".join(as_text(record.fields.get(c)).split()) for c in roles)
    cells = {c: text for c, v in record.fields.items() if c not in roles and (text := as_text(v))}
    if not name:
        yield ["left out", "row with no name"]
        return
    if any(_UNNAMED.fullmatch(column) and column != "column 1" for column in cells):
        yield ["left out", "row that spills past its header"]  # its cells are all out of place
        return
    chinese, facts = is_chinese(name), []
    edges: list[GraphRow] = []
    if "resource" in cells and "resource_id" in cells:  # a cross-reference, such as ICD9 250
        facts.append([cells.pop("resource"), cells.pop("resource_id")])
    for column, text in cells.items():
        key = key_of(column)
        if (listing := key.removesuffix("s")) in _LISTS or key in _LISTS.values():
            relation = _LISTS.get(listing, key) if chinese else listing
            edges += (_listed(identity or name, relation, item, record) for item in _items(text))
        elif key in _DESCRIPTION:  # the Disease Ontology writes results_in and has_symptom
            facts.append(["", re.sub("(?<=[a-z])_(?=[a-z])", " ", text)])
        elif column != "column 1":  # pandas's index
            facts.append([well_formed(_FACTS.get(key, column) if chinese else column), text])
    aliases = split_aliases(record.fields.get(roles[3]))
    yield ["node", identity, name, kind, aliases, facts, record.place]
    yield from edges


def _items(cell: str) -> list[str]:
    """Chinese lists are split by spaces too."""
    separators = r"[、，;；|\n]|,(?!\d)"
    if is_chinese(cell):  # not the space in 维生素 C or 布洛芬 200 mg
        separators += r"|\s+(?!\s|(?:[A-Z]\d{0,2}|\d[\d.]*(?:m?g|ml)?|m?g|ml)(?:[\s、，,;；]|$))"
    return [item.strip() for item in re.split(separators, cell) if item.strip()]


def _listed(head: str, relation: str, item: str, record: Record) -> GraphRow:
    if item.endswith(("...", "…")):  # the lost ending may be what tells two drugs apart
        return ["left out", "list item cut short"]
    if item.endswith(("?", "？")):
        return ["left out", "link text in a list"]
    return ["edge", head, relation, item, record.place]
