"""Write a document's table as text, with a line for each row that makes sense by itself."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_prep.readers.layout.blocks import Table
from data_prep.readers.layout.inline import notes_in, render_line, render_note
from data_prep.readers.tables import cues
from data_prep.readers.tables.body import Doubt
from data_prep.readers.tables.entries import Entry, Remark
from data_prep.readers.tables.grid import MAX_REPEATED, grid_rows, shortened
from data_prep.readers.tables.names import is_unnamed
from data_prep.readers.tables.reading import read_table

_MAX_CAPTION = 200
_NOTE_MARK = re.compile(r"\*+|[†‡§¶]+|\^\([a-z]\)|\[\w{1,4}\]")
_ALL_VALUES = re.compile(r"\b(?:doses?|values?|amounts?|figures?|units?)\b|单位|剂量", re.I)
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
    remarks = [entry.text for entry in entries if isinstance(entry, Remark)]
    notes = _TableNotes([*footnotes, *remarks, *notes_below])

    caption = render_line(table.caption)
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
        else:
            yield _row_line(entry, short_caption, notes)
    for footnote in dict.fromkeys(footnotes):
        if footnote not in notes.written:
            yield TableLine(footnote)


def is_table_note(text: str) -> bool:
    return _NOTE_MARK.match(text) is not None or gives_the_unit(text)


def gives_the_unit(note: str) -> bool:
    """Whether it is such as `All doses are in mg.`"""
    has_number = any(map(str.isdigit, note))
    is_short = len(note) < _MAX_CAPTION and not has_number
    return is_short and cues.mentions_unit(note) and _ALL_VALUES.search(note) is not None


class _TableNotes:
    """The notes of one table. Each is written again in the rows that it holds for."""

    def __init__(self, notes: Sequence[str]) -> None:
        self.written: set[str] = set()
        self._by_mark: dict[str, str] = {}
        self._for_all = ""
        for note in notes:
            for line in note.split("\n"):
                mark = _NOTE_MARK.match(line)
                if mark:
                    self._by_mark.setdefault(mark[0], line)
                elif gives_the_unit(line):
                    self._for_all = self._for_all or line

    def of(self, row: str) -> list[str]:
        marks = dict.fromkeys(_NOTE_MARK.findall(row))
        notes = [self._by_mark[mark] for mark in marks if mark in self._by_mark]
        notes = [shortened(note, MAX_REPEATED) for note in (*notes, self._for_all) if note]
        self.written.update(notes)
        return notes


def _row_line(entry: Entry, caption: str, notes: _TableNotes) -> TableLine:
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
    return TableLine(" — ".join([line, *notes.of(line)]), lead, is_row=True)


def _labelled(name: str, value: str) -> str:
    return value if is_unnamed(name) else f"{name}: {value}"


def _one_line(cell: str) -> str:
    """Two lines of a cell may be two values, which a space alone would run together."""
    return _RUNS_ON.sub(" ", cell).replace("\n", ", ")
