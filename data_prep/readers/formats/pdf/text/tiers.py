"""Columns start afresh under a table or heading that is set across them.

If that is too narrow to cross the gutter, only the order of drawing shows it.
"""

from itertools import accumulate
from math import inf

from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.text.spans import Span


def tiers(strips: list[list[Span | PlacedTable]], gutter: float) -> list[list[Span | PlacedTable]]:
    """Part the strips wherever both columns above were drawn, in turn, before all that is below."""
    lines = [[item for item in strip if isinstance(item, Span)] for strip in strips]
    first_drawn = [min((line.order for line in strip), default=inf) for strip in lines]
    first_below = list(accumulate(reversed(first_drawn), min))[::-1]
    found: list[list[Span | PlacedTable]] = [[]]
    left: list[int] = []
    right: list[int] = []
    for position, strip in enumerate(strips):
        has_both = len(left) > 1 and len(right) > 1
        is_done = has_both and max(left) < min(right) and max(right) < first_below[position]
        if is_done and _is_gap(strips[position - 1], strip) and _has_both(lines[position:], gutter):
            found.append([])
            left = []
            right = []
        found[-1] += strip
        for line in lines[position]:
            if not line.from_ocr:
                (left if line.box.x < gutter else right).append(line.order)
    return found


def _is_gap(above: list[Span | PlacedTable], below: list[Span | PlacedTable]) -> bool:
    return below[0].box.top - max(item.box.bottom for item in above) > 0.6 * above[0].size


def _has_both(lines: list[list[Span]], gutter: float) -> bool:
    return len({line.box.x < gutter for strip in lines for line in strip}) == 2
