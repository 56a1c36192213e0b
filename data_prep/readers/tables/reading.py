"""Read a grid from top to bottom: its titles, its header, its rows, and any table below it."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise, takewhile

from data_prep.readers.tables import bands, cues, side_labels
from data_prep.readers.tables.body import Body
from data_prep.readers.tables.entries import Doubt, Entry, Remark
from data_prep.readers.tables.grid import MAX_REPEATED, GridRow, shortened
from data_prep.readers.tables.header import find_header, header_depth, leading_titles
from data_prep.readers.tables.notes import add_notes
from data_prep.readers.tables.second_header import judge_row
from data_prep.readers.tables.side_by_side import separate_tables

SAMPLE_ROWS = 200  # A table's layout is judged by this many rows.
_SMALL_SHEET_ROWS = 2000
_HEADER_SAMPLE_ROWS = 12
_MAX_LONE_ROWS = 10
_NO_HEADER = "a table has no header that could be told from its rows, so its grid was kept as it is"
_BORROWED_HEADER = "rows under a new title have no header, so the one above was taken for them"
_SAME_LABEL = "two amounts in a row have the same label, so check which is which"
_WIDE_TITLE = "a row of several cells was read as a title, but may be part of the header"
_PERHAPS_A_HEADER = "another table may start here, so the grid from there on was kept as it is"


def read_table(rows: Iterable[GridRow], doubt: Doubt) -> Iterator[Entry | Remark]:
    """A table within a document. Its first row is a header only if something shows that it is."""
    for part in side_labels.by_subject(list(rows)):
        yield from _Reading(part, doubt, by_convention=False).entries()


def read_sheet(rows: Iterable[GridRow], doubt: Doubt) -> Iterator[Entry | Remark]:
    """A sheet or a CSV file of any length. It may hold several tables, also side by side."""
    rows = iter(rows)
    first_rows = list(islice(rows, _SMALL_SHEET_ROWS))
    if len(first_rows) == _SMALL_SHEET_ROWS:
        yield from _Reading(chain(first_rows, rows), doubt, by_convention=True).entries()
        return
    for table in separate_tables(first_rows):
        entries: list[Entry | Remark] = []
        for part in side_labels.by_subject(table):
            entries += _Reading(part, doubt, by_convention=True).entries()
        add_notes(entries)
        yield from entries


class _Reading:
    def __init__(self, rows: Iterable[GridRow], doubt: Doubt, by_convention: bool) -> None:
        self._unread = iter(rows)
        self._ahead = deque(islice(self._unread, SAMPLE_ROWS))
        self._doubt = doubt
        self._by_convention = by_convention
        self._titles: list[GridRow] = []
        # Some files have a blank line after every row. Only a wider gap sets a row apart.
        gaps = [lower.number - upper.number for upper, lower in pairwise(self._ahead)]
        self._usual_gap = min(gaps, default=1)
        self._last_number = 0

    def entries(self) -> Iterator[Entry | Remark]:
        if 0 < len(self._ahead) < SAMPLE_ROWS:
            yield from self._with_side_labels(list(self._ahead))
        if not self._ahead:
            return
        header = find_header(list(self._ahead), self._by_convention)
        self._take(len(header.above) + len(header.rows))
        yield from self._set_titles([*self._titles, *header.above])
        body = self._new_body(header.rows)
        wide_titles = [row for row in header.above if len(row.texts()) > 2]
        if wide_titles and body.value_columns and not any(body.names[:1]):
            self._doubt(wide_titles[0].number, _WIDE_TITLE)
        if not header.rows and body.value_columns and len(self._ahead) > 1:
            self._doubt(self._ahead[0].number, _NO_HEADER)
        yield from self._rows_under(body)

    def _with_side_labels(self, rows: list[GridRow]) -> list[Entry | Remark]:
        """Take the rows of a form or of a turned table. Of any other table, take none."""
        start = leading_titles(rows)
        form = self._take(side_labels.form_length(rows))
        if form:
            # A second band shows that the first is no title of the whole form.
            lone = [row.texts()[0] for row in form[start:] if row.is_lone()]
            if start and not all(map(cues.is_remark, lone)):
                start -= 1
            remarks = self._set_titles(form[:start])
            entries = [*remarks, *side_labels.form_entries(form[start:], self._title())]
            if any(map(side_labels.has_namesakes, entries)):
                self._doubt(form[start].number, _SAME_LABEL)
            subject = side_labels.subject_of(entries)
            if subject:  # It holds for a table under the form too.
                self._titles.append(GridRow(form[start].number, [subject]))
            return entries
        grid = list(takewhile(lambda row: not row.is_lone(), rows[start:]))
        notes = rows[start + len(grid) :]
        if side_labels.is_turned(grid) and all(row.is_lone() for row in notes):
            self._take(len(rows))
            remarks = self._set_titles(rows[:start])
            remarks += [Remark(row.number, row.texts()[0], self._title()) for row in notes]
            return [*side_labels.turned_entries(grid, self._title()), *remarks]
        return []

    def _rows_under(self, body: Body) -> Iterator[Entry | Remark]:
        while self._ahead:
            # 1. Hold back rows of one cell, since they may be the titles of another table.
            lone: list[GridRow] = []
            has_lone_rows = not body.is_data_set and len(body.names) != 1
            while has_lone_rows and self._is_lone_next() and len(lone) < _MAX_LONE_ROWS:
                lone += self._take(1)
            if not self._ahead or (self._is_lone_next() and lone):
                yield from body.lone_rows(lone, None)
                continue

            # 2. Judge the row that follows them.
            row = self._ahead[0]
            below = self._ahead[1] if len(self._ahead) > 1 else None
            is_after_gap = row.number - self._last_number > self._usual_gap
            verdict = judge_row(row, below, body, is_set_apart=is_after_gap or bool(lone))
            if verdict == "header":
                remarks, new_body = self._start_table(lone, body)
                if new_body is not body and new_body.header[0] not in body.header:
                    yield from body.unused_header()
                yield from remarks
                body = new_body
                continue
            if verdict == "perhaps" and body.header:
                self._doubt(row.number, _PERHAPS_A_HEADER)
                yield from body.unused_header()
                body = self._new_body([])

            if lone and self._is_next_title(lone[-1], body):
                self._doubt(row.number, _BORROWED_HEADER)
                yield from body.lone_rows(lone[:-1], None)
                yield from self._set_titles([*self._titles[:-1], lone[-1]])
                lone = []
                body = self._new_body(body.header)

            # 3. Write it out.
            if lone:
                yield from body.lone_rows(lone, row)
            self._take(1)
            yield from body.entries(row, below)
        yield from body.unused_header()

    def _is_next_title(self, row: GridRow, body: Body) -> bool:
        """Whether it names another drug as the title did, and so is no band under that title."""
        if not self._titles or body.bands or not body.row_count or not body.value_columns:
            return False
        return bands.are_alike(self._titles[-1], row)

    def _start_table(self, lone: list[GridRow], old: Body) -> tuple[list[Entry | Remark], Body]:
        """Read the header that comes next. `lone` are the rows of one cell just above it."""
        if old.is_data_set:
            rows = self._take(1)
            is_repeated = rows[0].cells == old.header[0].cells
            return [], old if is_repeated else self._new_body(rows)
        sample = list(islice(self._ahead, _HEADER_SAMPLE_ROWS))
        rows = self._take(header_depth(sample))
        notes = [row for row in lone if cues.is_remark(row.texts()[0])]
        titles = [row for row in lone if row not in notes]
        written = list(old.lone_rows(notes, None))

        # A header that is repeated after a page break changes nothing.
        is_repeated = [row.cells for row in rows] == [row.cells for row in old.header]
        if is_repeated and (old.bands or not titles):
            below = self._ahead[0] if self._ahead else None
            return [*written, *old.lone_rows(titles, below)], old
        is_lower_half = old.header and not old.row_count and not lone and not rows[0].cell(0)
        if is_lower_half:
            return [], self._new_body([*old.header, *rows])
        if titles:
            written += self._set_titles(bands.nested(self._titles, titles))
        else:
            # `Children` was the title of the table above, but a drug's name holds for both.
            self._titles = [row for row in self._titles if not cues.is_qualifier(row.texts()[0])]
        return written, self._new_body(rows)

    def _new_body(self, header: Sequence[GridRow]) -> Body:
        body = Body(header, list(self._ahead), self._title(), self._doubt)
        if body.has_namesakes():
            self._doubt(header[0].number, _SAME_LABEL)
        return body

    def _set_titles(self, rows: Sequence[GridRow]) -> list[Entry | Remark]:
        """Titles that are too long for every row to repeat are also written once, in full."""
        self._titles = list(rows)
        whole = self._whole_title()
        return [Remark(rows[0].number, whole)] if len(whole) > MAX_REPEATED else []

    def _whole_title(self) -> str:
        return ", ".join(" ".join(" ".join(row.texts()).split()) for row in self._titles)

    def _title(self) -> str:
        return shortened(self._whole_title(), MAX_REPEATED)

    def _is_lone_next(self) -> bool:
        return bool(self._ahead) and self._ahead[0].is_lone()

    def _take(self, count: int) -> list[GridRow]:
        taken = [self._ahead.popleft() for _ in range(count)]
        self._ahead.extend(islice(self._unread, count))
        if taken:
            self._last_number = taken[-1].number
        return taken
