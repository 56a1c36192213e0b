"""Find the columns of a table, from its upright rules or from the white between its cells."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate, pairwise

from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.tables.rules import SLACK, Ruling
from data_prep.readers.formats.pdf.text.spans import Line, Span, cut, joined

MAX_COLUMNS = 100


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
    walls = [rule for rule in ruling.upright if box.left + 8 < rule.left < box.right - 8]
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
    rows = [line for line in asked if len(line) > 1]
    white = _without_false_columns(_gutters(rows), rows)
    white = _gutter_after_labels(lines, rows) + white
    white += _crossed_gutters(rows, white)
    if ruled:
        white = [x for x in white if _is_unruled_edge(x, [box.left, *ruled, box.right], asked)]
    edges = [box.left, *sorted(ruled + white), box.right]
    return Columns(edges, _extents(edges, asked), walls)


def _gutters(rows: list[Line]) -> list[float]:
    """The middles of the valleys in how many rows have text at each position."""
    spans = [span for row in rows for span in row]
    steps = sorted(
        [(span.box.left, 1) for span in spans] + [(span.box.right, -1) for span in spans]
    )
    depths = list(accumulate(step for _, step in steps))
    gutters = []
    peak = 0
    lowest: tuple[int, float, float] | None = None  # depth, then minus the width, then the middle
    for ((x, _), (next_x, _)), depth in zip(pairwise(steps), depths, strict=False):
        if lowest and depth > lowest[0] and depth >= 3 * lowest[0]:
            gutters.append(lowest[2])
            peak = 0
            lowest = None
        peak = max(peak, depth)
        if 3 * depth <= peak and next_x - x > (1 if depth == 0 else 2):
            valley = (depth, x - next_x, (x + next_x) / 2)
            lowest = min(lowest, valley) if lowest else valley
    return gutters


def _crossed_gutters(rows: list[Line], known: list[float]) -> list[float]:
    """Merged cells may cross a gutter. It still shows between two headings and two values."""
    if not rows or len(rows[0]) > MAX_COLUMNS:
        return []
    gutters = []
    for heading, next_heading in pairwise(rows[0]):
        if any(heading.box.x < x < next_heading.box.x for x in known):
            continue
        for value, next_value in (pair for row in rows[1:] for pair in pairwise(row)):
            left = max(heading.box.right, value.box.right)
            right = min(next_heading.box.left, next_value.box.left)
            is_under = value.box.right > heading.box.left
            is_next_under = next_value.box.left < next_heading.box.right
            if right - left > 0.7 * value.size and is_under and is_next_under:
                gutters.append((left + right) / 2)
                break
    return gutters


def _gutter_after_labels(lines: list[Line], rows: list[Line]) -> list[float]:
    """Labels that are centred beside their rows may share no line with any other cell."""
    if not rows:
        return []
    start = min(row[0].box.left for row in rows)
    ends = [line[0].box.right for line in lines if line[0].box.right < start - line[0].size]
    return [(max(ends) + start) / 2] if ends else []


def _without_false_columns(gutters: list[float], rows: list[Line]) -> list[float]:
    """A heading may stand left of its right-aligned numbers, and a label may be indented."""
    if len(gutters) > MAX_COLUMNS:
        return gutters
    users: list[set[int]] = [set() for _ in range(len(gutters) + 1)]
    for number, row in enumerate(rows):
        for span in row:
            users[bisect_left(gutters, span.box.x)].add(number)
    kept = list(gutters)
    widths = {x: _width_of_gutter(x, rows) for x in gutters}

    def is_false(position: int) -> bool:
        left, right = users[position : position + 2]
        is_stray = 0 not in right and 4 * len(right) < len(rows)  # a word of a justified cell
        is_narrow = widths[kept[position]] < 0.6 * rows[0][0].size
        is_heading_apart = {0} in (left, right) or widths[kept[position]] < 2 * rows[0][0].size
        return (left.isdisjoint(right) and is_heading_apart) or (is_stray and is_narrow)

    while True:
        false = [n for n in range(len(kept)) if is_false(n)]
        if not false:
            return kept
        # A heading with numbers on only one side of it has no choice, and so is settled first.
        forced = [
            n
            for n in false
            if (users[n] == {0} and n - 1 not in false)
            or (users[n + 1] == {0} and n + 1 not in false)
        ]
        nearest = min(forced or false, key=lambda n: widths[kept[n]])
        del kept[nearest]
        users[nearest] |= users.pop(nearest + 1)


def _width_of_gutter(x: float, rows: list[Line]) -> float:
    return 2 * min(
        min(abs(span.box.left - x), abs(span.box.right - x)) for row in rows for span in row
    )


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
