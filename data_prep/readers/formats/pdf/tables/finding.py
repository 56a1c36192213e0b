"""Find where the tables are: within frames, or between rules."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile

from data_prep.readers.formats.pdf.sheet import Box, around
from data_prep.readers.formats.pdf.tables.aligned import aligned_end, has_cell_gap, rows_that_follow
from data_prep.readers.formats.pdf.tables.grid import read_grid
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.tables.rules import SLACK, Ruling
from data_prep.readers.formats.pdf.tables.wording import CAPTION
from data_prep.readers.formats.pdf.text.columns import is_prose_in_columns
from data_prep.readers.formats.pdf.text.spans import Line, Span, SpanIndex, lines_of


def ruled_tables(spans: SpanIndex, ruling: Ruling) -> list[PlacedTable]:
    """The tables that rules mark out. Their spans are taken from the index."""
    if ruling.is_crowded:
        return []
    tables = []
    for frame in sorted(frames(ruling), key=lambda box: box.area):
        tables += _take_table(frame, spans, ruling)
    for stack in _stacks(ruling.level):
        free = [rule for rule in stack if not any(_is_in(rule, table) for table in tables)]
        for box in _tabular_stretches(free, spans):
            tables += _take_table(_extended(box, spans), spans, ruling)
    return tables


def _is_in(rule: Box, table: PlacedTable) -> bool:
    return table.box.grown(SLACK).holds(rule.x, rule.y)


def _take_table(box: Box, spans: SpanIndex, ruling: Ruling) -> list[PlacedTable]:
    members = [span for span in spans.meeting(box) if box.left < span.box.x < box.right]
    lines = lines_of(members)
    inner = ruling.inside(box.grown(SLACK))
    has_walls = bool(inner.walls(box))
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


def frames(ruling: Ruling) -> Iterator[Box]:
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

    above = lines_of(spans.meeting(box._replace(top=box.top - 6 * size, bottom=box.top)))
    header = _header_over(list(takewhile(fits, reversed(above))), box.top)
    if header:
        box = box._replace(top=min(span.box.top for span in header[0]) - 1)

    below = lines_of(spans.meeting(box._replace(top=box.bottom, bottom=box.bottom + 80 * size)))
    below = list(takewhile(fits, below))
    if not below or below[0][0].box.top > box.bottom + 1.5 * size:
        return box
    written = around(span.box for row in rows for span in row)
    taken = below[: rows_that_follow(below, written)]
    if not any(map(has_cell_gap, taken)):
        return box
    return box._replace(bottom=max(span.box.bottom for span in taken[-1]) + 1)


def _header_over(upwards: list[Line], rule_height: float) -> list[Line]:
    """The lines of a row of headings that stands on the rule, from the top down."""
    lines: list[Line] = []
    for line in upwards:
        floor = lines[0][0].box.top if lines else rule_height
        if floor - line[0].box.y > (1.2 if lines else 2) * line[0].size:
            break
        lines.insert(0, line)
    while lines and aligned_end(lines, 0) == 1 and not has_cell_gap(lines[0]):
        del lines[0]
    return lines
