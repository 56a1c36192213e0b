"""Tell where another table starts under the first, so that no row gets the wrong header."""

from typing import Literal

from data_prep.readers.tables import cues
from data_prep.readers.tables.body import Body
from data_prep.readers.tables.grid import GridRow

Verdict = Literal["header", "perhaps", "data"]


def judge_row(row: GridRow, below: GridRow | None, body: Body, is_set_apart: bool) -> Verdict:
    """`is_set_apart` says that a title or an unusual gap stands above the row."""
    # 1. The row repeats the header, or opens as it does.
    if body.header and row.cells == body.header[0].cells:
        return "header"
    if body.is_data_set:
        is_reordered = row.cells[0] in body.names and sorted(row.cells) == sorted(body.names)
        return "header" if is_reordered else "data"
    if below is None or row.from_above:
        return "data"
    corner = row.cell(0)
    if corner and _is_name_of_first_column(corner, body) and below.cell(0) != corner:
        return "header"

    # 2. It is set apart, and most of its cells lie in columns that the header does not name.
    if is_set_apart and any(map(cues.is_value, row.cells)):
        named = [column for column in row.filled() if any(body.names[column : column + 1])]
        if len(named) < len(row.filled()) / 2:
            return "perhaps"

    # 3. It has words where the rows round it have amounts, and it looks like a header.
    stands_out = row.is_marked() or (row.is_bold() and not below.is_bold())
    looks_different = stands_out or is_set_apart or not corner or cues.is_label(corner)
    is_wordy = bool(body.value_columns) and not any(map(str.isdigit, "".join(row.cells[1:2])))
    if not looks_different and not is_wordy:
        return "data"
    texts = row.texts()
    if any(map(cues.is_dose, texts)) or any(map(cues.is_sentence, texts)):
        return "data"
    if row.is_marked() and not below.is_marked():
        return "header"
    others = [row.cells[column] for column in row.filled() if column]
    if cues.are_units(others) or any(map(cues.is_value, texts)):
        return "data"
    over_values = [
        row.cells[column] for column in row.filled() if cues.is_value(below.cell(column))
    ]
    names = [text for text in over_values or others if not cues.stands_for_a_value(text)]
    labels = sum(cues.is_label(text) or cues.names_population(text) for text in names)
    opens_as_header = not corner or cues.is_label(corner)
    if not over_values:
        is_all_labels = opens_as_header and labels == len(others) and bool(body.value_columns)
        return "header" if is_all_labels and looks_different else "data"
    if not names:
        return "data"
    has_moved = len(row.cells) > len(body.names) and is_set_apart
    if stands_out or has_moved or (opens_as_header and (labels or is_set_apart)):
        return "header"
    if labels == len(names) and is_set_apart:
        return "header"
    return "perhaps" if is_set_apart or labels == len(names) else "data"


def _is_name_of_first_column(cell: str, body: Body) -> bool:
    # Without amounts, a table that has no header of its own would meet its first word again.
    is_name = any(cell.casefold() == row.cell(0).casefold() for row in body.header)
    return is_name and (bool(body.value_columns) or cues.is_label(cell))
