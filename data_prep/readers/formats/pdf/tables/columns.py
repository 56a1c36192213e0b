"""Find the columns of a table, from its upright rules or from the white between its cells."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import pairwise

from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.tables.gutters import find_gutters
from data_prep.readers.formats.pdf.tables.rules import SLACK, Ruling
from data_prep.readers.formats.pdf.text.spans import Line, Span, cut, joined


@dataclass(eq=False)
class Piece:
    """One line of one cell, which reaches from column `first` to column `last`."""

    span: Span
    first: int
    last: int


@dataclass(frozen=True)
class Columns:
    edges: list[float]  # one more than there are columns
    extents: list[tuple[float, float]]  # where the text of each column starts and ends
    walls: list[Box]

    def __len__(self) -> int:
        return len(self.extents)

    def at(self, x: float) -> int:
        return min(max(bisect_left(self.edges, x) - 1, 0), len(self) - 1)

    def middle(self, column: int) -> float:
        return sum(self.extents[column]) / 2

    def pieces(self, line: Line) -> list[Piece]:
        pieces: list[Piece] = []
        for span in (part for whole in line for part in self._parted(whole)):
            first, last = self.reach(span.box)
            if pieces and first <= pieces[-1].last:
                before = pieces.pop()
                pieces.append(
                    Piece(joined([before.span, span]), before.first, max(last, before.last))
                )
            else:
                pieces.append(Piece(span, first, last))
        if self.walls:
            self._fill_to_walls(pieces)
        return pieces

    def _parted(self, span: Span) -> list[Span]:
        """Two cells may come closer than a cell gap, though not as close as two words."""
        edges = []
        for before, word in pairwise(span.words):
            is_wide = word.left - before.right > 0.42 * span.size
            if is_wide and self.at(before.right - 1) != self.at(word.left + 1):
                edges.append((before.right + word.left) / 2)
        return cut(span, edges)

    def reach(self, box: Box) -> tuple[int, int]:
        """The first and last column that the box stands over."""
        inner = range(self.at(box.left + 1), self.at(box.right - 1) + 1)
        over = [
            column
            for column in inner
            if box.left < self.extents[column][1] and box.right > self.extents[column][0]
        ]
        if over:
            return over[0], over[-1]
        return self.at(box.x), self.at(box.x)

    def _fill_to_walls(self, pieces: list[Piece]) -> None:
        """A cell reaches to the next wall, unless it shares that room with another."""
        y = pieces[0].span.box.y
        walled = {self._edge_of(wall) for wall in self.walls if wall.top < y < wall.bottom}
        unruled = set(range(len(self))) - {self._edge_of(wall) for wall in self.walls}
        stops = sorted(walled | unruled | {0, len(self)})
        rooms = [bisect_right(stops, piece.first) for piece in pieces]
        for piece, room in zip(pieces, rooms, strict=True):
            if rooms.count(room) == 1:
                piece.first = stops[room - 1]
                piece.last = max(piece.last, stops[room] - 1)

    def _edge_of(self, wall: Box) -> int:
        return bisect_left(self.edges, wall.left - 2 * SLACK)


def find_columns(lines: list[Line], header_lines: int, ruling: Ruling, box: Box) -> Columns:
    walls = ruling.walls(box)
    walls = [
        wall for wall in walls if any(wall.top < line[0].box.y < wall.bottom for line in lines)
    ]
    ruled: list[float] = []
    for x in sorted(wall.left for wall in walls):
        if not ruled or x - ruled[-1] > 2 * SLACK:
            ruled.append(x)

    # Group headings lie across columns, so only the header's fullest line is asked.
    header = lines[:header_lines]
    if not header and len(lines) > 2 and len(lines[0]) < len(lines[1]):
        header = lines[:1]
        asked = lines[1:]
    else:
        asked = [max(reversed(header), key=len), *lines[header_lines:]] if header else lines
    white = find_gutters(lines, asked)
    if ruled:
        white = [x for x in white if _is_unruled_edge(x, [box.left, *ruled, box.right], asked)]
    edges = [box.left, *sorted(ruled + white), box.right]
    return Columns(edges, _extents(edges, asked), walls)


def _is_unruled_edge(x: float, ruled: list[float], lines: list[Line]) -> bool:
    """Some tables rule only between groups of columns. The lines must then show the gap clearly."""
    position = bisect_left(ruled, x)
    left, right = ruled[position - 1], ruled[position]
    rooms = [[span.box.x for span in line if left < span.box.x < right] for line in lines]
    parted = [middles[0] < x < middles[-1] for middles in rooms if middles]
    if sum(parted) < 3:
        return False
    is_headed = parted[0]
    return sum(parted) > (0.25 if is_headed else 0.7) * len(parted)


def _extents(edges: list[float], rows: list[Line]) -> list[tuple[float, float]]:
    inside: list[list[Box]] = [[] for _ in edges]
    for span in (span for row in rows for span in row):
        column = bisect_left(edges, span.box.left + 1)
        if column == bisect_left(edges, span.box.right - 1):
            inside[column - 1].append(span.box)
    return [
        (min(box.left for box in boxes), max(box.right for box in boxes)) if boxes else room
        for boxes, room in zip(inside, pairwise(edges), strict=False)
    ]
