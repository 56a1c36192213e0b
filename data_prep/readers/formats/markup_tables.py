"""Place the cells of an HTML table on a grid, as a browser does."""

from collections.abc import Iterator

from lxml.etree import _Element as Element

from data_prep.readers.formats.tags import children, integer, tag
from data_prep.readers.layout.blocks import Cell
from data_prep.readers.tables.grid import MAX_MERGED_COLUMNS

_MAX_COLUMNS = 5000


def is_layout_table(table: Element) -> bool:
    """Whether it only arranges a page, so that its cells hold the sections and the real tables."""
    if table.get("role") == "presentation":
        return True
    rows = [children(row, "td", "th") for group in _row_groups(table) for row in group]
    cells = [cell for row in rows for cell in row]
    if any(tag(cell) == "th" for cell in cells):
        return False
    inner = {tag(element) for cell in cells for element in cell.iter()}
    is_one_line = len(rows) == 1 or all(len(row) <= 1 for row in rows)
    return (
        not cells or bool(inner & {"h1", "h2"}) or (is_one_line and bool(inner & {"table", "h3"}))
    )


def placed_cells(table: Element) -> Iterator[tuple[Cell, Element]]:
    """Each cell, still without its text, and the element that holds the text."""
    number = 0
    for group in _row_groups(table):
        group_end = number + len(group)
        free_from: dict[int, int] = {}  # for each column, the first row that no cell above covers
        for row in group:
            column = 0
            for element in children(row, "td", "th"):
                while free_from.get(column, 0) > number:
                    column += 1
                # A span of no rows reaches to the end of its group, and no span reaches further.
                rows = min(integer(element, "rowspan", 1) or group_end, group_end - number)
                columns = min(integer(element, "colspan", 1) or 1, MAX_MERGED_COLUMNS)
                if rows > 1:
                    covered = range(column, min(column + columns, _MAX_COLUMNS))
                    free_from.update(dict.fromkeys(covered, number + rows))
                is_header = tag(element) == "th" or _is_in_head(row)
                yield Cell(number, column, (), rows, columns, is_header), element
                column += columns
            number += 1


def _row_groups(table: Element) -> list[list[Element]]:
    """The rows in the order that a browser shows them, with the head first and the foot last."""
    wrappers = children(table, "tbody", "form", "div")
    groups = [*children(table, "thead"), table, *wrappers, *children(table, "tfoot")]
    return [children(group, "tr") for group in groups]


def _is_in_head(row: Element) -> bool:
    group = row.getparent()
    return group is not None and tag(group) == "thead"
