"""Write out the rows under one header, each with all that it takes from the rows above."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from data_prep.readers.tables import bands, cues
from data_prep.readers.tables.columns import column_names, folds
from data_prep.readers.tables.completion import Completion
from data_prep.readers.tables.entries import Doubt, Entry, Remark
from data_prep.readers.tables.grid import MAX_REPEATED, GridRow, shortened
from data_prep.readers.tables.names import distinct_names, is_unnamed
from data_prep.readers.tables.notes import heads_notes, is_table_note

_UNNAMED_CELL = "a cell has no heading, so check the values of its row"
_SPILLED = "This row has more cells than headings, so a value may be split or misplaced."
_REMARK_BETWEEN = "a remark stands between rows. It was kept there, and given to none of them"
_MAYBE_A_BAND = "a row has only its first cell. It was not taken to head the rows below"


class Body:
    def __init__(
        self, header: Sequence[GridRow], sample: Sequence[GridRow], title: str, doubt: Doubt
    ) -> None:
        self.header = header
        self.names = column_names(header) if header else []
        self.bands: list[GridRow] = []
        self._title = title
        self._doubt = doubt
        self._starts = folds(header) if header else [0]
        self._keys = {start: self._keys_from(start) for start in self._starts}
        # The rows of a data set are records. None of them takes anything from another.
        self.is_data_set = any(map(cues.is_content_key, self.names))
        self.value_columns = set() if self.is_data_set else _value_columns(sample)
        self._has_plain_bands = bool(self.value_columns) and bands.has_plain_bands(sample)
        self._completion = Completion(self.names, doubt)
        self.corners = {row.cell(0).casefold() for row in header}
        self._unused_doses = {
            column for column, name in enumerate(self.names) if cues.holds_a_dose(name)
        }
        # The columns of labels on the left often have no name, and need none.
        named = [column for column, name in enumerate(self.names) if name]
        self._unnamed = set(range(min(named, default=0), len(self.names))) - set(named)
        self.row_count = 0
        self.last_label = ""
        self.wordy_columns: set[int] = set()  # Words have stood in these, and not only amounts.
        self._outline: list[GridRow] = []  # the last row, and those that it is indented under

    def lone_rows(self, rows: Sequence[GridRow], below: GridRow | None) -> Iterator[Entry | Remark]:
        """Read a run of rows that have one cell each. `below` is the row that follows them."""
        new_bands = []
        for index, row in enumerate(rows):
            text = row.texts()[0]
            if not below and heads_notes(text):
                notes = " ".join(each.texts()[0] for each in rows[index:])
                yield Remark(row.number, notes, self._title)
                return
            is_in_first_column = bool(row.cells[0])
            is_aside = is_in_first_column or bool(row.from_left)
            if cues.is_remark(text) and is_aside and (self.value_columns or row.from_left):
                if below and self.value_columns and not is_table_note(text):
                    self._doubt(row.number, _REMARK_BETWEEN)
                yield Remark(row.number, text, self._title)
            elif below and is_aside and self._is_band(row, below):
                new_bands.append(row)
            elif row.from_left and is_in_first_column:
                yield Remark(row.number, text, self._title)
            else:
                if below and is_in_first_column and self.value_columns and self.header:
                    self._doubt(row.number, _MAYBE_A_BAND)
                    self.bands = []  # If it is one, the band above does not hold for its rows.
                yield from self.entries(row, below)
        if new_bands:
            self._start_bands(new_bands)

    def entries(self, row: GridRow, below: GridRow | None) -> Iterator[Entry]:
        if below and self.value_columns and self._is_row_of_units(row, below):
            self._completion.take_units(row)
            label = row.cell(0)
            if label and not cues.is_unit(label) and not cues.is_label(label):
                self._start_bands([row.between(0, 1)])
            return
        self._count(row)
        if below and self.value_columns and bands.is_band_with_remark(row, below):
            self._start_bands([bands.band_of(row)])
            outer = ", ".join(band.texts()[0] for band in self.bands[:-1])
            yield from self._written(row, row.cells, outer)
            return
        section = "" if self.is_data_set else self._section(row)
        if not self.value_columns:
            yield from self._written(row, row.cells, section)
            return
        for cells in self._completion.whole_rows(row, may_fill_labels=len(self._starts) == 1):
            yield from self._written(row, cells, section)

    def has_namesakes(self) -> bool:
        """Whether two columns of amounts have one name, and are not one merged column."""
        if len(self._starts) > 1 or not self.header:
            return False
        columns = self.value_columns - self.header[-1].from_left
        names = [name for column, name in enumerate(self.names) if name and column in columns]
        return len(set(names)) < len(names)

    def unused_header(self) -> Iterator[Remark]:
        """Write the header out if no row has repeated it, or a dose in it would be lost."""
        if self.is_data_set or (self.row_count and not self._unused_doses):
            return
        for row in self.header:
            yield Remark(row.number, " | ".join(row.texts()), self._title)

    def _count(self, row: GridRow) -> None:
        self.row_count += 1
        self.last_label = row.cell(0)
        for column in self.value_columns - self.wordy_columns:
            cell = row.cell(column)
            if cell[:1].isalpha() and not cues.is_value(cell) and not cues.stands_for_a_value(cell):
                self.wordy_columns.add(column)

    def _is_band(self, row: GridRow, below: GridRow) -> bool:
        return bands.is_styled_as_band(row, below) or self._has_plain_bands

    def _start_bands(self, rows: Sequence[GridRow]) -> None:
        self.bands = bands.nested(self.bands, rows)
        # A header such as `Oral | Dose` is the first band too, and `Intravenous` takes its place.
        corner = self.names[0] if self.names else ""
        label = rows[-1].texts()[0].rstrip(":：")
        if cues.is_same_kind_of_qualifier(corner, label) and not cues.is_label(corner):
            self._keys[0][0] = label
        self._completion.forget_labels()
        self._outline = []

    def _section(self, row: GridRow) -> str:
        """The bands above the row, and the label that it is indented under."""
        if self._outline and row.indent < self._outline[-1].indent:
            # The rows of a band were indented, and this one is not, so the band has ended.
            self.bands = [band for band in self.bands if band.indent < row.indent]
        labels = [band.texts()[0] for band in self.bands]
        label = row.cell(0)
        if label:
            parents = [above for above in self._outline if above.indent < row.indent]
            self._outline = [*parents, row]
            labels += [parent.cell(0) for parent in parents]
        return ", ".join(shortened(label, MAX_REPEATED).rstrip(":：") for label in labels)

    def _is_row_of_units(self, row: GridRow, below: GridRow) -> bool:
        if any(cell[:1].isdigit() and not cues.is_unit(cell) for cell in row.cells):
            return False
        if not cues.are_units(row.later_texts()):
            return False
        # In a column that is headed `Unit`, they are values like any other.
        units = [column for column in row.filled() if column and cues.is_unit(row.cells[column])]
        is_column_of_units = all(cues.is_unit(below.cell(column)) for column in units)
        return not is_column_of_units and not self.value_columns.isdisjoint(units)

    def _keys_from(self, start: int) -> list[str]:
        end = next((later for later in self._starts if later > start), None)
        return distinct_names(self.names[start:end])

    def _written(self, row: GridRow, cells: list[str], section: str) -> Iterator[Entry]:
        # 1. Tell of any cell that has no heading. An unquoted 1,000 mg has become 1 and 000 mg.
        unnamed = [cells[column] for column in self._unnamed if column < len(cells)]
        spills = bool(self.header) and any(cells[len(self.names) :])
        if spills or any(map(cues.has_an_amount, unnamed)):
            self._doubt(row.number, _UNNAMED_CELL)
        if self._unused_doses:
            self._unused_doses -= {column for column, cell in enumerate(cells) if cell}

        # 2. Give an entry for the row, or one for each half of a folded table.
        for start, end in pairwise([*self._starts, len(cells)]):
            values = cells[start:end]
            keys = self._keys[start]
            if len(values) > len(keys):
                keys = keys + distinct_names([""] * len(values))[len(keys) :]
            fields = dict.fromkeys(keys, "")
            fields.update(zip(keys, values, strict=False))
            if row.from_left:
                fields = _merged_once(fields, {column - start for column in row.from_left})
            entry = Entry(row.number, fields, self._title, section, bool(self.header))
            if spills and self.value_columns:
                entry.notes = (_SPILLED,)
            if any(fields.values()):
                yield entry


def _value_columns(rows: Sequence[GridRow]) -> set[int]:
    """The columns in which some of these rows have amounts."""
    columns: set[int] = set()
    for row in rows:
        if not row.is_lone():
            for column in set(row.filled()) - columns:
                if cues.has_an_amount(row.cells[column]):
                    columns.add(column)
    return columns


def _merged_once(fields: dict[str, str], from_left: set[int]) -> dict[str, str]:
    """A cell that spans columns is written once, under all their names."""
    groups: list[tuple[list[str], str]] = []
    for column, (name, value) in enumerate(fields.items()):
        if column not in from_left or not groups:
            groups.append(([name], value))
        elif not is_unnamed(name):
            groups[-1][0].append(name)
    return {" / ".join(_without_copies(names)): value for names, value in groups}


def _without_copies(names: list[str]) -> list[str]:
    """Under a header that is merged too, the columns are `Dose` and `Dose (2)`."""
    return [name for name in names if not name.startswith(f"{names[0]} (") or name[-2:-1].isalpha()]
