"""Whether two texts are the same paragraphs in another order.

Order can carry a fact: if two paragraphs on doses change places, each may now stand under the
other's drug. So only whole sections move, and only in a text where none could pass for another.
"""

import re
from collections import Counter
from typing import NamedTuple

from data_prep.corpus.matching.wording import LINE, QUESTION, STOP, Wording

_SHORTEST_PARAGRAPH = 40  # In bytes, so this is about 7 words, or 13 Han characters.
_GRAM = 12  # bytes
_MOST_SHARED = 0.5  # A block that shares more of its grams with the others comes from a template.
_DOSE = re.compile(
    r"\d(?:[mμunk]?g|mcg|ml|\^?m?i?u|mmol|meq|units?|tablets?|drops?|puffs?|[a-z]*grams?)(?![a-z])"
    r"|[\d一二两三四五六七八九十百半](?:[毫微]?[克升]|[片粒丸滴袋次]|单位)|每[日天周月晚]"
    r"|(?<![a-z])(?:once|twice|daily|nightly|weekly|monthly|[btq]id|qd|q\d+h)(?![a-z])"
)
_REFERS_BACK = re.compile(
    r"(?:its?|they|this|these|he|she|the (?:drug|disease|condition))\b|[它其该此这本他她]"
)


class Block(NamedTuple):
    """A paragraph, or a heading with all that stands under it."""

    words: str
    marks: tuple[tuple[int, int], ...]  # the place and the kind of each mark inside it


class Contents(NamedTuple):
    """Two texts that differ only in the order of their blocks have equal contents."""

    title: Block | None
    blocks: tuple[Block, ...]


def contents(text: Wording) -> Contents:
    # A first heading is the title, unless it heads paragraphs as the later headings do.
    lines = _lines(text)
    headings = [number for number, line in enumerate(lines) if not line.is_paragraph]
    has_title = headings == [0] or headings[:2] == [0, 1]
    title = lines.pop(0).block if has_title else None

    # A heading opens a section. So does each paragraph that stands under no heading.
    sections: list[list[_Line]] = []
    for line in lines:
        if not sections:
            opens_section = True
        elif line.is_paragraph:
            opens_section = sections[-1][0].is_paragraph
        else:
            opens_section = sections[-1][-1].is_paragraph
        if opens_section:
            sections.append([])
        sections[-1].append(line)
    return Contents(title, tuple(sorted(map(_joined, sections))))


def order_is_free(text: Contents) -> bool:
    """Whether no block could take the place of another and so speak of something else."""
    blocks = [block.words for block in text.blocks]
    with_dose = sum(bool(_DOSE.search(block)) for block in blocks)
    referring_back = sum(bool(_REFERS_BACK.match(block)) for block in blocks)
    headings = [block.partition("\n")[0] for block in blocks]
    if with_dose > 1 or referring_back > 1 or len(set(headings)) < len(headings):
        return False

    grams = [_grams(block) for block in blocks]
    blocks_with = Counter(gram for own in grams for gram in own)
    for own in grams:
        shared = sum(blocks_with[gram] > 1 for gram in own)
        if shared > _MOST_SHARED * len(own):
            return False
    return len(blocks) > 1


class _Line(NamedTuple):
    block: Block
    is_paragraph: bool  # Otherwise it is a heading, a question, an item of a list or a table's row.


def _lines(text: Wording) -> list[_Line]:
    lines = []
    start = 0
    marks: list[tuple[int, int]] = []
    for place, mark in zip(text.places, text.marks, strict=True):
        if mark:
            marks.append((place - start, mark))
        if not mark & LINE:
            continue
        words = text.words[start:place]
        is_statement = mark & (STOP | QUESTION) == STOP
        is_paragraph = is_statement and len(words.encode()) >= _SHORTEST_PARAGRAPH
        lines.append(_Line(Block(words, tuple(marks)), is_paragraph))
        start = place + 1 if text.words.startswith(" ", place) else place
        marks = []
    return lines


def _joined(lines: list[_Line]) -> Block:
    words = "\n".join(line.block.words for line in lines)
    return Block(words, tuple(mark for line in lines for mark in line.block.marks))


def _grams(words: str) -> set[bytes]:
    encoded = words.encode()
    return {encoded[start : start + _GRAM] for start in range(len(encoded) - _GRAM + 1)}
