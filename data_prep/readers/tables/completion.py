"""Write into a row what its author left to the rows above: its labels and its units."""

from collections.abc import Sequence

from data_prep.readers.tables import cues
from data_prep.readers.tables.entries import Doubt
from data_prep.readers.tables.grid import MAX_REPEATED, GridRow, shortened

_BLANK_LABEL = "a blank cell at the start of a row was read as the one above it"
_NO_LABEL = "a row has doses but no label, and was kept so"
_STACKED = "several cells of a row hold a list of values. They were kept in their order"


class Completion:
    def __init__(self, names: Sequence[str], doubt: Doubt) -> None:
        self._names = names
        self._doubt = doubt
        self._units: dict[int, str] = {}
        self._above: list[str] = []

    def forget_labels(self) -> None:
        self._above = []

    def take_units(self, row: GridRow) -> None:
        self._units = {}
        for column, cell in enumerate(row.cells):
            if cues.is_unit(cell) or (column and cell and not cues.stands_for_a_value(cell)):
                is_bracketed = cell.startswith(tuple("(（["))
                self._units[column] = cell[1:-1] if is_bracketed else cell.removeprefix("in ")

    def whole_rows(self, row: GridRow, may_fill_labels: bool) -> list[list[str]]:
        """The cells of the row, or of each of the rows that it holds."""
        cells = list(row.cells)
        if not cues.DITTO.isdisjoint(cells):
            for column, above in enumerate(self._above[: len(cells)]):
                if above and cells[column] in cues.DITTO:
                    cells[column] = above
        if may_fill_labels and "" in cells:
            self._fill_labels(row, cells)
        self._above = cells
        return [self._with_units(line) for line in self._unstacked(row, cells)]

    def _fill_labels(self, row: GridRow, cells: list[str]) -> None:
        """A row that has its own second label, such as `Child`, shares the first one above."""
        # 1. Find the blank labels. Only merged cells, or the row's number, may stand before them.
        start = cells.index("")
        end = next((column for column in range(start, len(cells)) if cells[column]), start)
        own_cells = [column for column in range(start) if column not in row.from_above]
        is_after_number = own_cells == [0] and cues.is_bare_amount(cells[0])
        is_blank_subject = is_after_number and cues.is_subject_label(self._name(start))
        if end == start or (own_cells and not is_blank_subject):
            return
        # A missing brand name, before a generic name, is not the brand above.
        if cues.is_subject_label(self._name(start)) and cues.is_subject_label(self._name(end)):
            return

        # 2. Fill them in. A dose is never taken from another row.
        has_own_label = not cues.is_dose(cells[end]) or cues.is_bound_label(self._name(end))
        # A route or a group further along tells the row from the one above just as well.
        later = [cell for cell in cells[end + 1 :] if cell not in self._above]
        has_own_label |= any(
            cues.is_qualifier(cell) and not cues.has_an_amount(cell) for cell in later
        )
        columns = [each for each in range(start, min(end, len(self._above))) if self._above[each]]
        labels = [column for column in columns if not self._is_dose_above(column)]
        if has_own_label and labels:
            for column in labels:
                cells[column] = shortened(self._above[column], MAX_REPEATED)
            self._doubt(row.number, _BLANK_LABEL)
        elif self._name(start) and not row.from_above:
            self._doubt(row.number, _NO_LABEL)

    def _is_dose_above(self, column: int) -> bool:
        return cues.is_dose(self._above[column]) and not cues.is_bound_label(self._name(column))

    def _name(self, column: int) -> str:
        return self._names[column] if column < len(self._names) else ""

    def _unstacked(self, row: GridRow, cells: list[str]) -> list[list[str]]:
        """`Adult` over `Child` in one cell, beside `40 mg` over `8 mg`, are two rows."""
        if "\n" not in "".join(cells):
            return [cells]
        stacks = [cell.split("\n") for cell in cells]
        tall = [stack for stack in stacks if len(stack) > 1]
        if len(tall) < 2 or not any(all(map(cues.is_value, stack)) for stack in tall):
            return [cells]
        is_even = len({len(stack) for stack in tall}) == 1
        if not is_even or not all(map(cues.is_qualifier, tall[0])):
            self._doubt(row.number, _STACKED)
            return [cells]
        return [[stack[line % len(stack)] for stack in stacks] for line in range(len(tall[0]))]

    def _with_units(self, cells: list[str]) -> list[str]:
        cells = list(cells)
        for column, unit in self._units.items():
            cell = cells[column] if column < len(cells) else ""
            if cues.is_bare_amount(cell):
                cells[column] = f"{cell} {unit}"
            elif any(map(str.isdigit, cell)) and not cues.mentions_unit(cell):
                cells[column] = f"{cell} ({unit})"
        return cells
