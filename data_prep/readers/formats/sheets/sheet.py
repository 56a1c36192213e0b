"""What the old and the new kind of workbook share: one sheet, from its cells to its records."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from data_prep.readers.document import Document, Record, Unreadable
from data_prep.readers.formats.sheets.number_formats import round_text, shown
from data_prep.readers.layout.blocks import Cell, Text, TextRun
from data_prep.readers.layout.pending_notices import PendingNotices
from data_prep.readers.tables.grid import SparseTable, grid_rows
from data_prep.readers.tables.records import sheet_records

Position = tuple[int, int]  # a row and a column, from 0

HIDDEN_SHEET = "a hidden sheet was left out"
_HIDDEN_CELLS = "hidden rows or columns were left out. To keep them, unhide them or clear filters"
_CONDITIONAL = "a conditional format may show a number with another unit. Both are given"
_MISTYPED = "a date or time was read as shown. Excel may have made it of a range such as 1-2"
_DEFAULT_NAME = re.compile(r"(?:sheet|page|table|tabelle|feuil|hoja|工作表|data)? ?\d*", re.I)


class ConditionalFormat(NamedTuple):
    """A number format that holds for these cells if a formula is true. That is not worked out."""

    rows: range
    columns: range
    number_format: str


@dataclass
class Sheet:
    name: str
    notices: PendingNotices
    merges: dict[Position, tuple[int, int]] = field(default_factory=dict)  # to rows and columns
    comments: dict[Position, str] = field(default_factory=dict)
    conditional_formats: list[ConditionalFormat] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)

    def notify(self, row: int, message: str) -> None:
        self.notices.add(f"sheet {self.name}, row {row + 1}", message)

    def text_of(
        self, position: Position, value: object, number_format: str, style: TextRun
    ) -> Text:
        """The text of a cell that has one style throughout."""
        if isinstance(value, str):
            before, after = round_text(number_format)
            return [replace(style, text=before + value + after)]
        row, column = position
        text, may_be_mistyped = shown(value, number_format)
        if may_be_mistyped:
            self.notify(row, _MISTYPED)
        rules = [
            rule for rule in self.conditional_formats if row in rule.rows and column in rule.columns
        ]
        others = {shown(value, rule.number_format).text for rule in rules} - {text}
        if others:
            self.notify(row, _CONDITIONAL)
            text += f" (or {' or '.join(sorted(others))}: a conditional format decides)"
        return [replace(style, text=text)]

    def records(self, path: Path, cells: Iterable[Cell]) -> Iterator[Record | Document]:
        """`cells` come in the order of their rows, and without their merges."""
        all_rows = grid_rows(self._visible(cells))
        rows = (row for row in all_rows if row.number - 1 not in self.hidden_rows)
        # A sheet is often named after its drug or its patients.
        title = "" if _DEFAULT_NAME.fullmatch(self.name) else self.name
        try:
            yield from sheet_records(path, rows, self.notices, f"sheet {self.name}, row", title)
        except SparseTable as error:
            raise Unreadable(path, f"in sheet {self.name}, {error}") from None

    def _visible(self, cells: Iterable[Cell]) -> Iterator[Cell]:
        covered: list[Cell] = []  # the merged cells that reach this row
        for cell in cells:
            # 1. A file may keep old values under a merged cell, where nobody sees them.
            covered = [each for each in covered if each.row + each.rows > cell.row]
            if any(0 <= cell.column - each.column < each.columns for each in covered):
                continue
            position = cell.row, cell.column
            if position in self.merges:
                rows, columns = self.merges[position]
                cell = replace(cell, rows=rows, columns=columns)
                covered.append(cell)

            # 2. A merged cell that starts in a hidden row or column still shows in the others.
            if cell.row in self.hidden_rows or cell.column in self.hidden_columns:
                self.notify(cell.row, _HIDDEN_CELLS)
            if cell.column in self.hidden_columns and cell.columns == 1:
                continue
            if position in self.comments:
                comment = TextRun(f" (comment: {self.comments[position]})")
                cell = replace(cell, text=[*cell.text, comment])
            yield cell
