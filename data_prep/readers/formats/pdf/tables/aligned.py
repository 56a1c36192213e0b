"""Find tables that only the alignment of their lines shows."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from data_prep.readers.formats.pdf.sheet import Box, around
from data_prep.readers.formats.pdf.tables.grid import read_grid
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.tables.rules import MOST_RULES, SLACK, Ruling
from data_prep.readers.formats.pdf.tables.wording import CAPTION
from data_prep.readers.formats.pdf.text.spans import Line

_TALLEST_HEADING = 3  # in lines above the rest of its row


def with_aligned_tables(
    lines: list[Line], ruling: Ruling, may_go_on: bool
) -> Iterator[Line | PlacedTable]:
    """The lines of a column, with those that are aligned like a table replaced by it.

    If a table `may_go_on` from the page before, then one row at the top is enough.
    """
    position = 0
    while position < len(lines):
        end = aligned_end(lines, position)
        rows = lines[position:end]
        table = None
        is_spread_title = all(len(span.text) == 1 for span in rows[0])
        fewest_rows = 1 if may_go_on and position == 0 and not is_spread_title else 2
        if sum(map(has_cell_gap, rows)) >= fewest_rows:
            members = [span for line in rows for span in line]
            box = around(span.box for span in members).grown(SLACK)
            level = ruling.inside(box).level[:MOST_RULES]
            table = read_grid(members, Ruling(level, [], []), box, fewest_rows)
        if table:
            yield table
        else:
            yield from rows
        position = end


def has_cell_gap(line: Line) -> bool:
    return any(span.box.left - before.box.right > span.size for before, span in pairwise(line))


def aligned_end(lines: list[Line], start: int) -> int:
    """The position after the last line that may be in one table with the line at `start`."""
    first_row = start
    while not has_cell_gap(lines[first_row]):
        first_row += 1
        if first_row == len(lines) or first_row > start + _TALLEST_HEADING:
            return start + 1
    row = lines[first_row]
    if CAPTION.match(row[0].text) or not _are_tops_of_cells(lines[start : first_row + 1]):
        return start + 1
    rest = (lines[position] for position in range(first_row, len(lines)))
    return first_row + rows_that_follow(rest, around(span.box for span in row))


def _are_tops_of_cells(lines: list[Line]) -> bool:
    """Whether all the lines are in the row of the last, as those of a tall centred cell are."""
    row = lines[-1]
    for line, below in pairwise(lines):
        span = line[0]
        pitch = (below[0].baseline - span.baseline) / span.size
        is_drawn_within = span.order > row[0].order and span.box.left > row[0].box.right
        is_beside = pitch < 0.9 and span.box.right < row[1].box.left
        if pitch > 1.6 or not (is_drawn_within or is_beside):
            return False
    return True


def rows_that_follow(lines: Iterable[Line], box: Box) -> int:
    """How many of the lines go on with a table whose rows so far are as wide as the box."""
    count = 0
    baseline = None
    last_drawn = -1
    for position, line in enumerate(lines):
        span = line[0]
        pitch = 0 if baseline is None else (span.baseline - baseline) / span.size
        baseline = span.baseline
        if pitch > 3.4 or position - count > 6 or CAPTION.match(span.text):
            break
        if len(line) > 1:
            count = position + 1
            last_drawn = line[-1].order
            box = around([box, *(each.box for each in line)])
            continue
        is_at_left = span.box.left < box.left + 2 * span.size
        if is_at_left and span.box.width > 0.6 * box.width and not span.bold:
            break
        is_wrapped = not is_at_left or span.text[0].islower() or span.text[0] in "(（"
        is_wrapped = is_wrapped or span.order < last_drawn
        if count == position and is_wrapped and pitch < 1.5:
            count = position + 1
    return count
