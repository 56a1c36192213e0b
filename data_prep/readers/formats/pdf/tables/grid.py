"""Read the spans within a table's box as a grid of cells."""

from bisect import bisect_left
from statistics import median

from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.tables.body import Band, body_stacks
from data_prep.readers.formats.pdf.tables.cells import (
    Stack,
)
from data_prep.readers.formats.pdf.tables.columns import find_columns
from data_prep.readers.formats.pdf.tables.doubts import (
    has_doubtful_cells,
    has_mixed_columns,
    has_repeated_headings,
)
from data_prep.readers.formats.pdf.tables.drawing_order import drawing_order
from data_prep.readers.formats.pdf.tables.gutters import MAX_COLUMNS
from data_prep.readers.formats.pdf.tables.header import (
    header_stacks,
    widen_headings,
    widen_to_shades,
)
from data_prep.readers.formats.pdf.tables.labels import widen_centred_bands
from data_prep.readers.formats.pdf.tables.placed import PlacedTable, placed_table
from data_prep.readers.formats.pdf.tables.rules import SLACK, Ruling
from data_prep.readers.formats.pdf.tables.wording import DOSE, LEADER, NUMBERING, VALUE
from data_prep.readers.formats.pdf.text.spans import Line, Span, lines_of

_MOST_HEADER_LINES = 7


def read_grid(spans: list[Span], ruling: Ruling, box: Box, fewest_rows: int) -> PlacedTable | None:
    """The table, or None if fewer than so many lines fall into columns."""
    size = median(span.size for span in spans)
    edges, banded = _bands(spans, ruling)
    lines = [line for band in banded for line in band]
    header_bands = _header_bands(banded, edges, ruling, box)
    if len(banded) == 1 and not ruling.upright:
        count = _lines_with_group_headings(lines)
        if count:
            banded = [lines[:count], lines[count:]]
            edges = [lines[count][0].box.top]
            header_bands = 1
    header_lines = sum(map(len, banded[:header_bands]))
    columns = find_columns(lines, header_lines, ruling, box)
    if not 1 < len(columns) <= MAX_COLUMNS:
        return None
    bands = [[columns.pieces(line) for line in band] for band in banded]
    all_lines = [line for band in bands for line in band]
    is_walled = bool(columns.walls)
    if not is_walled:
        if _is_running_text(all_lines, fewest_rows):
            return None
        widen_centred_bands(all_lines[max(header_lines, 1) :], columns, box)
        for line in (line for band in bands[: header_bands + 1] for line in band[:2]):
            widen_to_shades(line, columns, ruling.shades)

    # 1. Upright rules mark out a header as they do any row. Without them it is read by itself.
    header: list[Stack] = []
    if header_bands and not is_walled:
        heading_lines = [line for band in bands[:header_bands] for line in band]
        widen_headings(heading_lines, columns, ruling, drawing_order(all_lines))
        header = header_stacks(heading_lines)
        bands = bands[header_bands:]
        edges = edges[header_bands:]
    header_rows = max((stack.bottom_row + 1 for stack in header), default=0)

    # 2. Find the rows of the body.
    body, is_sure = body_stacks(
        bands, edges, columns, ruling, size, header_bands if is_walled else 0
    )
    for stack in body:
        stack.top_row += header_rows
        stack.bottom_row += header_rows
    is_ruled_by_row = len(bands) > 2 and all(len(band) <= 3 for band in bands)
    is_marked = bool(header) and not is_ruled_by_row
    is_doubtful = (
        not is_sure
        or has_doubtful_cells(body, is_walled)
        or has_repeated_headings(all_lines)
        or has_mixed_columns(header + body)
    )
    return placed_table(header + body, columns, box, header_rows if is_marked else 0, is_doubtful)


def _is_running_text(lines: Band, fewest_rows: int) -> bool:
    """Whether the gaps are those of a numbered list, a table of contents or a lone heading."""
    rows = [line for line in lines if len(line) > 1]
    if len(rows) < fewest_rows:
        return True
    is_numbered = all(len(row) == 2 and NUMBERING.fullmatch(row[0].span.text) for row in rows)
    has_leaders = 2 * sum(bool(LEADER.search(row[-1].span.text)) for row in rows) > len(rows)
    return is_numbered or has_leaders


def _bands(spans: list[Span], ruling: Ruling) -> tuple[list[float], list[list[Line]]]:
    """The heights of the rules that have text on both sides, and the lines between them."""
    heights = sorted({rule.top for rule in ruling.level})
    members: dict[int, list[Span]] = {}
    for span in spans:
        members.setdefault(bisect_left(heights, span.box.y), []).append(span)
    numbers = sorted(members)
    return [heights[n] for n in numbers[:-1]], [lines_of(members[n]) for n in numbers]


def _header_bands(bands: list[list[Line]], edges: list[float], ruling: Ruling, box: Box) -> int:
    """How many bands lie above the first rule that runs right across, if they may be a header."""
    for count, edge in enumerate(edges, 1):
        rules = [rule for rule in ruling.level if abs(rule.top - edge) < SLACK]
        if sum(rule.width for rule in rules) > 0.9 * box.width and len(rules) == 1:
            lines = [line for band in bands[:count] for line in band]
            cells = [span.text for line in lines for span in line[1:]]
            if not cells and count == 1:
                continue  # A title may have a rule of its own.
            values = sum(bool(VALUE.match(text)) for text in cells)
            below = [line for band in bands[count:] for line in band]
            is_short = len(lines) <= min(_MOST_HEADER_LINES, 3 + len(below))
            # Ages or weights may head the columns, over the only rule within the table.
            has_doses = len(lines) > 1 and any(map(DOSE.search, cells))
            is_only_rule = len(bands) == 2 and len(below) > 1 and not has_doses
            return count if is_short and (2 * values <= len(cells) or is_only_rule) else 0
    return 0


def _lines_with_group_headings(lines: list[Line]) -> int:
    """With no rule under the header, group headings still show where it ends."""
    label_edge = min(line[0].box.left for line in lines) + 2 * lines[0][0].size
    count = 0
    labels = 0
    for position, line in enumerate(lines[:4]):
        has_label = line[0].box.left < label_edge
        labels += has_label
        if labels > 1 or any(VALUE.match(span.text) for span in line):
            break
        headings = line[1:] if has_label else line
        groups = [span for span in lines[0] if headings and span.box.right > headings[0].box.left]
        if 0 < len(groups) < len(headings):
            count = position + 1
    return count if count < len(lines) else 0
