"""Place the cells of a Word table on its grid."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise

from lxml.etree import _Element as Element

from data_prep.readers.formats.word.runs import COLUMN_GAP
from data_prep.readers.formats.word.styles import W, is_on, properties_of, whole_number
from data_prep.readers.layout.blocks import Block, Cell, Paragraph, Table, Text
from data_prep.readers.layout.inline import render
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


def with_tabbed_tables(blocks: list[Block]) -> list[Block]:
    """Lines that tabs cut into the same number of columns are a table, if the first is full."""
    result: list[Block] = []
    for gaps, group in groupby(blocks, key=_gap_count):
        lines = list(group)
        rows = [_between_gaps(line.text) for line in lines if isinstance(line, Paragraph) and gaps]
        if len(rows) < 2 or not all(map(render, rows[0][1:])):
            result += lines
            continue
        cells = []
        for row, texts in enumerate(rows):
            cells += [Cell(row, column, text) for column, text in enumerate(texts)]
        result.append(Table(cells))
    return result


def _gap_count(block: Block) -> int:
    return block.text.count(COLUMN_GAP) if isinstance(block, Paragraph) else 0


def _between_gaps(text: Text) -> list[Text]:
    gaps = [index for index, piece in enumerate(text) if piece == COLUMN_GAP]
    return [text[start + 1 : end] for start, end in pairwise([-1, *gaps, len(text)])]


def _span(stored: str | None, least: int) -> int:
    return max(least, min(whole_number(stored), MAX_MERGED_COLUMNS))


def _unwrapped(parent: Element, name: str) -> Iterator[Element]:
    """The children of this name, also those that a form's control encloses."""
    for child in parent:
        if child.tag == f"{W}{name}":
            yield child
        elif child.tag in _WRAPPERS:
            yield from _unwrapped(child, name)
