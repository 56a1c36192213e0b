"""Find where the tables are: within frames, between rules, or in aligned lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from data_prep.readers.formats.pdf.sheet import Box, around
from data_prep.readers.formats.pdf.tables.grid import read_grid
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.tables.rules import SLACK, Ruling
from data_prep.readers.formats.pdf.tables.wording import CAPTION
from data_prep.readers.formats.pdf.text.columns import is_prose_in_columns
from data_prep.readers.formats.pdf.text.spans import Line, Span, SpanIndex, lines_of

_MOST_RULES = 600  # in one direction. More than that are a chart or graph paper.
_TALLEST_HEADING = 3  # in lines above the rest of its row


def ruled_tables(spans: SpanIndex, ruling: Ruling) -> list[PlacedTable]:
    """The tables that rules mark out. Their spans are taken from the index."""
    if max(len(ruling.level), len(ruling.upright)) > _MOST_RULES:
        return []
    tables = []
    for frame in sorted(_frames(ruling), key=lambda box: box.area):
        tables += _take_table(frame, spans, ruling)
    for stack in _stacks(ruling.level):
        free = [rule for rule in stack if not any(_is_in(rule, table) for table in tables)]
        for box in _tabular_stretches(free, spans):
            tables += _take_table(_extended(box, spans), spans, ruling)
    return tables


def with_aligned_tables(
    lines: list[Line], ruling: Ruling, may_go_on: bool
) -> Iterator[Line | PlacedTable]:
    """The lines of a column, with those that are aligned like a table replaced by it.

    If a table `may_go_on` from the page before, then one row at the top is enough.
    """
    position = 0
    while position < len(lines):
        end = _aligned_end(lines, position)
        rows = lines[position:end]
        table = None
        is_spread_title = all(len(span.text) == 1 for span in rows[0])
        fewest_rows = 1 if may_go_on and position == 0 and not is_spread_title else 2
        if sum(map(_has_cell_gap, rows)) >= fewest_rows:
            members = [span for line in rows for span in line]
            box = around(span.box for span in members).grown(SLACK)
            level = ruling.inside(box).level[:_MOST_RULES]
            table = read_grid(members, Ruling(level, [], []), box, fewest_rows)
        if table:
            yield table
        else:
            yield from rows
        position = end


def _is_in(rule: Box, table: PlacedTable) -> bool:
    return table.box.grown(SLACK).holds(rule.x, rule.y)


def _take_table(box: Box, spans: SpanIndex, ruling: Ruling) -> list[PlacedTable]:
    members = [span for span in spans.meeting(box) if box.left < span.box.x < box.right]
    lines = lines_of(members)
    inner = ruling.inside(box.grown(SLACK))
    has_walls = any(box.left + 8 < rule.left < box.right - 8 for rule in inner.upright)
    row_rules = [rule for rule in inner.level if box.top + 8 < rule.top < box.bottom - 8]
    if not members or (not (has_walls and row_rules) and not _looks_tabular(lines, box)):
        return []
    if not row_rules and is_prose_in_columns(members):
        return []
    table = read_grid(members, inner, box, fewest_rows=1 if len(lines) <= 2 else 2)
    if not table:
        return []
    spans.taken.update(members)
    return [table]


def _looks_tabular(lines: list[Line], box: Box) -> bool:
    rows = sum(len(line) > 1 for line in lines)
    wide = sum(len(line) == 1 and line[0].box.width > 0.6 * box.width for line in lines)
    return rows > 0 and rows >= wide and rows >= len(lines) / 6


def _frames(ruling: Ruling) -> Iterator[Box]:
    """The boxes around level and upright rules that touch one another."""
    touching: dict[Box, list[Box]] = defaultdict(list)
    for upright in ruling.upright:
        reach = upright.grown(SLACK + 1)
        for level in filter(reach.meets, ruling.level):
            touching[upright].append(level)
            touching[level].append(upright)
    unseen = dict.fromkeys(touching)
    while unseen:
        members = [unseen.popitem()[0]]
        for member in members:
            for other in touching[member]:
                if other in unseen:
                    del unseen[other]
                    members.append(other)
        box = around(members)
        # The boxes and arrows of a flow chart touch too, but few of them run right across.
        across = sum(rule.width > 0.9 * box.width for rule in members)
        down = sum(rule.height > 0.9 * box.height for rule in members)
        if across >= 2 or down >= 2:
            yield box


def _stacks(level: list[Box]) -> list[list[Box]]:
    """Rules of one length that lie above one another, the longest first."""
    stacks: list[list[Box]] = []
    for rule in level:
        for stack in stacks:
            if abs(stack[0].left - rule.left) < 8 and abs(stack[0].right - rule.right) < 8:
                stack.append(rule)
                break
        else:
            stacks.append([rule])
    tall = [stack for stack in stacks if len(stack) > 1 and stack[0].width > 60]
    return sorted(tall, key=lambda stack: -stack[0].width)


def _tabular_stretches(stack: list[Box], spans: SpanIndex) -> Iterator[Box]:
    """Two tables on a page have rules of one length, so look at what lies between the rules."""
    stretches: list[list[tuple[Box, bool]]] = [[]]
    for upper, lower in pairwise(stack):
        band = around([upper, lower])
        members = spans.meeting(band)
        lines = lines_of(members)
        if _ends_table(band, lines) or (len(lines) > 11 and _is_page_body(members, stack)):
            stretches.append([])
        else:
            stretches[-1].append((band, any(len(line) > 1 for line in lines) or not lines))
    for bands in stretches:
        has_cells = [is_row for _, is_row in bands]
        if any(has_cells):
            first = has_cells.index(True)
            last = len(bands) - has_cells[::-1].index(True)
            yield around(band for band, _ in bands[first:last])


def _is_page_body(members: list[Span], stack: list[Box]) -> bool:
    """The rules under a running head and over a footer also have one length."""
    return len(stack) <= 4 and is_prose_in_columns(members)


def _ends_table(band: Box, lines: list[Line]) -> bool:
    if not lines:
        return band.height > 24
    size = lines[0][0].size
    for line in lines:
        sticks_out = (
            line[0].box.left < band.left - size or line[-1].box.right > band.right + 2 * size
        )
        if sticks_out or CAPTION.match(line[0].text):
            return True
    heights = [band.top, *(line[0].box.y for line in lines), band.bottom]
    if max(below - above for above, below in pairwise(heights)) > 5 * size:
        return True
    if any(len(line) > 1 for line in lines):
        return not _looks_tabular(lines, band)
    is_roomy = band.height > (1.3 * len(lines) + 1.8) * size
    return is_roomy or (len(lines) > 2 and lines[0][0].box.width > 0.6 * band.width)


def _extended(box: Box, spans: SpanIndex) -> Box:
    """Take in a header over the first rule, and rows under the last one."""
    rows = [line for line in lines_of(spans.meeting(box)) if len(line) > 1]
    if not rows:
        return box
    size = rows[-1][0].size

    def fits(line: Line) -> bool:
        is_inside = line[0].box.left > box.left - size and line[-1].box.right < box.right + size
        is_alike = abs(line[0].size - size) < 0.12 * size and not CAPTION.match(line[0].text)
        return is_inside and is_alike

    above = lines_of(spans.meeting(box._replace(top=box.top - 2 * size, bottom=box.top)))
    if above and _has_cell_gap(above[-1]) and fits(above[-1]):
        box = box._replace(top=above[-1][0].box.top - 1)

    below = lines_of(spans.meeting(box._replace(top=box.bottom, bottom=box.bottom + 80 * size)))
    below = list(takewhile(fits, below))
    if not below or below[0][0].box.top > box.bottom + 1.5 * size:
        return box
    taken = below[: _rows_that_follow(below, around(span.box for span in rows[-1]))]
    if not any(map(_has_cell_gap, taken)):
        return box
    return box._replace(bottom=max(span.box.bottom for span in taken[-1]) + 1)


def _has_cell_gap(line: Line) -> bool:
    return any(span.box.left - before.box.right > span.size for before, span in pairwise(line))


def _aligned_end(lines: list[Line], start: int) -> int:
    """The position after the last line that may be in one table with the line at `start`."""
    first_row = start
    while not _has_cell_gap(lines[first_row]):
        first_row += 1
        if first_row == len(lines) or first_row > start + _TALLEST_HEADING:
            return start + 1
    row = lines[first_row]
    if CAPTION.match(row[0].text) or not _are_tops_of_cells(lines[start : first_row + 1]):
        return start + 1
    rest = (lines[position] for position in range(first_row, len(lines)))
    return first_row + _rows_that_follow(rest, around(span.box for span in row))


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


def _rows_that_follow(lines: Iterable[Line], box: Box) -> int:
    """How many of the lines go on with a table whose rows so far are as wide as the box."""
    count = 0
    baseline = None
    for position, line in enumerate(lines):
        span = line[0]
        pitch = 0 if baseline is None else (span.baseline - baseline) / span.size
        baseline = span.baseline
        if pitch > 3.4 or position - count > 6 or CAPTION.match(span.text):
            break
        if len(line) > 1:
            count = position + 1
            box = around([box, *(each.box for each in line)])
            continue
        is_at_left = span.box.left < box.left + 2 * span.size
        if is_at_left and span.box.width > 0.6 * box.width and not span.bold:
            break
        is_wrapped = not is_at_left or span.text[0].islower() or span.text[0] in "(（"
        if count == position and is_wrapped and pitch < 1.5:
            count = position + 1
    return count
