"""Tell where another table starts under the first, so that no row gets the wrong header."""

from typing import Literal

from data_prep.readers.tables import cues
from data_prep.readers.tables.body import Body
from data_prep.readers.tables.grid import GridRow

_CLOSELY_READ_ROWS = 200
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
    has_same_names = body.header and row.cells[1:] == body.header[0].cells[1:]
    if has_same_names and body.value_columns and not any(map(cues.is_dose, row.cells)):
        return "header"  # It is such as `Children | Dose` under `Adults | Dose`.

    # 2. It is set apart, and most of its cells lie in columns that the header does not name.
    if is_set_apart and any(map(cues.is_value, row.cells)):
        named = [column for column in row.filled() if any(body.names[column : column + 1])]
        if len(named) < len(row.filled()) / 2:
            return "perhaps"

    # 3. Deep in a long table, only a row that looks different is worth a closer look.
    stands_out = row.is_marked() or (row.is_bold() and not below.is_bold())
    if not stands_out and not is_set_apart and body.row_count > _CLOSELY_READ_ROWS:
        return "data"
    texts = row.texts()
    if any(
        cues.is_dose(text) or cues.holds_a_dose(text) or cues.is_sentence(text) for text in texts
    ):
        return "data"
    if row.is_marked() and not below.is_marked():
        return "header"
    others = row.later_texts()
    if cues.are_units(others) or any(map(cues.is_value, texts)):
        return "data"
    return _judge_words(row, below, body, stands_out, is_set_apart)


def _judge_words(
    row: GridRow, below: GridRow, body: Body, stands_out: bool, is_set_apart: bool
) -> Verdict:
    """The row has no amount in it. It may name the columns, or say `not licensed` in each."""
    corner = row.cell(0)
    opens_as_header = not corner or cues.is_label(corner)
    over_values = [column for column in row.filled() if cues.is_value(below.cell(column))]
    if not over_values:
        others = row.later_texts()
        is_all_labels = opens_as_header and all(map(cues.may_name_a_column, others))
        looks_different = stands_out or is_set_apart or bool(corner)
        return "header" if is_all_labels and looks_different and body.value_columns else "data"

    # Words are no news in a column that has had words before.
    is_news = body.wordy_columns.isdisjoint(over_values) or is_set_apart or stands_out
    cells = [row.cells[column] for column in over_values]
    names = [cell for cell in cells if not cues.stands_for_a_value(cell)]
    if not names or not is_news:
        return "data"
    labels = sum(map(cues.may_name_a_column, names))
    has_moved = len(row.cells) > len(body.names) and is_set_apart
    if stands_out or has_moved or (opens_as_header and (labels or is_set_apart)):
        return "header"
    if is_set_apart:
        return "header" if labels == len(names) else "perhaps"
    is_same_subject = corner in (below.cell(0), body.last_label)
    return "perhaps" if labels == len(names) and not is_same_subject else "data"


def _is_name_of_first_column(cell: str, body: Body) -> bool:
    # Among rows of words, a first row that was no real header would meet its first word again.
    is_name = cell.casefold() in body.corners
    return is_name and (bool(body.value_columns) or cues.is_label(cell))
