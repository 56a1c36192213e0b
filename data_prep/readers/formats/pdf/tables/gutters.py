"""Find the white between the columns of a table."""

from bisect import bisect_left
from itertools import accumulate, pairwise

from data_prep.readers.formats.pdf.text.spans import Line

MAX_COLUMNS = 100


def find_gutters(lines: list[Line], asked: list[Line]) -> list[float]:
    """`asked` are the table's `lines` without those that may hold group headings."""
    rows = [line for line in asked if len(line) > 1]
    white = _without_false_columns(_gutters(rows + _lone_cells(asked)), rows, lines)
    white = _gutter_after_labels(lines, rows) + white
    for position in range(min(2, len(rows))):  # The first line may hold only group headings.
        white += _crossed_gutters(rows[position], rows[position + 1 :], white)
    return white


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


def _lone_cells(lines: list[Line]) -> list[Line]:
    """Lines of one span that lie half a line above a row, as those of a centred cell do."""
    return [
        line
        for line, below in pairwise(lines)
        if len(line) == 1 and len(below) > 1 and line[0].box.bottom > below[0].box.top
    ]


def _crossed_gutters(headings: Line, body: list[Line], known: list[float]) -> list[float]:
    """Merged cells may cross a gutter. It still shows between two headings and two values."""
    if len(headings) > MAX_COLUMNS:
        return []
    gutters = []
    for heading, next_heading in pairwise(headings):
        if any(heading.box.x < x < next_heading.box.x for x in known):
            continue
        for value, next_value in (pair for row in body for pair in pairwise(row)):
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


def _without_false_columns(
    gutters: list[float], rows: list[Line], lines: list[Line]
) -> list[float]:
    """A heading may stand left of its right-aligned numbers, and a label may be indented."""
    if len(gutters) > MAX_COLUMNS:
        return gutters
    users: list[set[int]] = [set() for _ in range(len(gutters) + 1)]
    for number, row in enumerate(rows):
        for span in row:
            users[bisect_left(gutters, span.box.x)].add(number)
    heights = _heights_with_text(gutters, lines)
    kept = list(gutters)
    widths = {x: _width_of_gutter(x, rows) for x in gutters}

    def is_false(position: int) -> bool:
        left, right = users[position : position + 2]
        is_stray = 0 not in right and 4 * len(right) < len(rows)  # a word of a justified cell
        is_narrow = widths[kept[position]] < 0.6 * rows[0][0].size
        is_heading_apart = {0} in (left, right) or widths[kept[position]] < 2 * rows[0][0].size
        # Cells that are centred in their row may stand side by side, and yet share no line.
        never_meet = left.isdisjoint(right) and heights[position].isdisjoint(heights[position + 1])
        return (never_meet and is_heading_apart) or (is_stray and is_narrow)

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
        heights[nearest] |= heights.pop(nearest + 1)


def _heights_with_text(gutters: list[float], lines: list[Line]) -> list[set[int]]:
    """For each column, the heights at which it has text, in quarters of the size of the text."""
    step = lines[0][0].size / 4
    heights: list[set[int]] = [set() for _ in range(len(gutters) + 1)]
    for span in (span for line in lines for span in line):
        column = bisect_left(gutters, span.box.left)
        if column == bisect_left(gutters, span.box.right):
            baseline = round(span.baseline / step)
            heights[column].update(range(baseline - 3, baseline + 1))
    return heights


def _width_of_gutter(x: float, rows: list[Line]) -> float:
    return 2 * min(
        min(abs(span.box.left - x), abs(span.box.right - x)) for row in rows for span in row
    )
