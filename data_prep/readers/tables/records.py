"""The rows of a sheet or a CSV file as records."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from data_prep.readers.document import Document, Record, make_document
from data_prep.readers.layout.pending_notices import PendingNotices
from data_prep.readers.tables import cues
from data_prep.readers.tables.entries import Remark
from data_prep.readers.tables.grid import GridRow
from data_prep.readers.tables.reading import read_sheet


def sheet_records(
    path: Path, rows: Iterable[GridRow], notices: PendingNotices, place: str, title: str = ""
) -> Iterator[Record | Document]:
    """`place` is what stands before a row's number. `title` is the sheet's name, if it has one."""

    def doubt(number: int, message: str) -> None:
        notices.add(f"{place} {number}", message)

    for entry in read_sheet(rows, doubt):
        where = f"{place} {entry.number}"
        whole_title = ", ".join(filter(None, (title, entry.title)))
        if isinstance(entry, Remark):
            yield make_document(path, whole_title, entry.text, where)
            continue
        context = {}
        if entry.title and cues.mentions_unit(entry.title):
            context["table"] = entry.title  # Without it, the row's numbers would have no unit.
        if entry.section:
            context["section" if "section" not in entry.fields else "band"] = entry.section
        fields = context | entry.fields if context else entry.fields
        if entry.notes:
            fields = fields | {"table note": " ".join(entry.notes)}
        yield Record(where, fields, whole_title)
