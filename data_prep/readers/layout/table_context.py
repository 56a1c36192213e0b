"""Find what belongs to a table among the blocks round it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from data_prep.readers.layout.blocks import Block, Heading, Note, Paragraph, Table, Text, TextRun
from data_prep.readers.layout.inline import (
    has_hidden_text,
    is_bold,
    render,
    render_line,
    render_note,
)
from data_prep.readers.tables import cues
from data_prep.readers.tables.notes import gives_the_unit, is_table_note

_TABLE_LABEL = re.compile(
    r"(?i:table|tab\.|附?表) ?[A-Z]?[\d一二三四五六七八九十][\d.-]*+(?! [a-z]| ?(?:[所显]示|列出))"
)
_CONTINUED = re.compile(
    r"[(（]?(?:续上?表|接上[表页]) ?[\d.-]*[)）]?"
    r"|(?:(?:table|表) ?[\d.-]+[ ,]*)?[(（]?(?:continued|cont['’.]?d?\.?|续)[)）]?",
    re.I,
)
_SPACE = TextRun(" ")
_MAX_CAPTION = 200
_MAX_CAPTION_LINES = 3
_MAX_TABLE_NOTES = 12


def with_table_context(given: Iterable[Block]) -> Iterator[tuple[Block, list[str]]]:
    """Give each table the caption above it, and the notes below it."""
    blocks = _with_parts_joined(_shown(given))
    has_captions_below = _has_captions_below(blocks)
    for index, block in enumerate(blocks):
        if not isinstance(block, Table):
            yield block, []
            continue
        if block.caption:
            lines = [block.caption]
        elif has_captions_below:
            lines = _line_below(blocks, index)
        else:
            lines = _lines_above(blocks, index)
        block = replace(block, caption=[piece for line in lines for piece in (*line, _SPACE)])
        following = blocks[index + 1 : index + 1 + _MAX_TABLE_NOTES]
        below = [_note_text(each) for each in following if each.place == block.place]
        yield block, list(takewhile(_may_be_a_note, below))


def _with_parts_joined(given: Iterable[Block]) -> list[Block]:
    """Join a table to its continuation, or to its header where a web page sets that apart."""
    joined: list[Block] = []
    for block in given:
        if not isinstance(block, Table):
            joined.append(block)
            continue
        is_continued = _is_continued(_text_at(joined, len(joined) - 1))
        index = len(joined) - (2 if is_continued else 1)
        first = joined[index] if index >= 0 else None
        goes_on = is_continued or _is_continued(block.caption)
        if isinstance(first, Table) and _is_first_part(first, block, goes_on):
            depth = max(cell.row + cell.rows for cell in first.cells)
            rows = [replace(cell, row=cell.row + depth) for cell in block.cells]
            joined[index:] = [replace(first, cells=[*first.cells, *rows])]
        else:
            joined.append(block)
    return joined


def _shown(blocks: Iterable[Block]) -> Iterator[Block]:
    """Leave out the blank paragraphs that only make room."""
    for block in blocks:
        if not isinstance(block, Paragraph) or render(block.text) or has_hidden_text(block.text):
            yield block


def _is_continued(text: Text) -> bool:
    return _CONTINUED.fullmatch(render_line(text)) is not None


def _is_first_part(first: Table, table: Table, goes_on: bool) -> bool:
    if not first.cells or first.place != table.place or _width(first) != _width(table):
        return False
    has_own_header = bool(table.caption) or any(cell.is_header for cell in table.cells)
    return goes_on or (all(cell.is_header for cell in first.cells) and not has_own_header)


def _width(table: Table) -> int:
    filled = [cell for cell in table.cells if cell.text or not cell.is_header]
    return max((cell.column + cell.columns for cell in filled), default=0)


def _text_at(blocks: list[Block], index: int) -> Text:
    block = blocks[index] if 0 <= index < len(blocks) else None
    return block.text if isinstance(block, Heading | Paragraph) else []


def _lines_above(blocks: list[Block], index: int) -> list[Text]:
    """A table's caption. A line such as `Unit: mg` may stand between the two."""
    lines: list[Text] = []
    passed_a_sentence = False
    for position in reversed(range(max(0, index - _MAX_CAPTION_LINES), index)):
        block = blocks[position]
        if not isinstance(block, Heading | Paragraph):
            break
        if _is_numbered(block.text):
            return [] if passed_a_sentence else [block.text, *lines]
        is_short = isinstance(block, Paragraph) and len(render_line(block.text)) < _MAX_CAPTION
        if _is_title(block):
            lines.insert(0, block.text)
            if is_bold(block.text) and passed_a_sentence:
                return lines
        elif is_short and not lines:
            passed_a_sentence = True  # It may stand between a drug's name in bold and its table.
        else:
            break
    if passed_a_sentence:
        return []
    # With no number to show where it starts, it is the last line, or the one that a unit follows.
    has_unit_line = bool(lines) and gives_the_unit(render_line(lines[-1]))
    return lines[-2:] if has_unit_line else lines[-1:]


def _line_below(blocks: list[Block], index: int) -> list[Text]:
    """Under a table, only a numbered line can be its caption."""
    text = _text_at(blocks, index + 1)
    return [text] if _is_numbered(text) else []


def _has_captions_below(blocks: list[Block]) -> bool:
    """A caption between two tables could be that of either, so the document's habit decides."""
    only_above = 0
    only_below = 0
    for index, block in enumerate(blocks):
        if isinstance(block, Table) and not block.caption:
            above = any(map(_is_numbered, _lines_above(blocks, index)))
            below = bool(_line_below(blocks, index))
            only_above += above and not below
            only_below += below and not above
    return only_below > only_above


def _is_numbered(text: Text) -> bool:
    """Whether it is such as `Table 2. Doses`, and not a sentence such as `Table 2 shows ...`."""
    return _TABLE_LABEL.match(render_line(text)) is not None


def _is_title(block: Heading | Paragraph) -> bool:
    text = render_line(block.text)
    if isinstance(block, Heading):
        return bool(block.place)  # Other headings cite the table, and so come with each chunk.
    if text.startswith(tuple("•·▪◦-–")):
        return False
    # A line with a number in it may be another drug's dose, unless it is set as a title.
    is_sentence = text.endswith((".", "。", "!", "?", "？"))
    is_bare_name = not is_sentence and not any(map(str.isdigit, text))
    is_title = is_bare_name or is_bold(block.text) or text.endswith((":", "："))
    return (
        len(text) <= _MAX_CAPTION
        and not cues.is_remark(text)
        and (is_title or gives_the_unit(text))
    )


def _note_text(block: Block) -> str:
    if isinstance(block, Note):
        return render_note(block)
    return render(block.text) if isinstance(block, Paragraph) else ""


def _may_be_a_note(text: str) -> bool:
    return is_table_note(text) or (bool(text) and cues.is_remark(text))
