"""A narrow column may have its heading turned on end. It still belongs in its cell."""

from dataclasses import replace

from data_prep.readers.formats.pdf.page_layout import SpannedSheet
from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.text.spans import Span, SpanIndex

_MOST_TURNED = 300
_FARTHEST_RULE = 40  # from either end of the text, in points


def level_turned_cells(by_turn: dict[int, SpannedSheet]) -> list[SpannedSheet]:
    """The sheets, fullest first. Turned text between two rules of that one is moved to it."""
    order = sorted(by_turn, key=lambda turns: -len(by_turn[turns].sheet.words))
    for turns in order[1:]:
        main = by_turn[order[0]]
        other = by_turn[turns]
        if len(other.spans) > _MOST_TURNED:
            continue
        cells: dict[tuple[float, float, int], list[Span]] = {}
        index = SpanIndex(main.spans)
        for span in sorted(other.spans, key=lambda span: span.baseline):
            box = span.box.turned(order[0] - turns)
            bounds = _rules_around(box, main.sheet.rules)
            if bounds and not index.meeting(box):
                other.spans.remove(span)
                key = (*bounds, round(span.baseline))
                # The next line of the same cell lies right beside the one before.
                for (top, bottom, baseline), lines in cells.items():
                    is_beside = span.baseline - lines[-1].baseline < 1.35 * span.size
                    if (top, bottom) == bounds and is_beside:
                        key = (top, bottom, baseline)
                cells.setdefault(key, []).append(span)
        main.spans += [_levelled(lines, order[0] - turns) for lines in cells.values()]
    return [by_turn[turns] for turns in order]


def _rules_around(box: Box, rules: list[Box]) -> tuple[float, float] | None:
    heights = [rule.top for rule in rules if rule.left < box.x < rule.right]
    above = [y for y in heights if y <= box.top + 1]
    below = [y for y in heights if y >= box.bottom - 1]
    if not above or not below:
        return None
    is_near = min(box.top - max(above), min(below) - box.bottom) < _FARTHEST_RULE
    return (max(above), min(below)) if is_near else None


def _levelled(lines: list[Span], turns: int) -> Span:
    """The words of the lines as one level span, squeezed into the first line's thickness."""
    box = lines[0].box.turned(turns)
    words = [word for line in lines for word in line.words]
    pieces = [line.text for line in lines]
    baseline = box.y + 0.3 * lines[0].size
    whole = replace(words[0], text=" ".join(pieces), font="", baseline=baseline)
    whole.left = box.left
    whole.right = box.right
    return Span([whole])
