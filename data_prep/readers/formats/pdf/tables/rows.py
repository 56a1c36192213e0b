"""Give the cells of a table their rows."""

from bisect import bisect_left, bisect_right
from itertools import pairwise

from data_prep.readers.formats.pdf.tables.cells import Stack
from data_prep.readers.formats.pdf.tables.columns import Piece

_Row = list[Stack]


def one_row(lines: list[list[Piece]]) -> list[Stack]:
    """The cells of lines that all belong to one row."""
    stacks: list[Stack] = []
    pieces = [piece for line in lines for piece in line]
    for piece in sorted(pieces, key=lambda piece: piece.first):
        if stacks and piece.first <= stacks[-1].last:
            stacks[-1].lines.append(piece.span)
            stacks[-1].last = max(stacks[-1].last, piece.last)
        else:
            stacks.append(Stack([piece.span], piece.first, piece.last))
    for stack in stacks:
        stack.lines.sort(key=lambda line: (round(line.baseline), line.box.left))
    return stacks


def number_rows(stacks: list[Stack]) -> None:
    """Number the rows from 0 by which cells are level."""
    # 1. Find the fewest level lines that pass through all the cells.
    heights: list[float] = []
    for stack in sorted(stacks, key=lambda stack: stack.bottom):
        margin = 0.25 * stack.lines[0].size
        if not heights or stack.top + margin > heights[-1]:
            heights.append(stack.bottom - margin)

    # 2. A label that is centred beside an even number of rows lies between two, and is no row.
    rows = _rows(stacks, heights)
    floating = {n for n in range(1, len(rows) - 1) if _is_floating(rows, heights, n)}
    between = {stack for n in floating for stack in _own(rows[n])}
    heights = [height for n, height in enumerate(heights) if n not in floating]
    _rows([stack for stack in stacks if stack not in between], heights)
    for stack in between:
        stack.bottom_row = bisect_left(heights, stack.middle)
        stack.top_row = stack.bottom_row - 1
        stack.is_between_rows = True


def _rows(stacks: list[Stack], heights: list[float]) -> list[_Row]:
    rows: list[_Row] = [[] for _ in heights]
    for stack in stacks:
        margin = 0.24 * stack.lines[0].size
        stack.top_row = min(bisect_left(heights, stack.top + margin), len(heights) - 1)
        stack.bottom_row = max(bisect_right(heights, stack.bottom - margin) - 1, stack.top_row)
        for row in rows[stack.top_row : stack.bottom_row + 1]:
            row.append(stack)
    return rows


def _own(row: _Row) -> _Row:
    return [stack for stack in row if stack.top_row == stack.bottom_row]


def _is_floating(rows: list[_Row], heights: list[float], number: int) -> bool:
    above, below = rows[number - 1], rows[number + 1]
    row = _own(rows[number])
    # A tall cell of the next row may reach up beside a label, but then only a label floats.
    is_reached = len(row) < len(rows[number])
    if not row or (is_reached and any(stack.first > 0 for stack in row)):
        return False
    taken = {stack.first for stack in row}
    if any(stack.first in taken for stack in above + below):
        return False
    if {stack.first for stack in above}.isdisjoint(stack.first for stack in below):
        return False
    # The rows on either side are as near to each other as if it were not there.
    white = min(stack.top for stack in below) - max(stack.bottom for stack in above)
    others = [
        min(stack.top for stack in lower) - max(stack.bottom for stack in upper)
        for upper, lower in pairwise(rows[max(0, number - 4) : number + 5])
    ]
    return white < max(others) + 0.6 * row[0].lines[0].size
