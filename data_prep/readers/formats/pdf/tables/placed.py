"""A finished table, and where on its page it lies."""

from dataclasses import dataclass, field
from itertools import product
from statistics import median

from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.tables.cell_text import cell_text, label_indents
from data_prep.readers.formats.pdf.tables.cells import Stack
from data_prep.readers.formats.pdf.tables.columns import Columns
from data_prep.readers.layout.blocks import Cell, TextRun


@dataclass(eq=False)
class PlacedTable:
    cells: list[Cell]
    box: Box
    size: float
    edges: list[float]  # of its columns
    middles: list[float]  # of the text of each cell
    from_ocr: bool
    is_doubtful: bool
    caption: list[TextRun] = field(default_factory=list)


def placed_table(
    stacks: list[Stack], columns: Columns, box: Box, header_rows: int, is_doubtful: bool
) -> PlacedTable:
    stacks, had_overlaps = _without_overlaps(stacks)
    indents = label_indents([stack for stack in stacks if stack.top_row >= max(header_rows, 1)])
    cells = [
        Cell(
            stack.top_row,
            stack.first,
            cell_text(stack, columns),
            rows=stack.bottom_row - stack.top_row + 1,
            columns=stack.last - stack.first + 1,
            is_header=stack.top_row < header_rows,
            indent=indents.get(stack, 0),
        )
        for stack in stacks
    ]
    lines = [line for stack in stacks for line in stack.lines]
    return PlacedTable(
        cells,
        box,
        size=median(line.size for line in lines),
        edges=columns.edges,
        middles=[stack.lines[0].box.x for stack in stacks],
        from_ocr=any(line.from_ocr for line in lines),
        is_doubtful=is_doubtful or had_overlaps,
    )


def _without_overlaps(stacks: list[Stack]) -> tuple[list[Stack], bool]:
    """The cells in order, and whether any had claimed a place of another's."""
    corners: dict[tuple[int, int], Stack] = {}
    for stack in sorted(stacks, key=lambda stack: (stack.top_row, stack.first)):
        first = corners.setdefault((stack.top_row, stack.first), stack)
        if first is not stack:
            first.lines += stack.lines
    had_overlaps = len(corners) < len(stacks)
    taken = set(corners)
    for corner, stack in corners.items():
        rows = range(stack.top_row, stack.bottom_row + 1)
        covered = set(product(rows, range(stack.first, stack.last + 1))) - {corner}
        if taken.isdisjoint(covered):
            taken |= covered
        else:
            stack.bottom_row, stack.last = corner
            had_overlaps = True
    return list(corners.values()), had_overlaps
