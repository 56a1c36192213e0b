"""Tables with a row for each entity, whose cells are its facts or list other entities."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from data_prep.readers.document import Record
from data_prep.readers.fields import ALIASES, TITLE, as_text, filled_parts, find_name, key_of
from data_prep.readers.graphs.negation import Denial, is_prohibition, node_denial
from data_prep.readers.graphs.rows import GraphRow, Layout, cell_line
from data_prep.readers.shapes import split_aliases
from data_prep.readers.tables.names import is_unnamed
from tcrag_core.text.given import well_formed
from tcrag_core.text.language import is_chinese


class _Relation(NamedTuple):
    english: str
    chinese: str


_NAME = ("name", *TITLE, "entity", "实体", "疾病", "疾病名称")
_KIND = ("kind", "type", "category", "nodetype", "类型", "类别")
_DESCRIPTION = ("description", "definition", "desc", "描述", "简介", "定义")
_PARENTS = "subclassof"  # as ROBOT exports an ontology
# The columns that list other entities. From `acompany` on, they are spelled as in medical.json.
_LISTS = {
    "symptom": _Relation("symptom", "症状"),
    "complication": _Relation("complication", "并发症"),
    "drug": _Relation("drug", "药物"),
    "treatment": _Relation("treatment", "治疗"),
    "checklist": _Relation("checklist", "检查"),
    "test": _Relation("test", "检查"),
    "department": _Relation("department", "科室"),
    "part": _Relation("part", "部位"),
    _PARENTS: _Relation("is a", "上位概念"),
    "acompany": _Relation("complication", "并发症"),
    "check": _Relation("test", "检查"),
    "curedepartment": _Relation("department", "科室"),
    "cureway": _Relation("treatment", "治疗"),
    "commondrug": _Relation("common drug", "常用药物"),
    "recommanddrug": _Relation("recommended drug", "推荐药物"),
    "drugdetail": _Relation("drug product", "在售药品"),
    "doeat": _Relation("suitable food", "宜吃"),
    "noteat": _Relation("food to avoid", "忌吃"),
    "recommandeat": _Relation("recommended dish", "推荐食谱"),
}
_CHINESE_LISTS = {relation.chinese for relation in _LISTS.values()}
# The Chinese names of the columns that state a fact.
_FACTS = {
    "age": "人群",
    "infection": "传染性",
    "insurance": "医保",
    "period": "疗程",
    "rate": "治愈率",
    "money": "费用",
    "category": "分类",
    "cause": "病因",
    "prevent": "预防",
    "easyget": "易感人群",
    "getway": "传播方式",
    "getprob": "患病比例",
    "curelasttime": "疗程",
    "curedprob": "治愈率",
    "costmoney": "费用",
    "yibaostatus": "医保",
}
_PANDAS_INDEX = "column 1"  # pandas saves its row numbers in a first column that has no name.
_QUOTED = r"""'[^']*'|"[^"]*\""""
_WRITTEN_LIST = re.compile(rf"\[(?:(?:{_QUOTED})(?:, ?)?)*\]")  # as pandas saves a list in a CSV


class NodeColumns(NamedTuple):
    """The name of the column that has each role, or an empty string."""

    identity: str
    name: str
    kind: str
    aliases: str


def find_node_columns(columns: Sequence[str]) -> NodeColumns:
    identity = find_name(columns, ("id", "nodeindex")) or _ending(columns[:1], "_id", "_code")
    return NodeColumns(
        identity=identity,
        name=name_column(columns),
        kind=find_name(columns, _KIND) or "",
        aliases=find_name(columns, ALIASES) or "",
    )


def name_column(columns: Sequence[str]) -> str:
    return find_name(columns, _NAME) or _ending(columns, "_name")


def describes_a_node(column: str) -> bool:
    return key_of(column) in (*_KIND, *_DESCRIPTION, *ALIASES)


def node_layout(roles: NodeColumns, columns: Sequence[str]) -> Layout:
    return Layout(partial(_rows, roles, node_denial(columns)))


def _ending(columns: Sequence[str], *suffixes: str) -> str:
    """The first column whose name has one of these endings, or an empty string."""
    for column in columns:
        if column.lower().replace(" ", "_").endswith(suffixes):
            return column
    return ""


def _rows(roles: NodeColumns, denial: Denial, record: Record) -> Iterator[GraphRow]:
    """The node, and then an edge for each item of its columns that list other entities."""
    # 1. Tell the cells that have a role from the others. A list of categories is not one kind.
    if len(_list_in(record.fields.get(roles.kind)) or []) > 1:
        roles = roles._replace(kind="")
    identity = cell_line(record, roles.identity)
    name = cell_line(record, roles.name)
    kind = cell_line(record, roles.kind)
    aliases = split_aliases(record.fields.get(roles.aliases))
    cells = {}
    for column, value in record.fields.items():
        text = as_text(value)
        if text and column not in roles and column not in denial.flags:
            cells[column] = text
    cells.pop(_PANDAS_INDEX, None)

    # 2. Leave out a row that cannot be trusted.
    if not name:
        yield ["left out", "row with no name"]
        return
    if any(is_unnamed(column) for column in cells):  # All its cells are out of place.
        yield ["left out", "row that spills past its header"]
        return
    if denial.applies_to(record):
        yield ["left out", "negated row"]
        return

    # 3. Make each of the other cells into a fact, or into edges.
    chinese = is_chinese(name)
    facts = []
    edges = []
    if "resource" in cells and "resource_id" in cells:  # This is a reference, such as ICD9 250.
        facts.append([cells.pop("resource"), cells.pop("resource_id")])
    for column, text in cells.items():
        items = _list_in(record.fields[column])
        if key_of(column) == _PARENTS:  # The name of a term may hold commas.
            items = filled_parts(r"[|\n]", text)
        relation = _relation(column, chinese)
        if relation:
            for item in _split(text) if items is None else items:
                edges.append(_listed(identity or name, relation, item, record))
        elif items is None:
            facts.append(_fact(column, text, chinese))
        elif items:
            facts.append(_fact(column, "; ".join(items), chinese))

    # 4. Under `疾病, 药物, 备注`, a row that ends in 禁用 does not list a drug for the disease.
    if edges and any(map(is_prohibition, [kind, *(text for _, text in facts)])):
        yield ["left out", "link that another cell of its row forbids"]
        return
    yield ["node", identity, name, kind, aliases, facts, record.place]
    yield from edges


def _relation(column: str, chinese: bool) -> str:
    """The relation to the entities that this column lists, or an empty string if it lists none."""
    key = key_of(column)
    if key in _CHINESE_LISTS:
        return key
    relation = _LISTS.get(key.removesuffix("s"))
    if relation is None:
        return ""
    return relation.chinese if chinese else relation.english


def _fact(column: str, text: str, chinese: bool) -> list[str]:
    key = key_of(column)
    if key in _DESCRIPTION:  # The Disease Ontology writes results_in and has_symptom.
        return ["", re.sub("(?<=[a-z])_(?=[a-z])", " ", text)]
    label = _FACTS.get(key, column) if chinese else column
    return [well_formed(label), text]


def _list_in(value: object) -> list[str] | None:
    """The items of a cell that the file itself divides into items, or else None."""
    if isinstance(value, list):
        return filled_parts("\n", as_text(value))
    if isinstance(value, str) and _WRITTEN_LIST.fullmatch(value):
        items = [as_text(quoted[1:-1]) for quoted in re.findall(_QUOTED, value)]
        return [item for item in items if item]
    return None


def _split(cell: str) -> list[str]:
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
