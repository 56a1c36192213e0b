"""Let a cell reach up and down to a rule, where the rule of a row stops short of its column."""

from bisect import bisect_right
from collections import defaultdict

from data_prep.readers.formats.pdf.tables.cells import Stack
from data_prep.readers.formats.pdf.tables.columns import Columns
from data_prep.readers.formats.pdf.tables.drawing_order import DrawingOrder
from data_prep.readers.formats.pdf.tables.rules import Ruling

_Room = tuple[int, int, int]  # a first column, and the first and last band that no rule parts there


def merge_across_missing_rules(
    bands: list[list[Stack]],
    edges: list[float],
    columns: Columns,
    ruling: Ruling,
    order: DrawingOrder,
) -> list[Stack]:
    """Each band is one row, and `edges` are the heights between the bands.

    No cell reaches into a band that is given as empty.
    """
    closed = _closed_columns(bands, edges, columns, ruling)
    rooms: dict[_Room, list[Stack]] = defaultdict(list)
    for number, band in enumerate(bands):
        for stack in band:
            stack.top_row = number
            stack.bottom_row = number
            taken = range(stack.first, stack.last + 1)
            top = number
            while top > 0 and closed[top - 1].isdisjoint(taken):
                top -= 1
            bottom = number
            while bottom < len(edges) and closed[bottom].isdisjoint(taken):
                bottom += 1
            rooms[stack.first, top, bottom].append(stack)

    filled = {
        (stack.top_row, column)
        for band in bands
        for stack in band
        for column in range(stack.first, stack.last + 1)
    }
    merged = []
    for (first, top, bottom), stacks in rooms.items():
        own_rows = {stack.top_row for stack in stacks}
        cells = _without_wraps(stacks, order)
        other_rows = set(range(top, bottom + 1)) - own_rows
        taken = range(first, cells[0].last + 1)
        is_shared = any((row, column) in filled for row in other_rows for column in taken)
        if len(cells) == 1 and not is_shared:
            cells[0].top_row = top
            cells[0].bottom_row = bottom
        merged += cells
    return merged


def _closed_columns(
    bands: list[list[Stack]], edges: list[float], columns: Columns, ruling: Ruling
) -> list[set[int]]:
    """For each edge, the columns that a rule crosses there."""
    every = range(len(columns))
    closed = [set() if bands[n] and bands[n + 1] else set(every) for n in range(len(edges))]
    for rule in ruling.level:
        edge = bisect_right(edges, rule.top + 0.01) - 1
        if edge >= 0 and all(rule.top < stack.lines[0].box.y for stack in bands[edge + 1]):
            closed[edge].update(n for n in every if rule.left < columns.middle(n) < rule.right)
    return closed


def _without_wraps(stacks: list[Stack], order: DrawingOrder) -> list[Stack]:
    """The text of a merged cell may run on past the rule of the row beside it."""
    cells = stacks[:1]
    for stack in stacks[1:]:
        above = cells[-1]
        pitch = stack.lines[0].baseline - above.lines[-1].baseline
        is_wrapped = pitch < 1.7 * stack.lines[0].size and not (above.has_value and stack.has_value)
        if is_wrapped and above.last == stack.last and not order.starts_cell(stack.lines[0]):
            above.lines += stack.lines
            above.bottom_row = stack.bottom_row
        else:
            cells.append(stack)
    return cells
