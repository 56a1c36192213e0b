"""Rows of CSV, TSV and Parquet files, as people really save them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from data_prep.readers.document import Document, Record, Unreadable
from data_prep.readers.fields import is_known_key
from data_prep.readers.files import (
    MAX_LINE_CHARACTERS,
    file_type,
    open_binary,
    read_lines,
    unix_newlines,
)
from data_prep.readers.layout.fonts import as_shown
from data_prep.readers.layout.pending_notices import PendingNotices
from data_prep.readers.tables.grid import GridRow
from data_prep.readers.tables.records import sheet_records
from tcrag_core.errors import first_line

_SAMPLE_ROWS = 200
_SEPARATORS = ",\t;|，"
_NO_SEPARATOR = "\0"
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)  # Excel reads this first line.
_COMMA_OUTSIDE_NUMBER = re.compile(r"(?<!\d),|,(?!\d{3}\b)")
_SWALLOWED = "a quoted cell runs over lines that look like rows. If they are, remove its quotes"
_AS_TEXT = re.compile(r'="([^"]*)"')  # An export writes ="0.50" to stop Excel from changing it.
_FENCE = re.compile(r"```\w*")  # A table that was pasted from a chat stands between such lines.
csv.field_size_limit(MAX_LINE_CHARACTERS)


TableRow = tuple[int, list[str]]  # the row's number as a spreadsheet shows it, and its cells


class _Merit(NamedTuple):
    """How well a separator fits a file. A later field breaks a tie in an earlier one."""

    score: float
    is_usual: bool
    width: int


def delimited_records(path: Path) -> Iterator[Record | Document]:
    lines = read_lines(path)
    sample = list(islice(lines, 5 * _SAMPLE_ROWS))
    declared = _DECLARED_SEPARATOR.fullmatch(sample[0]) if sample else None
    if declared:
        separator = declared[1]
        sample = sample[1:]
    else:
        usual = "," if file_type(path) == ".csv" else "\t"
        separator = _separator(sample, usual)
    notices = PendingNotices(path)
    rows = _filled_rows(_rows(path, chain(sample, lines), separator, notices))
    yield from sheet_records(path, _with_mmlu_header(rows), notices, "row")
    notices.send()


def parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with open_binary(path) as file:
            batches = pyarrow.parquet.ParquetFile(file).iter_batches(batch_size=1024)
            rows = chain.from_iterable(batch.to_pylist() for batch in batches)
            for number, fields in enumerate(rows, 1):
                yield Record(f"row {number}", fields)
    except (pyarrow.ArrowException, OverflowError, ValueError) as error:
        raise Unreadable(path, f"not a readable Parquet file ({first_line(error)})") from error


def _separator(sample: list[str], usual: str) -> str:
    """The separator that gives most rows one width, and that a header row has too."""
    merits = {separator: _merit(sample, separator, usual) for separator in _SEPARATORS}
    first_row = next((line.strip().strip('"') for line in sample if line.strip()), "")

    # A file may be one column of prose or of numbers such as 1,000, whose commas separate nothing.
    only_in_numbers = "," not in first_row and not _COMMA_OUTSIDE_NUMBER.search("".join(sample))
    plausible = _SEPARATORS.replace(",", "") if only_in_numbers else _SEPARATORS
    best_score = max(merits[separator].score for separator in plausible)
    is_one_named_column = is_known_key(first_row) and best_score <= 1
    is_one_column_of_numbers = only_in_numbers and best_score == 0
    if is_one_named_column or is_one_column_of_numbers:
        return _NO_SEPARATOR
    return max(_SEPARATORS, key=lambda separator: merits[separator])


def _merit(sample: list[str], separator: str, usual: str) -> _Merit:
    """The score is the share of rows that have the commonest width, plus 1 for a known header."""
    rows = [row for row in csv.reader(sample, delimiter=separator) if any(row)]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    score = 0.0
    if width > 1:
        score = count / len(rows)
        header = next(row for row in rows if len(row) == width)
        if any(map(is_known_key, header)):
            score += 1
    return _Merit(score=score, is_usual=separator == usual, width=width)


def _rows(
    path: Path, lines: Iterable[str], separator: str, notices: PendingNotices
) -> Iterator[TableRow]:
    """Parse row by row, so that a quote which never closes cannot swallow the rest of the file."""
    taken: list[str] = []  # the lines of the row that is being parsed
    ended = False

    def feed() -> Iterator[str]:
        nonlocal ended
        for line in lines:
            taken.append(line)
            yield line.replace("\r\r\n", "\n")
        ended = True

    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True)
    for number, cells in enumerate(reader, 1):
        if ended or (len(taken) > 1 and not _well_quoted(taken, separator)):
            raise Unreadable(path, f"row {number} opens a quote that it does not close")
        if len(taken) == 1 and '"' in taken[0] and not _well_quoted(taken, separator):
            cells = _loosely_quoted(taken[0], separator, cells)
        if len(taken) > 1 and _are_whole_rows(taken, separator, len(cells)):
            notices.add(f"row {number}", _SWALLOWED)
        taken.clear()
        yield number, cells


def _are_whole_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether the lines of one quoted row could each be a row, with quotes that are only text."""
    is_prose = separator == "," and any(", " in line for line in lines)
    return width > 2 and not is_prose and all(line.count(separator) == width - 1 for line in lines)


def _well_quoted(lines: list[str], separator: str) -> bool:
    padded = re.compile(f'(?<=") +(?={re.escape(separator)}|\r|$)')
    tight = (padded.sub("", line) for line in lines)
    try:
        list(csv.reader(tight, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _loosely_quoted(line: str, separator: str, cells: list[str]) -> list[str]:
    """Keep the quotes of an unescaped cell such as `"Dished face" profile`."""
    literal = line.rstrip("\r\n").split(separator)
    return literal if len(literal) == len(cells) else cells


def _filled_rows(rows: Iterable[TableRow]) -> Iterator[GridRow]:
    for number, cells in rows:
        stripped = [cell.strip() for cell in cells]
        whole_row = "".join(stripped)
        if '="' in whole_row or _as_shown(whole_row) != whole_row:
            stripped = [_as_shown(cell) for cell in stripped]
        if whole_row and not _FENCE.fullmatch(stripped[0]):
            yield GridRow(number, stripped, indent=_indent(cells[0]))


def _as_shown(cell: str) -> str:
    wrapped = _AS_TEXT.fullmatch(cell)
    if wrapped:
        cell = wrapped[1]
    if "\r" in cell:
        cell = unix_newlines(cell)
    return as_shown(cell, font="")


def _indent(cell: str) -> int:
    return len(cell) - len(cell.lstrip())


def _with_mmlu_header(rows: Iterator[GridRow]) -> Iterator[GridRow]:
    """MMLU has no header, and is known by its shape."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    is_mmlu = all(len(row.cells) == 6 and row.cells[5] in ("A", "B", "C", "D") for row in sample)
    header = [GridRow(0, ["question", "A", "B", "C", "D", "answer"])] if is_mmlu else []
    return chain(header, sample, rows)
