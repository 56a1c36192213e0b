"""Signs that a grid was misread, for which the user is warned."""

from collections import Counter
from itertools import pairwise

from data_prep.readers.formats.pdf.tables.cells import Stack
from data_prep.readers.formats.pdf.tables.columns import Piece
from data_prep.readers.formats.pdf.tables.rules import SLACK, Ruling
from data_prep.readers.formats.pdf.tables.wording import DOSE, VALUE, has_amount
from data_prep.readers.formats.pdf.text.spans import Span


def has_doubtful_cells(body: list[Stack], is_walled: bool) -> bool:
    straddling = [stack for stack in body if stack.first > 0 and stack.bottom_row > stack.top_row]
    # Boxes of a flow chart that merely touch give cells that straddle one another.
    if len(straddling) > 0.45 * len(body):
        return True
    if is_walled:
        return False
    # With no rules to show a merged cell, the values of two rows may have been taken for one.
    if any(sum(has_amount(line.text) for line in stack.lines) > 1 for stack in straddling):
        return True
    if any(_has_two_cells(line) for stack in body for line in stack.lines):
        return True
    # A scan has no order of drawing to tell its cells by, and OCR runs close cells together.
    return any(stack.lines[0].from_ocr for stack in body)


def has_mixed_columns(stacks: list[Stack]) -> bool:
    """Lines of one cell do not overlap in height, as those of two cells may."""
    return any(
        0.4 < (below.baseline - above.baseline) / min(above.size, below.size) < 0.75
        for stack in stacks
        for above, below in pairwise(stack.lines)
    )


def has_repeated_headings(lines: list[list[Piece]]) -> bool:
    """Whether two tables stand side by side, or the headings over the repeats are missing."""
    line = max(lines[:2], key=len)
    counts = Counter(piece.span.text for piece in line if not VALUE.match(piece.span.text))
    repeated = [name for name, count in counts.items() if count > 1]
    return len(repeated) > 1 and (line is lines[0] or line[0].span.text in repeated)


def is_row_of_boxes(ruling: Ruling) -> bool:
    """The cells of a table share their walls. The boxes of a flow chart stand apart."""
    if ruling.is_crowded:
        return False
    for left, right in pairwise(sorted(ruling.upright)):
        shared = left.within(right)
        if shared.height < 10 or right.left - left.left < SLACK + 1:
            continue
        ends = (shared.top, shared.bottom)
        lids = [rule for rule in ruling.level for y in ends if abs(rule.top - y) < 2 * SLACK]
        ends_box = any(abs(rule.right - left.left) < SLACK for rule in lids)
        starts_box = any(abs(rule.left - right.left) < SLACK for rule in lids)
        if ends_box and starts_box:
            return True
    return False


def _has_two_cells(line: Span) -> bool:
    """Whether a gap that is wider than a space lies between two doses."""
    return len(DOSE.findall(line.text)) > 1 and any(
        word.left - before.right > 0.9 * line.size and VALUE.match(word.text)
        for before, word in pairwise(line.words)
    )
