"""A printed spreadsheet sets a number right, and the text of the next cell left, a hair apart."""

import re
from collections import Counter
from itertools import pairwise

from data_prep.readers.formats.pdf.sheet import Box, Word

_NUMBER = re.compile(r"[-−]?\d[\d.,/-]*%?")
_WIDEST_GAP = 0.75  # as a share of the size. A wider one parts two cells by itself.
_SLACK = 0.3  # in points


def unseen_walls(words: list[Word]) -> list[Box]:
    """A wall after each number that ends just where a heading above it starts."""
    headings: dict[int, Word] = {}  # by where they start
    walls = []
    for before, word in pairwise(words):
        if word.after_space or word.from_ocr or abs(word.baseline - before.baseline) > 1:
            continue
        gap = (word.left - before.right) / word.size
        if gap > _WIDEST_GAP:
            headings.setdefault(round(word.left), word)
        elif gap > 0.1 and _NUMBER.fullmatch(before.text):
            near = [headings.get(round(word.left) + step) for step in (-1, 0, 1)]
            if any(heading and _heads(heading, word) for heading in near):
                x = (before.right + word.left) / 2
                walls.append(word.box._replace(left=x, right=x))
    # One such number may be chance.
    counts = Counter(round(wall.left) for wall in walls)
    return [wall for wall in walls if sum(counts[round(wall.left) + n] for n in (-1, 0, 1)) > 1]


def _heads(heading: Word, word: Word) -> bool:
    return heading.baseline < word.baseline and abs(heading.left - word.left) < _SLACK
