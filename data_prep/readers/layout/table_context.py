"""Find what belongs to a table among the blocks round it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from data_prep.readers.layout.blocks import Block, Heading, Note, Paragraph, Table
from data_prep.readers.layout.inline import is_bold, render, render_line, render_note
from data_prep.readers.tables import cues
from data_prep.readers.tables.notes import gives_the_unit, is_table_note

_TABLE_LABEL = re.compile(
    r"(?i:table|tab\.|附?表) ?[A-Z]?[\d一二三四五六七八九十][\d.-]*+(?! [a-z]| ?(?:[所显]示|列出))"
)
_MAX_CAPTION = 200
_MAX_TABLE_NOTES = 12


def with_table_context(given: Iterable[Block]) -> Iterator[tuple[Block, list[str]]]:
    """Give each table the caption above it, and the notes below it."""
    blocks = _with_headers_joined(given)
    side = 1 if _has_captions_below(blocks) else -1
    for index, block in enumerate(blocks):
        if not isinstance(block, Table):
            yield block, []
            continue
        beside = _text_at(blocks, index + side)
        is_caption = _is_numbered(beside) or (side < 0 and beside and _is_title(beside))
        if beside and is_caption and not block.caption:
            block = replace(block, caption=beside.text)
        following = blocks[index + 1 : index + 1 + _MAX_TABLE_NOTES]
        below = [_note_text(each) for each in following if each.place == block.place]
        yield block, list(takewhile(_may_be_a_note, below))


def _with_headers_joined(blocks: Iterable[Block]) -> list[Block]:
    """A web page keeps a header in view by making it a table of its own, above that of the rows."""
    joined: list[Block] = []
    for block in blocks:
        header = joined[-1] if joined else None
        if isinstance(block, Table) and isinstance(header, Table) and _heads(header, block):
            depth = max(cell.row + cell.rows for cell in header.cells)
            rows = [replace(cell, row=cell.row + depth) for cell in block.cells]
            joined[-1] = replace(header, cells=[*header.cells, *rows])
        else:
            joined.append(block)
    return joined


def _heads(header: Table, table: Table) -> bool:
    is_all_header = bool(header.cells) and all(cell.is_header for cell in header.cells)
    has_own_header = bool(table.caption) or any(cell.is_header for cell in table.cells)
    return is_all_header and not has_own_header and _width(header) == _width(table)


def _width(table: Table) -> int:
    filled = [cell for cell in table.cells if cell.text or not cell.is_header]
    return max((cell.column + cell.columns for cell in filled), default=0)


def _text_at(blocks: list[Block], index: int) -> Heading | Paragraph | None:
    block = blocks[index] if 0 <= index < len(blocks) else None
    return block if isinstance(block, Heading | Paragraph) else None


def _has_captions_below(blocks: list[Block]) -> bool:
    """A caption between two tables could be that of either, so the document's habit decides."""
    only_above = 0
    only_below = 0
    for index, block in enumerate(blocks):
        if isinstance(block, Table) and not block.caption:
            above = _is_numbered(_text_at(blocks, index - 1))
            below = _is_numbered(_text_at(blocks, index + 1))
            only_above += above and not below
            only_below += below and not above
    return only_below > only_above


def _is_numbered(block: Heading | Paragraph | None) -> bool:
    """Whether it is such as `Table 2. Doses`, and not a sentence such as `Table 2 shows ...`."""
    return block is not None and _TABLE_LABEL.match(render_line(block.text)) is not None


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
