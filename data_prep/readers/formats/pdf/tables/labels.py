"""Find the rows that a label stands over or beside, where it is centred and no rule shows them."""

from itertools import pairwise

from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.tables.cells import Stack
from data_prep.readers.formats.pdf.tables.columns import Columns, Piece
from data_prep.readers.formats.pdf.tables.wording import DOSE, UNFINISHED
from data_prep.readers.formats.pdf.text.spans import Span, is_aligned


def widen_centred_bands(lines: list[list[Piece]], columns: Columns, box: Box) -> None:
    """A label such as `Children`, alone in the middle of the table, heads the rows under it."""
    for position, (line, below) in enumerate(pairwise(lines)):
        piece = line[0]
        span = piece.span
        if len(line) > 1 or piece.first == 0 or len(below) < 2 or below[0].first > 0:
            continue
        is_label = span.text[0].isalpha() and not span.text[0].islower()
        is_label = is_label and not DOSE.search(span.text) and not UNFINISHED.search(span.text)
        is_centred = abs(span.box.x - box.x) < 0.12 * box.width
        rows = [row for row in lines[max(0, position - 3) : position + 4] if len(row) > 1]
        column = [each.span for row in rows for each in row if each.first == piece.first]
        if is_label and is_centred and all(_stands_out(span, other) for other in column):
            piece.first = 0
            piece.last = len(columns) - 1


def _stands_out(span: Span, other: Span) -> bool:
    return (span.bold and not other.bold) or not is_aligned(span, other)


def spread_labels(body: list[Stack], columns: set[int]) -> bool:
    """Widen the labels of these columns to their rows. Say whether that was beyond doubt.

    A label at the top of its rows needs nothing, since a blank under it repeats it.
    """
    is_sure = True
    for column in sorted(columns):
        labels = sorted((each for each in body if each.first == column), key=lambda each: each.top)
        if labels and not _spread_by_order(labels, body):
            is_sure &= _spread_by_centres(labels, body)
    return is_sure


def _spread_by_order(labels: list[Stack], body: list[Stack]) -> bool:
    """A merged cell is drawn just before the rest of its first row."""
    drawn = sorted(body, key=lambda stack: stack.lines[0].order)
    tops = {label: label.top_row for label in labels}
    beside_rows = set()  # The other labels are rows of their own.
    for before, after in pairwise(drawn):
        if before in tops and after.first > before.last and after.top_row <= before.bottom_row:
            tops[before] = min(before.top_row, after.top_row)
            beside_rows.add(before)
    is_moved = any(tops[label] < label.top_row for label in labels)
    is_in_order = all(above.bottom_row < tops[below] for above, below in pairwise(labels))
    if not is_moved or not is_in_order or labels[0].lines[0].from_ocr:
        return False
    ends = [*list(tops.values())[1:], max(stack.bottom_row for stack in body) + 1]
    for label, end in zip(labels, ends, strict=True):
        if label in beside_rows:
            label.bottom_row = max(label.bottom_row, end - 1)
        label.top_row = tops[label]
    return True


def _spread_by_centres(labels: list[Stack], body: list[Stack]) -> bool:
    column = labels[0].first
    row_count = max(stack.bottom_row for stack in body) + 1
    extents = _row_extents(body, column, row_count)
    spreads = []
    start = 0
    for position, label in enumerate(labels):
        limit = labels[position + 1].top_row if position + 1 < len(labels) else row_count
        start = min(start, label.top_row)
        misses = {
            end: abs((extents[start][0] + extents[end][1]) / 2 - label.middle)
            for end in range(label.bottom_row, max(limit, label.bottom_row + 1))
        }
        end = min(misses, key=misses.__getitem__)
        if misses[end] > 0.5 * label.lines[0].size:
            break
        spreads.append((label, start, end))
        start = end + 1
    fits = len(spreads) == len(labels) and start == row_count

    first_values = min(
        (each.top_row for each in body if each.first > column and each.has_value), default=row_count
    )
    has_first_label = any(label.top_row <= first_values <= label.bottom_row for label in labels)
    could_be_at_top = has_first_label or first_values == row_count
    if could_be_at_top and not any(label.is_between_rows for label in labels):
        # The labels may fit both ways. Only in a scan does the order of drawing not tell.
        is_changed = any(
            (label.top_row, label.bottom_row) != (top, end) for label, top, end in spreads
        )
        return not (fits and is_changed and labels[0].lines[0].from_ocr)
    if fits:
        for label, top_row, bottom_row in spreads:
            label.top_row = top_row
            label.bottom_row = bottom_row
    has_band_above = labels[0].bottom_row < first_values and not could_be_at_top
    return fits or (has_band_above and _is_alone(labels[0], body))


def _is_alone(label: Stack, body: list[Stack]) -> bool:
    return not any(other.top_row == label.top_row for other in body if other is not label)


def _row_extents(body: list[Stack], column: int, row_count: int) -> list[tuple[float, float]]:
    """The top and bottom of each row, by the cells that are its own."""
    rows: list[list[Stack]] = [[] for _ in range(row_count)]
    for stack in body:
        for row in rows[stack.top_row : stack.bottom_row + 1]:
            row.append(stack)
    extents = []
    for row in rows:
        own = [stack for stack in row if stack.top_row == stack.bottom_row] or row
        others = [stack for stack in own if stack.first != column] or own
        tops = [stack.top for stack in others]
        bottoms = [stack.bottom for stack in others]
        extents.append((min(tops, default=0), max(bottoms, default=0)))
    return extents
