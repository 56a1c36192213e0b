"""Find the rows under a table's header."""

from data_prep.readers.formats.pdf.tables.cells import (
    Stack,
    is_list_columns,
    spacing_of,
    stacks_of,
)
from data_prep.readers.formats.pdf.tables.columns import Columns, Piece
from data_prep.readers.formats.pdf.tables.drawing_order import drawing_order
from data_prep.readers.formats.pdf.tables.labels import spread_labels
from data_prep.readers.formats.pdf.tables.merges import merge_across_missing_rules
from data_prep.readers.formats.pdf.tables.rows import (
    number_rows,
    one_row,
)
from data_prep.readers.formats.pdf.tables.rules import Ruling

Band = list[list[Piece]]  # the lines between two rules


def body_stacks(
    bands: list[Band],
    edges: list[float],
    columns: Columns,
    ruling: Ruling,
    size: float,
    header_bands: int,
) -> tuple[list[Stack], bool]:
    """The cells, and whether their rows are beyond doubt."""
    lines = [line for band in bands for line in band]
    spacing = spacing_of(lines, size)
    rules_part_rows = len(bands) - header_bands > 1
    order = drawing_order(lines)
    rows_by_band: list[list[Stack]] = []
    split: dict[int, int] = {}  # the number of rows in each band that holds several
    for number, band in enumerate(bands):
        stacks = one_row(band)
        if len(band) > 1 and number >= header_bands and not is_list_columns(band):
            parted = stacks_of(band, columns, spacing, order)
            number_rows(parted)
            if not rules_part_rows or _are_rows(parted, band, is_walled=bool(columns.walls)):
                stacks = parted
                split[number] = max(stack.bottom_row for stack in parted) + 1
        rows_by_band.append(stacks)

    whole = [[] if number in split else stacks for number, stacks in enumerate(rows_by_band)]
    starts = [0]
    for number in range(len(bands)):
        starts.append(starts[-1] + split.get(number, 1))
    body = merge_across_missing_rules(whole, edges, columns, ruling, order)
    for stack in body:
        stack.top_row = starts[stack.top_row]
        stack.bottom_row = starts[stack.bottom_row + 1] - 1
    for number in split:
        for stack in rows_by_band[number]:
            stack.top_row += starts[number]
            stack.bottom_row += starts[number]
            body.append(stack)
    label_columns = {stack.first for stack in body if stack.is_between_rows}
    if split or not columns.walls:
        label_columns.add(0)
    return body, spread_labels(body, label_columns)


def _are_rows(stacks: list[Stack], band: Band, is_walled: bool) -> bool:
    """Whether the lines between two rules are rows of their own, and not one row that wraps."""
    rows: dict[int, list[Stack]] = {}
    for stack in stacks:
        if stack.top_row == stack.bottom_row:
            rows.setdefault(stack.top_row, []).append(stack)
    clear = [
        row
        for row in rows.values()
        if any(stack.has_value and stack.first > 0 for stack in row)
        and any(not stack.has_value or stack.first <= 1 for stack in row[:-1])
    ]
    if is_walled:
        return len(clear) > 1 and len(clear) >= 0.7 * len(band)
    is_long_list = len(band) > 5 and sum(len(row) > 1 for row in rows.values()) > 0.8 * len(band)
    return (len(clear) > 1 and len(clear) >= 0.5 * len(rows)) or is_long_list
