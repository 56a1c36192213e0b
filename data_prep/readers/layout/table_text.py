"""Write a document's table as text, with a line for each row that makes sense by itself."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_prep.readers.layout.blocks import Table
from data_prep.readers.layout.inline import notes_in, render_line, render_note
from data_prep.readers.tables import cues
from data_prep.readers.tables.entries import Doubt, Entry, Remark
from data_prep.readers.tables.grid import grid_rows, shortened
from data_prep.readers.tables.names import is_unnamed
from data_prep.readers.tables.notes import add_notes
from data_prep.readers.tables.reading import read_table

_MAX_CAPTION = 200
_RUNS_ON = re.compile(r"(?<=[,;:.，；：。、/–~(（-])\n|\n(?=[a-z(（])")


class TableLine(NamedTuple):
    text: str
    lead: str = ""  # What a row is about. If the row has to be cut, each piece needs this.
    is_row: bool = False


def table_lines(table: Table, notes_below: Sequence[str], doubt: Doubt) -> Iterator[TableLine]:
    """`notes_below` are the paragraphs that follow the table, which its marks may point to."""
    cells = sorted(table.cells, key=lambda cell: (cell.row, cell.column))
    entries = list(read_table(grid_rows(cells), doubt))
    texts = [table.caption, *(cell.text for cell in cells)]
    footnotes = [render_note(note) for text in texts for note in notes_in(text)]
    caption = render_line(table.caption)
    add_notes(entries, [*footnotes, *notes_below], caption)
    written = {note for entry in entries if isinstance(entry, Entry) for note in entry.notes}

    short_caption = shortened(caption, _MAX_CAPTION)
    if short_caption != caption or not any(isinstance(entry, Entry) for entry in entries):
        yield TableLine(caption)
    titles = {entry.title for entry in entries if isinstance(entry, Entry)}
    for entry in entries:
        if isinstance(entry, Remark):
            if entry.title not in titles:
                titles.add(entry.title)
                yield TableLine(entry.title)
            yield TableLine(entry.text)
        elif any(entry.fields.values()):
            yield _row_line(entry, short_caption)
    for footnote in dict.fromkeys(footnotes):
        if footnote not in written:
            yield TableLine(footnote)


def _row_line(entry: Entry, caption: str) -> TableLine:
    context = [text for text in (caption, entry.title, entry.section) if text]
    values = {name: _one_line(value) for name, value in entry.fields.items()}
    if entry.has_header:
        cells = [_labelled(name, value) for name, value in values.items() if value]
        row = "; ".join(cells)
    else:
        cells = list(values.values())
        row = " | ".join(cells).strip()
    line = " — ".join([*context, row])
    subjects = [_labelled(name, values[name]) for name in values if cues.is_subject_label(name)]
    labels = "; ".join(dict.fromkeys([cells[0], *subjects[:1]]))
    lead = " — ".join([*context, shortened(labels, _MAX_CAPTION)])
    return TableLine(" — ".join([line, *entry.notes]), lead, is_row=True)


def _labelled(name: str, value: str) -> str:
    return value if is_unnamed(name) else f"{name}: {value}"


def _one_line(cell: str) -> str:
    """Two lines of a cell may be two values, which a space alone would run together."""
    return _RUNS_ON.sub(" ", cell).replace("\n", " | " if "; " in cell else ", ")
