"""Turn blocks into one document, whose sections can be cited."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from data_prep.readers.document import Document, Unreadable, join_parts
from data_prep.readers.layout.blocks import (
    Block,
    Heading,
    ListItem,
    Note,
    Paragraph,
    Table,
    Text,
    TextRun,
)
from data_prep.readers.layout.inline import (
    has_hidden_text,
    notes_in,
    render,
    render_line,
    render_note,
)
from data_prep.readers.layout.pending_notices import PendingNotices
from data_prep.readers.layout.table_context import with_table_context
from data_prep.readers.layout.table_text import TableLine, table_lines
from data_prep.readers.tables import cues
from data_prep.readers.tables.grid import SparseTable

_UNKNOWN_SIGN = re.compile("[\ue000-\uf8ff\ufffd]")
_HIDDEN = "hidden text was left out"
_UNKNOWN = "a sign could not be read, and stands as \ufffd. Check any dose beside it"


def render_document(path: Path, title: str, blocks: Iterable[Block]) -> Document:
    notices = PendingNotices(path)
    sections = _Sections(notices)
    try:
        for block, notes_below in with_table_context(blocks):
            sections.add(block, notes_below)
    except SparseTable as error:
        raise Unreadable(path, str(error)) from None
    notices.send()
    parts = [(place, "\n".join(lines)) for place, lines in sections.parts]
    document = join_parts(path, title, parts)
    parents = [above for above, (_, text) in zip(sections.parents, parts, strict=True) if text]
    return replace(document, parents=tuple(parents), table_rows=sections.table_rows)


def sole_heading(blocks: Sequence[Block]) -> str:
    """The heading that stands over all others. The first of two drugs' headings is no title."""
    headings = [block for block in blocks if isinstance(block, Heading)]
    top = [heading for heading in headings if heading.level <= headings[0].level]
    return render_line(top[0].text) if len(top) == 1 and top[0].level <= 1 else ""


def as_one_text(blocks: Sequence[Block]) -> Text:
    """The blocks of a cell or of a note, which can hold only runs."""
    text: list[Text] = []
    for block in blocks:
        if text:
            text.append([TextRun("\n")])
        if block.place.endswith("(OCR)"):  # A cell has no place of its own to carry the mark.
            text.append([TextRun("(OCR) ")])
        if isinstance(block, Table):
            lines = table_lines(block, [], doubt=lambda number, message: None)
            text.append([TextRun("\n".join(line.text for line in lines))])
        elif isinstance(block, ListItem):
            text += [[TextRun(f"{block.marker} ")], block.text]
        elif isinstance(block, Note):
            text.append([TextRun(render_note(block))])
        else:
            text.append(block.text)
    return [piece for part in text for piece in part]


class _Sections:
    """The lines that have been written so far, under the places that cite them."""

    def __init__(self, notices: PendingNotices) -> None:
        self.parts: list[tuple[str, list[str]]] = []
        self.parents: list[tuple[str, ...]] = []
        self.table_rows: dict[str, str] = {}
        self._notices = notices
        self._headings: list[tuple[int, str]] = []
        self._table_count = 0

    def add(self, block: Block, notes_below: Sequence[str]) -> None:
        heading = render_line(block.text) if isinstance(block, Heading) else ""
        if isinstance(block, Heading) and heading:
            self._headings = [each for each in self._headings if each[0] < block.level]
            self._headings.append((block.level, heading))
        section = f"§ {self._headings[-1][1]}" if self._headings else ""
        place = block.place or section
        is_new_section = bool(heading) and not block.place
        if is_new_section or not self.parts or self.parts[-1][0] != place:
            self.parts.append((place, []))
            # On a page, headings are only inferred, and a missed one would name the wrong drug.
            above = self._headings[:-1] if place == section else []
            self.parents.append(tuple(text for _, text in above))

        if any(map(has_hidden_text, _texts_of(block))):
            self._notices.add(place, _HIDDEN)
        for line in self._lines(block, place, notes_below):
            text = self._with_unknown_signs(line.text, place)
            if text:
                self.parts[-1][1].append(text)
            if line.is_row:
                self.table_rows[text] = line.lead

    def _lines(self, block: Block, place: str, notes_below: Sequence[str]) -> Iterator[TableLine]:
        if isinstance(block, Table):
            self._table_count += 1
            where = place if block.place else f"table {self._table_count}"

            def doubt(number: int, message: str) -> None:
                self._notices.add(where, message)

            yield from table_lines(block, notes_below, doubt)
            return
        if isinstance(block, Note):
            yield TableLine(render_note(block))
        elif isinstance(block, Heading):
            yield TableLine(render_line(block.text))
        elif isinstance(block, ListItem) and render(block.text):
            yield TableLine("  " * block.depth + f"{block.marker} {render(block.text)}".strip())
        else:
            yield TableLine(render(block.text, isinstance(block, Paragraph) and block.is_aligned))
        for note in notes_in(block.text):
            yield TableLine(render_note(note))

    def _with_unknown_signs(self, text: str, place: str) -> str:
        """A private character shows as nothing, which would turn 75 µg into 75 g."""
        text, count = _UNKNOWN_SIGN.subn("\ufffd", text)
        if count and text.startswith("\ufffd ") and not cues.is_value(text[2:]):
            text = "•" + text[1:]  # It is the bullet of some picture font.
            count -= 1
        if count:
            self._notices.add(place, _UNKNOWN)
        return text


def _texts_of(block: Block) -> list[Text]:
    if isinstance(block, Table):
        return [block.caption, *(cell.text for cell in block.cells)]
    return [block.text]
