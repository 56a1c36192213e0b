"""What the order of drawing says about a table. Most programs draw one cell after another."""

from dataclasses import dataclass
from itertools import pairwise

from data_prep.readers.formats.pdf.tables.columns import Piece
from data_prep.readers.formats.pdf.text.spans import Span


@dataclass(frozen=True)
class DrawingOrder:
    following: set[Span]  # Each was drawn right after the line above it in its column.
    is_cell_by_cell: bool  # The drawing goes back up to start a cell, and so not line by line.

    def starts_cell(self, line: Span) -> bool:
        """Whether the order shows that the line is no part of the cell above it."""
        return self.is_cell_by_cell and line not in self.following


def drawing_order(lines: list[list[Piece]]) -> DrawingOrder:
    pieces = sorted((piece for line in lines for piece in line), key=lambda each: each.span.order)
    following = {after.span for before, after in pairwise(pieces) if _is_next_line(before, after)}
    moves_left = sum(after.first < before.first for before, after in pairwise(pieces))
    if not moves_left or any(piece.span.from_ocr for piece in pieces):
        # It is drawn column by column, or it has one row, or nothing is known of its order.
        return DrawingOrder(set(), is_cell_by_cell=False)
    climbs = any(
        after.first > before.first
        and after.span.baseline < before.span.baseline - 0.3 * before.span.size
        for before, after in pairwise(pieces)
    )
    return DrawingOrder(following, is_cell_by_cell=climbs)


def _is_next_line(before: Piece, after: Piece) -> bool:
    pitch = (after.span.baseline - before.span.baseline) / after.span.size
    return before.first == after.first and 0.7 < pitch < 2.4
