"""A narrow column may have its heading turned on end. It still belongs in its cell."""

from collections import defaultdict
from dataclasses import replace
from statistics import mode

from data_prep.readers.formats.pdf.content.page import Page
from data_prep.readers.formats.pdf.page_layout import SpannedSheet
from data_prep.readers.formats.pdf.sheet import DESCENT, Box, Word, around
from data_prep.readers.formats.pdf.text.spans import Span, SpanIndex, lines_of, spans_of

_MOST_TURNED = 300
_FARTHEST_RULE = 40  # from either end of the text, in points


def level_tagged_cells(page: Page) -> None:
    """Move the turned text of tagged cells to the sheet that holds most of their table."""
    if len(page.sheets) < 2 or not page.tagged_tables:
        return
    words: dict[int, dict[int, list[Word]]] = defaultdict(dict)  # by mark, and then by turn
    for turns, sheet in page.sheets.items():
        for word in sheet.words:
            words[word.mark].setdefault(turns, []).append(word)
    moved: set[int] = set()
    for table in page.tagged_tables:
        marks = [mark for row in table for cell in row for mark in cell.marks if words[mark]]
        if not marks:
            continue
        main = mode(turns for mark in marks for turns in words[mark])
        for cell in (cell for row in table for cell in row):
            for turns in page.sheets.keys() - {main}:
                turned = [word for mark in cell.marks for word in words[mark].pop(turns, [])]
                if turned:
                    lines = [span for line in lines_of(spans_of(turned, [])) for span in line]
                    page.sheets[main].words += _levelled(lines, main - turns).words
                    moved.update(map(id, turned))
    for sheet in page.sheets.values():
        sheet.words = [word for word in sheet.words if id(word) not in moved]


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
        _level_unruled_headings(main, other, order[0] - turns)
    return [by_turn[turns] for turns in order]


def _level_unruled_headings(main: SpannedSheet, other: SpannedSheet, turns: int) -> None:
    """Turned lines that stand side by side, right over a row of cells, are its headings."""
    index = SpanIndex(main.spans)
    feet: dict[int, list[list[Span]]] = defaultdict(list)  # the headings over each row
    for span in sorted(other.spans, key=lambda span: span.baseline):
        box = span.box.turned(turns)
        under = Box(
            main.sheet.box.left, box.bottom, main.sheet.box.right, box.bottom + 8 * span.size
        )
        rows = [line for line in lines_of(index.meeting(under)) if len(line) > 1]
        if not rows or index.meeting(box):
            continue
        if not any(row[0].box.right < box.x < row[-1].box.right + span.size for row in rows):
            continue
        headings = feet[round(rows[0][0].baseline)]
        if headings and span.baseline - headings[-1][-1].baseline < 1.35 * span.size:
            headings[-1].append(span)
        else:
            headings.append([span])
    for headings in feet.values():
        if len(headings) < 2:
            continue
        row = around(line.box.turned(turns) for lines in headings for line in lines)
        corner = index.meeting(row._replace(left=main.sheet.box.left, right=row.left))
        baseline = corner[-1].baseline if corner else row.bottom - DESCENT * headings[0][0].size
        for lines in headings:
            [word] = _levelled(lines, turns).words
            main.spans.append(Span([replace(word, baseline=baseline)]))
            other.spans = [span for span in other.spans if span not in lines]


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
