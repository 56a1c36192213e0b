"""Find the tables that stand next to each other on one sheet."""

from collections.abc import Sequence

from data_prep.readers.tables import cues
from data_prep.readers.tables.grid import GridRow

_MAX_TABLES = 20


def separate_tables(rows: Sequence[GridRow]) -> list[list[GridRow]]:
    """Cut at the empty columns that part two tables, and not at those that only space one out."""
    used: set[int] = set()
    for row in rows:
        if not row.is_lone():
            used.update(column for column, cell in enumerate(row.cells) if cell)
    if not used:
        return [list(rows)]
    width = max(len(row.cells) for row in rows)
    after_gaps = sorted(column for column in used if column - 1 not in used)

    tables = []
    start = after_gaps[0] if all(row.filled()[0] >= after_gaps[0] for row in rows) else 0
    for column in after_gaps[1:_MAX_TABLES]:
        left = _part(rows, start, column)
        if _are_two_tables(left, _part(rows, column, width)):
            tables.append(left)
            start = column
    return [*tables, _part(rows, start, width) if start else list(rows)]


def _part(rows: Sequence[GridRow], start: int, end: int) -> list[GridRow]:
    parts = [row.between(start, end) for row in rows]
    return [part for part in parts if any(part.cells)]


def _are_two_tables(left: Sequence[GridRow], right: Sequence[GridRow]) -> bool:
    left_rows = [row for row in left if not row.is_lone()]
    right_rows = [row for row in right if not row.is_lone()]
    if len(left_rows) < 2 or len(right_rows) < 2:
        return False
    left_names = left_rows[0].texts()
    right_names = right_rows[0].texts()
    if any(map(cues.is_value, right_names)):
        is_data_row = any(map(cues.is_value, left_names))
        return not is_data_row and not cues.is_value(right_names[0]) and len(right_names) == 2
    # Columns that only continue the table on their left have no labels of their own.
    is_lower = right_rows[0].number > left_rows[1].number
    has_own_subject = cues.is_subject_label(left_names[0]) and cues.is_subject_label(right_names[0])
    starts_alike = left_names[0] == right_names[0]
    has_values = any(map(cues.is_value, right_rows[-1].cells))
    return has_values and (is_lower or has_own_subject or starts_alike)
