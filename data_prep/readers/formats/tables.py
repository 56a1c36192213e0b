"""Rows of CSV, TSV, XLSX and Parquet files, as people really save them."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from data_prep.readers.document import Record, Unreadable
from data_prep.readers.fields import is_known_key, is_quantity
from data_prep.readers.files import (
    MAX_LINE_CHARACTERS,
    file_type,
    read_bytes,
    read_lines,
    read_office_file,
    unix_newlines,
)
from tcrag_core.errors import first_line

TableRow = tuple[int, list[str]]  # the row's number as a spreadsheet shows it, and its cells

_SAMPLE_ROWS = 200
_SEPARATORS = ",\t;|，"
_NUMBER = re.compile(r"[-+]?[\d.,]+")
_FENCE = re.compile(r"```\w*")
csv.field_size_limit(MAX_LINE_CHARACTERS)


def delimited_records(path: Path) -> Iterator[Record]:
    lines = read_lines(path)
    sample = list(islice(lines, 5 * _SAMPLE_ROWS))
    if sample and (declared := re.fullmatch(r'"?sep=(.)"?\s*', sample[0], re.IGNORECASE)):
        separator, sample = declared[1], sample[1:]
    else:
        separator = _separator(sample, "," if file_type(path) == ".csv" else "\t")
    return _records(_rows(path, chain(sample, lines), separator), "row")


def workbook_records(path: Path) -> Iterator[Record]:
    import openpyxl

    data = read_office_file(path)
    try:
        for sheet in openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size, which would hide rows
            rows = ([_shown(cell) for cell in row] for row in sheet.iter_rows())
            yield from _records(enumerate(rows, 1), f"sheet {sheet.title}, row")
    except Exception as error:  # openpyxl passes on whatever its XML parser raises
        raise Unreadable(path, f"not a readable workbook ({first_line(error)})") from error


def parquet_records(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        source = io.BytesIO(read_bytes(path)) if path.suffix.lower() == ".gz" else path
        batches = pyarrow.parquet.ParquetFile(source).iter_batches(batch_size=1024)
        for number, fields in enumerate(chain.from_iterable(b.to_pylist() for b in batches), 1):
            yield Record(f"row {number}", fields)
    except (pyarrow.ArrowException, OverflowError, ValueError) as error:
        raise Unreadable(path, f"not a readable Parquet file ({first_line(error)})") from error


def _shown(cell: Any) -> str:
    text = _formatted(cell.value, cell.number_format or "")
    return f"~~{text}~~" if text and cell.font.strike else text


def _formatted(value: object, number_format: str) -> str:
    """A workbook cell as the user sees it: 5%, 5 mg and 0389 are all stored as plain numbers."""
    if isinstance(value, float | int) and not isinstance(value, bool):
        pattern = re.sub(r"\[.*?\]|[_*].", "", number_format).partition(";")[0]
        literals = re.findall(r'"(.*?)"|\\(.)', pattern)
        unit = "".join(quoted or escaped for quoted, escaped in literals).strip()
        digits = re.sub(r'".*?"|\\.', "", pattern).strip()
        text = f"{value * 100:.12g}%" if "%" in digits else f"{value:.15g}"
        text = text.zfill(len(digits)) if set(digits) == {"0"} else text
        return f"{text} {unit}".strip()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)


def _separator(sample: list[str], usual: str) -> str:
    """The separator that gives most rows one width, and that a header row has too."""

    def merit(separator: str) -> tuple[float, bool, int]:
        rows = [row for row in csv.reader(sample, delimiter=separator) if any(row)]
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        first = next((row for row in rows if len(row) == width), [])
        named = any(map(is_known_key, first))
        share = count / len(rows) if width > 1 else 0
        return share + (named and width > 1), separator == usual, width

    first = next((line.strip().strip('"') for line in sample if line.strip()), "")
    thousands = "," not in first and not re.search(r"(?<!\d),|,(?!\d{3}\b)", "".join(sample))
    others = max(map(merit, _SEPARATORS.replace(",", "") if thousands else _SEPARATORS))[0]
    if (is_known_key(first) and others <= 1) or (thousands and not others):
        return "\0"  # one column of prose, whose commas separate nothing
    return max(_SEPARATORS, key=merit)


def _rows(path: Path, lines: Iterable[str], separator: str) -> Iterator[TableRow]:
    """Parse row by row, so that a quote which never closes cannot swallow the rest of the file."""
    taken: list[str] = []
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
        taken.clear()
        yield number, cells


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


def _records(rows: Iterable[TableRow], place: str) -> Iterator[Record]:
    stripped = ((number, [cell.strip() for cell in cells]) for number, cells in rows)
    # A table pasted from a chat stands between ``` lines.
    filled = (row for row in stripped if any(row[1]) and not _FENCE.fullmatch(row[1][0]))
    sample = list(islice(filled, _SAMPLE_ROWS))
    if not sample:
        return
    header, first_data_row = _header([cells for _, cells in sample])
    names = _distinct(header)
    for number, cells in chain(sample[first_data_row:], filled):
        if cells == header:  # files joined end to end repeat their header
            continue
        names += (f"column {n + 1}" for n in range(len(names), len(cells)))
        values = [unix_newlines(cell) if "\r" in cell else cell for cell in cells]
        values += [""] * (len(header) - len(values))
        yield Record(f"{place} {number}", dict(zip(names, values, strict=False)))


def _header(rows: list[list[str]]) -> tuple[list[str], int]:
    """The column names, and the index of the first row of data. Titles above them are passed."""
    if all(len(row) == 6 and row[5] in ("A", "B", "C", "D") for row in rows):  # as MMLU ships
        return ["question", "A", "B", "C", "D", "answer"], 0
    counts = [sum(map(bool, row)) for row in rows]
    typical = max(Counter(counts).items(), key=lambda item: (item[1], item[0]))[0]
    # A header may leave one name out (pandas's index), but a title fills half a row at most.
    wide = [i for i, n in enumerate(counts) if n >= typical - 1 and n > typical / 2]
    named = (i for i in wide[:10] if sum(map(is_known_key, rows[i])) >= min(2, typical))
    index = next(named, wide[0])
    if any(map(is_known_key, rows[index])):
        return rows[index], index + 1
    if _is_data(rows[index]):  # so the header is narrower than most rows, or there is none
        index = next((i for i in range(index) if counts[i] > 1), index)
        return ([], index) if _is_data(rows[index]) else (rows[index], index + 1)
    below = rows[index + 1] if index + 1 < len(rows) else []
    if index > 0 and counts[index - 1] > 1 and _repeats(rows[index]):
        return _stacked(rows[index - 1], rows[index]), index + 1
    if "" in rows[index][1:] and _repeats(below) and not _is_data(below):
        return _stacked(rows[index], below), index + 2
    return rows[index], index + 1


def _repeats(row: list[str]) -> bool:
    return len(set(filter(None, row))) < sum(map(bool, row))


def _stacked(groups: list[str], names: list[str]) -> list[str]:
    """`Adult` and `Child`, each over `min` and `max`."""
    stacked, group = [], ""
    for above, name in zip_longest(groups, names, fillvalue=""):
        group = above or group
        stacked.append(f"{group} {name}".strip())
    return stacked


def _is_data(row: list[str]) -> bool:
    """A header may have `12 weeks` among its names, but not as half of them, nor first."""
    cells = list(filter(None, row))
    sentences = (
        len(cell) > 100 or cell.endswith(("。", "？")) or (cell[-1] == "." and cell.count(" ") > 3)
        for cell in cells
    )
    quantities = sum(map(is_quantity, cells))
    return bool(_NUMBER.fullmatch(cells[0])) or 2 * quantities >= len(cells) or any(sentences)


def _distinct(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
