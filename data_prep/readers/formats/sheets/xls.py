"""Workbooks of Excel 97 to 2003."""

import datetime
import io
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import xlrd

from data_prep.readers.document import Document, Record, Unreadable
from data_prep.readers.files import read_bytes
from data_prep.readers.formats.sheets.sheet import HIDDEN_SHEET, Sheet
from data_prep.readers.layout.blocks import Cell, Shift, Text, TextRun
from data_prep.readers.layout.pending_notices import PendingNotices

_SHIFTS: dict[int, Shift] = {1: "raised", 2: "lowered"}
_FIRST_DAYS = 60  # A number below this, in a format for times, counts hours and is no date.


def xls_records(path: Path) -> Iterator[Record | Document]:
    data = read_bytes(path)
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception as error:  # xlrd has several kinds of error, and lets others through.
        remedy = "Save it as .xlsx in Excel. If it is an exported web page, rename it to .html"
        raise Unreadable(path, f"not a readable Excel 97 workbook. {remedy}") from error
    notices = PendingNotices(path)
    for worksheet in book.sheets():
        if worksheet.visibility:
            notices.add(f"sheet {worksheet.name}", HIDDEN_SHEET)
            continue
        sheet = _layout(worksheet, notices)
        yield from sheet.records(path, _cells(worksheet, sheet))
    notices.send()


def _layout(worksheet: Any, notices: PendingNotices) -> Sheet:
    sheet = Sheet(worksheet.name, notices)
    for top, bottom, left, right in worksheet.merged_cells:
        sheet.merges[top, left] = bottom - top, right - left
    sheet.hidden_rows = {row for row, info in worksheet.rowinfo_map.items() if info.hidden}
    sheet.hidden_columns = {column for column, info in worksheet.colinfo_map.items() if info.hidden}
    for position, note in worksheet.cell_note_map.items():
        sheet.comments[position] = " ".join(note.text.split())
    return sheet


def _cells(worksheet: Any, sheet: Sheet) -> Iterator[Cell]:
    book = worksheet.book
    for row in range(worksheet.nrows):
        for column, cell in enumerate(worksheet.row(row)):
            if cell.value == "":
                continue
            style = book.xf_list[cell.xf_index]
            font_changes = worksheet.rich_text_runlist_map.get((row, column))
            if font_changes:
                text = _rich_text(cell.value, [(0, style.font_index), *font_changes], book)
            else:
                stored_format = book.format_map.get(style.format_key)
                number_format = (stored_format and stored_format.format_str) or ""
                run = _run("", book.font_list[style.font_index])
                text = sheet.text_of((row, column), _value(cell, book), number_format, run)
            yield Cell(row, column, text, indent=style.alignment.indent_level)


def _value(cell: Any, book: Any) -> object:
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "#ERROR")
    is_date = (
        cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < datetime.date.max.toordinal() / 2
    )
    if not is_date:
        return cell.value
    if 1 <= cell.value < _FIRST_DAYS:
        return datetime.timedelta(days=cell.value)
    moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
    return moment.time() if cell.value < 1 else moment


def _rich_text(text: str, font_changes: list[tuple[int, int]], book: Any) -> Text:
    """Each change is where it starts, and the number of its font."""
    stretches = pairwise([*font_changes, (len(text), 0)])
    return [_run(text[start:end], book.font_list[font]) for (start, font), (end, _) in stretches]


def _run(text: str, font: Any) -> TextRun:
    return TextRun(
        text=text,
        font=font.name,
        shift=_SHIFTS.get(font.escapement, ""),
        struck=bool(font.struck_out),
        bold=bool(font.bold),
        underlined=bool(font.underline_type),
    )
