"""The order of the shapes on a slide, which stores them as they were drawn."""

from collections import Counter
from typing import Any

_NEAR = 90_000  # In English Metric Units, this is a quarter of a centimetre.
_LEAST_ROWS = 3
_MAX_CELL_CHARACTERS = 80

Placed = tuple[int, int, Any]  # a row, a column and the shape


def aligned_boxes(shapes: list[Any]) -> list[Placed]:
    """The short text boxes that are set out as a table, if there are such."""
    boxes = [shape for shape in shapes if shape.has_text_frame and not shape.is_placeholder]
    boxes = [box for box in boxes if 0 < len(box.text_frame.text) <= _MAX_CELL_CHARACTERS]
    row_of = _lines([box.top or 0 for box in boxes])
    column_of = _lines([box.left or 0 for box in boxes])
    placed = [(row_of[box.top or 0], column_of[box.left or 0], box) for box in boxes]
    row_sizes = Counter(row for row, _, _ in placed)
    full_rows = [row for row, size in row_sizes.items() if size > 1]
    if len(full_rows) < _LEAST_ROWS:
        return []
    placed = [each for each in placed if min(full_rows) <= each[0] <= max(full_rows)]
    columns = sorted({column for _, column, _ in placed})
    places = {(row, column) for row, column, _ in placed}
    is_grid = len(columns) == max(row_sizes.values()) and len(places) == len(placed)
    return [(row, columns.index(column), box) for row, column, box in placed] if is_grid else []


def _lines(positions: list[int]) -> dict[int, int]:
    """For each position, the number of the line that it lies on or near."""
    line_of = {}
    line = 0
    start = min(positions, default=0)
    for position in sorted(positions):
        if position - start > _NEAR:
            line += 1
            start = position
        line_of[position] = line
    return line_of


def in_reading_order(shapes: list[Any]) -> list[Any]:
    """Down the slide, and column by column where nothing reaches across, as in a comparison."""
    by_left = sorted(shapes, key=lambda shape: shape.left or 0)
    right_edge = None
    for index, shape in enumerate(by_left):
        left = shape.left or 0
        if right_edge is not None and left >= right_edge:
            return _downwards(by_left[:index]) + in_reading_order(by_left[index:])
        right_edge = max(right_edge or 0, left + (shape.width or 0))
    return _downwards(shapes)


def _downwards(shapes: list[Any]) -> list[Any]:
    return sorted(shapes, key=lambda shape: (shape.top or 0, shape.left or 0))
