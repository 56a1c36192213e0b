"""The text of a cell, and how far its label is indented."""

from collections import Counter
from itertools import pairwise
from statistics import median

from data_prep.readers.formats.pdf.tables.cells import Stack
from data_prep.readers.formats.pdf.tables.columns import Columns
from data_prep.readers.formats.pdf.tables.wording import UNFINISHED, VALUE
from data_prep.readers.formats.pdf.text.runs import add_line, runs_of
from data_prep.readers.formats.pdf.text.spans import BULLETS, CHINESE, Span
from data_prep.readers.layout.blocks import TextRun


def cell_text(stack: Stack, columns: Columns) -> list[TextRun]:
    """Wrapped lines are joined. A break that the writer made is kept."""
    if columns.walls:
        room = columns.edges[stack.last + 1] - columns.edges[stack.first] - stack.lines[0].size
    else:
        room = columns.extents[stack.last][1] - columns.extents[stack.first][0]
    runs = runs_of(stack.lines[0])
    for above, line in pairwise(stack.lines):
        if _is_own_line(above, line, room):
            runs += [TextRun("\n"), *runs_of(line)]
        else:
            add_line(runs, runs_of(line))
    return runs


def _is_own_line(above: Span, line: Span, room: float) -> bool:
    if line.text[0] in BULLETS:
        return True
    if UNFINISHED.search(above.text) or line.text[0] in "(（" or line.text[0].islower():
        return False
    if VALUE.match(above.text) and VALUE.match(line.text):
        return True
    if CHINESE.match(line.text):
        first_word = 2 * line.size  # A comma may not start a line, and takes a character along.
    else:
        first_word = line.box.width * (len(line.text.partition(" ")[0]) + 1) / len(line.text)
    return above.box.width + first_word + line.size < room


def label_indents(body: list[Stack]) -> dict[Stack, int]:
    """How many labels each label is indented under. Labels that are centred have no indent."""
    labels = sorted((stack for stack in body if stack.first == 0), key=lambda stack: stack.top_row)
    if len(labels) < 2 or not _are_set_left([label.lines[0] for label in labels]):
        return {}
    cells_in_row = Counter(stack.top_row for stack in body)
    usual_cells = median(cells_in_row.values())
    indents = {}
    parents: list[Stack] = []
    for label in labels:
        while parents:
            heads_rows = cells_in_row[parents[-1].top_row] < usual_cells
            if _is_under(label.lines[0], parents[-1].lines[0], heads_rows):
                break
            parents.pop()
        indents[label] = len(parents)
        parents.append(label)
    return indents


def _are_set_left(labels: list[Span]) -> bool:
    def aligned(positions: list[float]) -> int:
        return sum(abs(a - b) < 0.3 * labels[0].size for a, b in pairwise(positions))

    by_left = aligned([label.box.left for label in labels])
    by_middle = aligned([label.box.x for label in labels])
    by_right = aligned([label.box.right for label in labels])
    return max(by_middle, by_right) < 0.75 * (len(labels) - 1) or by_left > max(by_middle, by_right)


def _is_under(label: Span, parent: Span, heads_rows: bool) -> bool:
    """Indents that were typed as spaces are uneven, so a small one counts only under a heading."""
    indent = (label.box.left - parent.box.left) / label.size
    if label.bold:
        return parent.bold and indent > 1.5
    return indent > (0.3 if heads_rows and not label.from_ocr else 0.9)
