"""A table as rows of text, in which a merged cell stands in every place that it covers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from data_prep.readers.layout.blocks import Cell, TextRun
from data_prep.readers.layout.inline import is_bold, render

MAX_MERGED_COLUMNS = 1000
MAX_REPEATED = 500  # Many rows repeat a header or a merged cell, so a longer one is shortened.
_FREE_PLACES = 1_000_000
_PLACES_A_CELL = 200
_NONE: frozenset[int] = frozenset()


class SparseTable(ValueError):
    """The grid is so much larger than its cells that filling it would take too long."""


@dataclass(slots=True)
class GridRow:
    """A row that is not blank. The sets hold the numbers of columns."""

    number: int  # as a spreadsheet shows it
    cells: list[str]
    from_left: frozenset[int] = _NONE  # These continue the cell to their left.
    from_above: frozenset[int] = _NONE  # These continue the cell above.
    marked: frozenset[int] = _NONE  # The file calls these headers.
    bold: frozenset[int] = _NONE
    indent: float = 0

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def filled(self) -> list[int]:
        """The columns in which a cell with text starts."""
        return [
            column
            for column, cell in enumerate(self.cells)
            if cell and column not in self.from_left
        ]

    def texts(self) -> list[str]:
        return [self.cells[column] for column in self.filled()]

    def later_texts(self) -> list[str]:
        """The texts after the first column, which holds the row's label."""
        return [self.cells[column] for column in self.filled() if column]

    def is_lone(self) -> bool:
        """Whether it has one cell, as a title or a band has."""
        if self.from_left:
            return len(self.filled()) == 1
        return len(self.cells) - self.cells.count("") == 1

    def is_marked(self) -> bool:
        return bool(self.marked) and self.marked.issuperset(self.filled())

    def is_bold(self) -> bool:
        return bool(self.bold) and self.bold.issuperset(self.filled())

    def between(self, start: int, end: int) -> "GridRow":
        """The part of the row from column `start` up to `end`."""

        def moved(columns: frozenset[int]) -> frozenset[int]:
            return frozenset(column - start for column in columns if start <= column < end)

        return GridRow(
            number=self.number,
            cells=self.cells[start:end],
            from_left=moved(self.from_left) - {0},
            from_above=moved(self.from_above),
            marked=moved(self.marked),
            bold=moved(self.bold),
            indent=0 if start else self.indent,
        )


class _Written(NamedTuple):
    cell: Cell
    text: str
    bold: bool


def grid_rows(cells: Iterable[Cell]) -> Iterator[GridRow]:
    """`cells` come in the order of their rows."""
    reaching: list[_Written] = []
    allowance = _FREE_PLACES
    for row, row_cells in groupby(cells, key=lambda cell: cell.row):
        own = [_Written(cell, render(cell.text), is_bold(cell.text)) for cell in row_cells]
        reaching = [each for each in reaching if each.cell.row + each.cell.rows > row]
        present = [each for each in (*reaching, *own) if each.text]
        if any(each.text for each in own):
            grid_row = _grid_row(row, present)
            allowance += _PLACES_A_CELL * len(own) - len(grid_row.cells) - len(present)
            if allowance < 0:
                raise SparseTable(f"a table has over {_PLACES_A_CELL} places for each of its cells")
            yield grid_row
        for each in own:
            if each.text and each.cell.rows > 1:
                reaching.append(each._replace(text=shortened(each.text, MAX_REPEATED)))


def shortened(text: str, limit: int) -> str:
    """Cut at the end of a word or clause, so that no number changes, and show the cut."""
    if len(text) <= limit:
        return text
    end = max(text.rfind(separator, 0, limit) for separator in " \n，。；")
    return text[: max(end, 0)].rstrip("0123456789.,-–~ ") + " …"


def _grid_row(row: int, present: list[_Written]) -> GridRow:
    by_column: dict[int, _Written] = {}
    for each in present:
        first = each.cell.column
        for column in range(first, first + min(each.cell.columns, MAX_MERGED_COLUMNS)):
            by_column[column] = each
    texts = [""] * (max(by_column) + 1)
    for column, each in by_column.items():
        texts[column] = each.text
    places = by_column.items()
    return GridRow(
        number=row + 1,
        cells=texts,
        from_left=frozenset(column for column, each in places if each.cell.column < column),
        from_above=frozenset(column for column, each in places if each.cell.row < row),
        marked=frozenset(column for column, each in places if each.cell.is_header),
        bold=frozenset(column for column, each in places if each.bold),
        indent=_indent(by_column[min(by_column)].cell),
    )


def _indent(cell: Cell) -> float:
    """People indent with spaces as often as with a margin."""
    stored = "".join(run.text for run in cell.text if isinstance(run, TextRun))
    spaces = len(stored) - len(stored.lstrip(" \xa0\u2002\u2003\u3000"))
    is_stray_space = spaces == 1 and stored[0] == " "
    return cell.indent if is_stray_space else cell.indent + spaces
