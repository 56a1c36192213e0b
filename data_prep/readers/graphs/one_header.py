"""Keep an unbroken run of rows under the header that it began with.

The table reader drops the header at a row that has words where the others have amounts, since in
a dose table that may be a second header. In a graph, it is just another edge.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path

from data_prep.readers.document import Record
from data_prep.readers.notices import notify
from data_prep.readers.tables.names import is_unnamed


def under_one_header(path: Path, records: Iterable[Record]) -> Iterator[Record]:
    """After a gap or a title another table may really start, and its rows stay as they are."""
    above: Record | None = None
    first_place = ""
    for record in records:
        current = record
        if above and _has_lost_header(record, above) and _is_next_row(record, above):
            current = Record(record.place, _under_names_of(above, record))
            first_place = first_place or record.place
        yield current
        above = current
    if first_place:
        notify(path, first_place, "for the graph, the header above holds from here on too")


def _has_lost_header(record: Record, above: Record) -> bool:
    return all(map(is_unnamed, record.fields)) and not all(map(is_unnamed, above.fields))


def _is_next_row(record: Record, above: Record) -> bool:
    sheet, _, number = above.place.rpartition(" ")
    return number.isdecimal() and record.place == f"{sheet} {int(number) + 1}"


def _under_names_of(above: Record, record: Record) -> dict[str, object]:
    names = list(above.fields)
    fields: dict[str, object] = dict.fromkeys(names, "")
    for index, (column, value) in enumerate(record.fields.items()):
        fields[names[index] if index < len(names) else column] = value
    return fields
