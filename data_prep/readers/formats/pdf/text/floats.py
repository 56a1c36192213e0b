"""Find the boxes and tables that prose wraps round, which are read apart from that prose."""

from dataclasses import dataclass

from data_prep.readers.formats.pdf.sheet import Box, around
from data_prep.readers.formats.pdf.tables.finding import frames
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.tables.rules import MOST_RULES, SLACK, Ruling
from data_prep.readers.formats.pdf.text.columns import Item, are_wrapped
from data_prep.readers.formats.pdf.text.spans import Span, SpanIndex

_MOST_BOXES = 60  # on one page
_SMALLEST_SIDE = 20  # in points

# These are multiples of the size of the text.
_WIDEST_MARGIN = 5  # between a box and the prose that wraps round it
_SHORTEST_LINE = 9


@dataclass
class Float:
    box: Box
    items: list[Item]
    beside: Box  # the prose that stands level with it


def take_floats(
    spans: SpanIndex, tables: list[PlacedTable], ruling: Ruling, panels: list[Box]
) -> list[Float]:
    """Their spans are taken from the index, and their tables from the list."""
    boxes = [*panels, *_joined_shades(ruling.shades), *(table.box for table in tables)]
    if max(len(ruling.level), len(ruling.upright)) <= MOST_RULES:
        boxes += frames(ruling)
    boxes = [box for box in boxes if min(box.width, box.height) > _SMALLEST_SIDE]
    floats = []
    for box in sorted(boxes, key=lambda box: -box.area)[:_MOST_BOXES]:
        outline = box.grown(SLACK)
        inner_spans = spans.meeting(box)
        inner_tables = [table for table in tables if outline.encloses(table.box)]
        is_crossed = not all(outline.encloses(span.box) for span in inner_spans)
        if is_crossed or not (inner_spans or inner_tables):
            continue
        beside = _wrapping_prose(box, spans)
        if beside:
            floats.append(Float(box, [*inner_spans, *inner_tables], beside))
            spans.taken.update(inner_spans)
            tables[:] = [table for table in tables if table not in inner_tables]
    return floats


def _joined_shades(shades: list[Box]) -> list[Box]:
    """A word processor shades a box one line or paragraph at a time."""
    joined: list[Box] = []
    for shade in sorted(shades, key=lambda shade: (round(shade.left), shade.top)):
        is_as_wide = joined and abs(joined[-1].width - shade.width) < SLACK
        if is_as_wide and joined[-1].grown(SLACK).holds(shade.x, shade.top):
            shade = around([joined.pop(), shade])
        joined.append(shade)
    return joined


def _wrapping_prose(box: Box, spans: SpanIndex) -> Box | None:
    """The prose beside the box, if it widens over or under the box as no column does."""
    to_the_left = spans.meeting(box._replace(left=float("-inf"), right=box.left - SLACK))
    to_the_right = spans.meeting(box._replace(left=box.right + SLACK, right=float("inf")))
    for side in (to_the_left, to_the_right):
        near = [span for span in side if span.box.grown(_WIDEST_MARGIN * span.size).meets(box)]
        lines = [span for span in near if span.box.width > _SHORTEST_LINE * span.size]
        if len(lines) < max(2, 0.6 * len(near)) or not are_wrapped(lines):
            continue
        beside = around(line.box for line in lines)
        size = lines[0].size
        for span in spans.meeting(box.grown(3.5 * size)):
            is_alike = abs(span.size - size) < 0.1 * size
            if is_alike and _reaches_into(span, box) and _reaches_into(span, beside):
                return beside
    return None


def _reaches_into(span: Span, box: Box) -> bool:
    return span.box.within(box).width > span.size
