"""Run every finder over a text, and over the cells of its tables."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.births import birth_dates
from data_prep.corpus.text.identifiers.chinese.addresses import chinese_addresses
from data_prep.corpus.text.identifiers.chinese.names import chinese_names
from data_prep.corpus.text.identifiers.english.addresses import english_addresses
from data_prep.corpus.text.identifiers.english.names import english_names
from data_prep.corpus.text.identifiers.numbers import numbers
from data_prep.corpus.text.identifiers.spans import Note, Span, note_of, without_overlaps

_CELL = re.compile(r"[^|\t]*[|\t]?")
_LINE = re.compile(r".+")
_LONGEST_HEADER = 30
_PERSONAL_HEADER = re.compile(
    r"姓名|住院号|出生|身份证|电话|住址|\b(?:mrn|dob|birth|phone|address|nhs|name|patient)\b"
)


def find(text: str, *, about_patients: bool) -> list[Span]:
    """The places of the identifiers, in order and without overlaps."""
    note = note_of(text, about_patients)
    spans = _found_in(note)
    if "|" in note.text or "\t" in note.text:
        spans += _found_in_columns(note)
    return without_overlaps(spans)


def _found_in(note: Note) -> list[Span]:
    spans = list(numbers(note))
    names = []
    if note.has_chinese:
        spans += chinese_addresses(note)
        names += chinese_names(note)
    if note.has_english:
        spans += english_addresses(note)
        names += english_names(note)
    return [*spans, *birth_dates(note, names), *names]


def _found_in_columns(note: Note) -> Iterator[Span]:
    """Read each cell of a table of people as `header: cell`."""
    headers: list[str] = []
    for line in _LINE.finditer(note.text):
        cells = [cell for cell in _CELL.finditer(note.text, *line.span()) if cell[0]]
        if len(cells) != len(headers):
            headers = _personal_headers(cells)
            continue
        # The row is read whole, since a `Name` is a person's only beside a person's details.
        row = ""
        origins: list[int | None] = []  # where each character of `row` stands in the text
        for header, cell in zip(headers, cells, strict=True):
            value = cell[0].rstrip("|\t")
            row += f"{header}: {value};\n"
            origins += [None] * len(f"{header}: ")
            origins += [*range(cell.start(), cell.start() + len(value)), None, None]
        for start, end, kind in _found_in(note_of(row, note.is_about_patients)):
            first, last = origins[start], origins[end - 1]
            if first is not None and last is not None:
                yield Span(first, last + 1, kind)


def _personal_headers(cells: list[re.Match[str]]) -> list[str]:
    headers = [cell[0].strip("|\t *") for cell in cells]
    joined = " ".join(headers).lower()
    are_short = all(len(header) <= _LONGEST_HEADER for header in headers)
    has_values = re.search(r"[\d:]", joined) is not None
    if len(headers) > 1 and are_short and not has_values and _PERSONAL_HEADER.search(joined):
        return headers
    return []
