"""Find boxes that stand side by side, each under a title of its own, as on a slide."""

from data_prep.readers.formats.pdf.sheet import Box, around
from data_prep.readers.formats.pdf.tables.rules import SLACK
from data_prep.readers.formats.pdf.text.floats import Float, stands_alone
from data_prep.readers.formats.pdf.text.spans import Span, SpanIndex, lines_of


def take_cards(spans: SpanIndex, boxes: list[Box]) -> list[Float]:
    """Their spans are taken from the index. Read as a table, one's title would head another."""
    contents: dict[Box, list[Span]] = {}
    for box in boxes:
        inner = spans.meeting(box)
        is_new = not any(map(box.meets, contents))
        if is_new and _is_titled(inner, box) and stands_alone(inner) and _stands_apart(box, boxes):
            contents[box] = inner
    in_cards = {span for inner in contents.values() for span in inner}
    cards = []
    for box, inner in contents.items():
        level = spans.meeting(box._replace(left=float("-inf"), right=float("inf")))
        if len(level) > len(inner) and in_cards.issuperset(level):
            cards.append(Float(box, list(inner), around(span.box for span in level)))
    for card in cards:
        spans.taken.update(contents[card.box])
    return sorted(cards, key=lambda card: (round(card.beside.top), card.box.left))


def _is_titled(spans: list[Span], box: Box) -> bool:
    lines = lines_of(spans)
    if len(lines) < 2 or len(lines[0]) > 1:
        return False
    title = lines[0][0]
    last = lines[-1][0]
    stands_out = (title.bold and not last.bold) or title.size > 1.15 * last.size
    return stands_out and all(box.grown(SLACK).encloses(span.box) for span in spans)


def _stands_apart(box: Box, boxes: list[Box]) -> bool:
    """The cells of a table touch one another."""
    outline = box.grown(SLACK + 1)
    return all(
        outline.encloses(other) or other.encloses(outline) for other in filter(outline.meets, boxes)
    )
