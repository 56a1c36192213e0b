"""Tables of three columns with no known header, which by custom are head, relation and tail."""

import re
from collections.abc import Sequence

from data_prep.readers.graphs.edge_columns import RENAME_THEM
from data_prep.readers.graphs.negation import is_prohibition
from data_prep.readers.graphs.rows import UnclearColumns

_COMMON_RELATION = re.compile(
    r"(?:neg_|may[ _])?(?:treats?|causes|prevents?|inhibits|interacts(?:[ _]with)?|is[ _]?a)"
    r"|indication|side[ _]effect|has[ _]\w+|治疗|首选|导致|引起|临床表现|不良反应|并发症|属于"
)
_FEW_RELATIONS = 3


def require_relation_in_middle(rows: Sequence[Sequence[str]]) -> None:
    """Refuse a table whose first rows speak against the custom."""
    heads, middles, tails = (set(column) for column in zip(*rows, strict=True))
    if any(map(_is_common_relation, middles)):
        return
    if all(middle[:1].isdigit() for middle in middles):
        doubt = "its second column holds numbers"
    elif any(map(_is_common_relation, heads | tails)):
        doubt = "its relations seem to stand in the first or the last column"
    elif len(middles) > _FEW_RELATIONS and len(middles) >= 2 * len(tails):
        doubt = "its last column repeats itself as relations do"
    else:
        return
    raise UnclearColumns(f"it has no known header, and {doubt}. {RENAME_THEM}")


def _is_common_relation(cell: str) -> bool:
    return is_prohibition(cell) or _COMMON_RELATION.fullmatch(cell.casefold()) is not None
