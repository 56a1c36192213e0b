"""Find the numbers that count the lines of a manuscript, in its margin."""

import re
from itertools import pairwise

from data_prep.readers.formats.pdf.sheet import around
from data_prep.readers.formats.pdf.text.runs import ends_sentence
from data_prep.readers.formats.pdf.text.spans import CHINESE, Span, SpanIndex

_FEWEST = 4
_STEPS = ({1}, {5}, {10})  # Every line has a number, or every fifth or tenth.
_INNER_STOP = re.compile(r"[a-z)\]]\. [A-Z]|。.")


def line_numbers(spans: list[Span]) -> set[Span]:
    numbers = [span for span in spans if len(span.text) < 6 and span.text.isdecimal()]
    if len(numbers) < _FEWEST:
        return set()
    index = SpanIndex(spans)
    found: set[Span] = set()
    for column in _columns(numbers):
        steps = {int(below.text) - int(above.text) for above, below in pairwise(column)}
        if len(column) >= _FEWEST and steps in _STEPS and _counts_lines(column, index):
            found.update(column)
    return found


def _columns(numbers: list[Span]) -> list[list[Span]]:
    columns: list[list[Span]] = []
    reach = float("-inf")
    for number in sorted(numbers, key=lambda span: span.box.left):
        if number.box.left > reach:
            columns.append([])
        columns[-1].append(number)
        reach = max(reach, number.box.right)
    return [sorted(column, key=lambda span: span.baseline) for column in columns]


def _counts_lines(column: list[Span], spans: SpanIndex) -> bool:
    """Days or weights count up too, but under a heading and beside entries that stand alone."""
    size = column[0].size
    margin = around(number.box for number in column)
    if len(spans.meeting(margin._replace(top=margin.top - 3 * size))) > len(column):
        return False
    to_the_right = margin._replace(left=margin.right, right=margin.right + 12 * size)
    to_the_left = margin._replace(left=margin.left - 12 * size, right=margin.left)
    return _is_prose(spans.meeting(to_the_right)) or _is_prose(spans.meeting(to_the_left))


def _is_prose(lines: list[Span]) -> bool:
    """Whether sentences end within the lines, and run on from a full line to the next."""
    if not any(_INNER_STOP.search(line.text) for line in lines):
        return False
    widest = max(line.box.width for line in lines)
    wraps = 0
    for above, line in pairwise(lines):
        is_full = above.box.width > max(0.8 * widest, 15 * above.size)
        goes_on = line.text[0].islower() or CHINESE.match(line.text) is not None
        wraps += is_full and goes_on and not ends_sentence(above.text)
    return wraps >= max(2, 0.2 * len(lines))
