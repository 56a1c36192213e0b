"""Place the cells of a Word table on its grid."""

from collections.abc import Iterator
from dataclasses import replace

from lxml.etree import _Element as Element

from data_prep.readers.formats.word.styles import W, is_on, properties_of, whole_number
from data_prep.readers.layout.blocks import Cell
from data_prep.readers.tables.grid import MAX_MERGED_COLUMNS

_WRAPPERS = {f"{W}{name}" for name in ("sdt", "sdtContent", "customXml", "ins")}


def placed_cells(table: Element) -> list[tuple[Cell, Element]]:
    """Each cell, still without its text, and the element that holds the text."""
    placed: list[tuple[Cell, Element]] = []
    open_merges: dict[int, int] = {}  # For a column, this is the merged cell's index in `placed`.
    for number, row in enumerate(_unwrapped(table, "tr")):
        row_properties = properties_of(row.find(f"{W}trPr"))
        column = _span(row_properties.get("gridBefore.val"), least=0)
        is_header = is_on(row_properties, "tblHeader")
        merges = {}
        for element in _unwrapped(row, "tc"):
            properties = properties_of(element.find(f"{W}tcPr"))
            columns = _span(properties.get("gridSpan.val"), least=1)
            # The later cells of a merge are stored too, and Word shows nothing of them.
            if properties.get("vMerge.val", "restart") != "restart" and column in open_merges:
                index = open_merges[column]
                cell, first = placed[index]
                placed[index] = replace(cell, rows=cell.rows + 1), first
                merges[column] = index
            elif properties.get("hMerge.val", "restart") != "restart" and column and placed:
                cell, first = placed[-1]
                placed[-1] = replace(cell, columns=cell.columns + columns), first
            else:
                if "vMerge.val" in properties:
                    merges[column] = len(placed)
                placed.append((Cell(number, column, (), 1, columns, is_header), element))
            column += columns
        open_merges = merges
    return placed


def _span(stored: str | None, least: int) -> int:
    return max(least, min(whole_number(stored), MAX_MERGED_COLUMNS))


def _unwrapped(parent: Element, name: str) -> Iterator[Element]:
    """The children of this name, also those that a form's control encloses."""
    for child in parent:
        if child.tag == f"{W}{name}":
            yield child
        elif child.tag in _WRAPPERS:
            yield from _unwrapped(child, name)
