"""Tell from a table's header which columns hold the head, the relation and the tail."""

from collections.abc import Sequence
from itertools import product

from data_prep.readers.fields import ID, find_name, key_of
from data_prep.readers.graphs.edges import EdgeColumns, EndColumns, edge_layout
from data_prep.readers.graphs.negation import edge_denial
from data_prep.readers.graphs.nodes import describes_a_node, name_column
from data_prep.readers.graphs.rows import Layout, UnclearColumns
from data_prep.readers.tables.names import is_unnamed

# `source` often names where an edge was found, so the names that mean nothing else come first.
_ENDS = (
    *(("head", "tail"), ("subject", "object"), ("subj", "obj"), ("entity1", "entity2")),
    *(("node1", "node2"), ("e1", "e2"), ("头实体", "尾实体"), ("主体", "客体"), ("实体1", "实体2")),
    *(("主语", "宾语"), ("头节点", "尾节点"), ("起点", "终点"), ("源实体", "目标实体")),
    *(("x", "y"), ("source", "target"), ("src", "dst"), ("from", "to"), ("start", "end")),
    *(("h", "t"), ("s", "o")),
)
_HEADS = tuple(head for head, _ in _ENDS)
_TAILS = tuple(tail for _, tail in _ENDS)
_RELATION = (
    *("displayrelation", "predicate", "relation", "relationship", "metaedge", "rel", "edgetype"),
    *("relationname", "relationtype", "relationshiptype", "reltype"),
    *("关系", "关系名称", "关系类型", "谓语", "谓词"),
)
# These name the relation only where the header names both ends too.
_VAGUE_RELATION = ("r", "p", "type", "interaction", "edge", "label", "类型")
_POSITIONS = ("x", "start")  # A gene has a name, a type, a start and an end, and is no edge.
_NAME_ENDINGS = ("name", "名称")
_KIND_ENDINGS = ("type", "kind", "category", "semtype", "类型", "类别")
_ID_ENDINGS = ("id", "cui")
_PROVENANCE = (
    *("source", "reference", "evidence", "score", "weight", "confidence", "note", "notes", "url"),
    *("来源", "出处", "证据", "权重", "置信度", "备注"),
)
# PrimeKG states each edge in both directions, which would give a rash the side effect of a drug.
_PRIMEKG_HEAD_KINDS = ("drug", "exposure", "disease", "gene/protein")
_PRIMEKG_BOOKKEEPING = ("relation", "xid", "yid", "xsource", "ysource")
RENAME_THEM = "Name its columns head, relation and tail"


def find_edge_layout(columns: tuple[str, ...]) -> Layout | None:
    """The layout of a table of edges, or None if the header is not that of one."""
    roles = _named_roles(columns) or _roles_beside_relation(columns)
    if roles is None:
        return None
    if key_of(roles.relation) == "displayrelation":
        roles = roles._replace(head_kinds=_PRIMEKG_HEAD_KINDS)
        columns = tuple(name for name in columns if key_of(name) not in _PRIMEKG_BOOKKEEPING)
    layout = edge_layout(roles, columns)
    unread = tuple(name for name in layout.unread if key_of(name) not in ID)
    return layout._replace(unread=unread)


def _named_roles(columns: tuple[str, ...]) -> EdgeColumns | None:
    """The roles in a header that names both ends, such as `subject` and `object`."""
    ends = _named_ends(columns)
    if ends is None:
        return None
    head, tail = ends
    names_a_node = bool(name_column([name for name in columns if name not in (*head, *tail)]))
    relation = find_name(columns, _RELATION)
    if relation is None and not (names_a_node and key_of(head.reference) in _POSITIONS):
        relation = find_name(columns, _VAGUE_RELATION)
    if relation:
        return EdgeColumns(head, relation, tail)
    if names_a_node:  # A drug may have a source and a target.
        return None
    if len(columns) == 3 and (columns[0], columns[2]) == (head.reference, tail.reference):
        return EdgeColumns(head, columns[1], tail)
    raise UnclearColumns(f"it names both ends of its edges, but no relation. {RENAME_THEM}")


def _named_ends(columns: tuple[str, ...]) -> tuple[EndColumns, EndColumns] | None:
    heads = {word: _end_columns(columns, word) for word in _HEADS}
    tails = {word: _end_columns(columns, word) for word in _TAILS}
    for head_word, tail_word in (*_ENDS, *product(_HEADS, _TAILS)):
        head = heads[head_word]
        tail = tails[tail_word]
        if head and tail:
            return head, tail
    return None


def _end_columns(columns: tuple[str, ...], word: str) -> EndColumns | None:
    """The columns whose names are this word with an ending, such as `x_name` and `x_type`."""

    def column(endings: Sequence[str]) -> str:
        return find_name(columns, [word + ending for ending in endings]) or ""

    name = column(_NAME_ENDINGS)
    reference = column(("", "entity", "node", "index"))
    if not reference and not name:  # Beside a name, an id may be unique only within its kind.
        reference = column(_ID_ENDINGS)
    if not reference and not name:
        return None
    return EndColumns(reference, name, column(_KIND_ENDINGS))


def _roles_beside_relation(columns: tuple[str, ...]) -> EdgeColumns | None:
    """The roles in a header such as `疾病, 药物, 关系`, which names its ends by what they are."""
    relation = find_name(columns, _RELATION)
    if relation is None:
        return None

    # 1. Set aside the columns that cannot be an end.
    others = [name for name in columns if name != relation]
    ends = others
    if len(others) > 2:
        denial = edge_denial(others)
        ends = [name for name in others if name not in (*denial.flags, *denial.verdicts)]
        ends = [name for name in ends if key_of(name) not in (*ID, *_PROVENANCE)]
        ends = [name for name in ends if not is_unnamed(name)]
    ends = [name for name in ends if not describes_a_node(name)]

    # 2. Exactly two must be left.
    if len(ends) < 2 and name_column(columns):
        return None
    if len(ends) != 2:
        raise UnclearColumns(
            f"{relation} is its relation, but which two of {', '.join(others[:8])} are the head "
            f"and the tail is unclear. {RENAME_THEM}"
        )

    # 3. The head comes first, unless a name says otherwise.
    head, tail = ends
    if key_of(head) in _TAILS or key_of(tail) in _HEADS:
        head, tail = tail, head
    return EdgeColumns(EndColumns(head), relation, EndColumns(tail))
