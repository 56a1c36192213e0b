"""Find the boxes and tables that prose wraps round, which are read apart from that prose."""

from dataclasses import dataclass

from data_prep.readers.formats.pdf.sheet import Box, around
from data_prep.readers.formats.pdf.tables.finding import frames
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.tables.rules import SLACK, Ruling
from data_prep.readers.formats.pdf.tables.wording import VALUE
from data_prep.readers.formats.pdf.text.columns import Item, are_wrapped
from data_prep.readers.formats.pdf.text.runs import ends_sentence
from data_prep.readers.formats.pdf.text.spans import Span, SpanIndex

_MOST_BOXES = 60  # on one page
_SMALLEST_SIDE = 14  # in points

# These are multiples of the size of the text.
_WIDEST_MARGIN = 5  # between a box and the prose that wraps round it
_SHORTEST_LINE = 9


@dataclass
class Float:
    box: Box
    items: list[Item]
    beside: Box  # the text that stands level with it


def drawn_boxes(ruling: Ruling, panels: list[Box]) -> list[Box]:
    """The shaded, framed and rounded boxes of a page, the largest first."""
    boxes = [*panels, *_joined_shades(ruling.shades)]
    if not ruling.is_crowded:
        boxes += frames(ruling)
    boxes = [box for box in boxes if min(box.width, box.height) > _SMALLEST_SIDE]
    return sorted(boxes, key=lambda box: -box.area)[:_MOST_BOXES]


def take_floats(spans: SpanIndex, tables: list[PlacedTable], boxes: list[Box]) -> list[Float]:
    """Their spans are taken from the index, and their tables from the list."""
    floats = []
    for box in [*boxes, *(table.box for table in tables[:_MOST_BOXES])]:
        outline = box.grown(SLACK)
        inner_spans = spans.meeting(box)
        inner_tables = [table for table in tables if outline.encloses(table.box)]
        is_crossed = not all(outline.encloses(span.box) for span in inner_spans)
        if is_crossed or not (inner_tables or stands_alone(inner_spans)):
            continue
        beside = _wrapping_prose(box, spans)
        if beside:
            floats.append(Float(box, [*inner_spans, *inner_tables], beside))
            spans.taken.update(inner_spans)
            tables[:] = [table for table in tables if table not in inner_tables]
    return floats


def stands_alone(spans: list[Span]) -> bool:
    """A box of bare values is a column of a table, and needs the labels beside it."""
    values = [span for span in spans if VALUE.match(span.text) and len(span.words) < 5]
    return 2 * len(values) < len(spans)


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
        if len(lines) < max(1, 0.6 * len(near)) or not are_wrapped(lines):
            continue
        if len(lines) == 1 and not _is_mid_sentence(lines[0], spans):
            continue
        beside = around(line.box for line in lines)
        size = lines[0].size
        in_line = [
            span for span in spans.meeting(box.grown(3.5 * size)) if _reaches_into(span, box)
        ]
        if len(in_line) == 1:
            return beside  # A line that is alone in the margin makes no column.
        for span in in_line:
            if abs(span.size - size) < 0.1 * size and _reaches_into(span, beside):
                return beside
    return None


def _is_mid_sentence(line: Span, spans: SpanIndex) -> bool:
    """One line beside a box may also be the label of a form's field."""
    under = line.box._replace(top=line.box.bottom, bottom=line.box.bottom + 1.5 * line.size)
    return not ends_sentence(line.text) and any(
        span.text[0].islower() and span.box.width > line.box.width for span in spans.meeting(under)
    )


def _reaches_into(span: Span, box: Box) -> bool:
    return span.box.within(box).width > span.size
