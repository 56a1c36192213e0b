"""Tables whose labels run down the side: forms, and tables with a column for each drug."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest

from data_prep.readers.tables import cues
from data_prep.readers.tables.entries import Entry, Remark
from data_prep.readers.tables.grid import GridRow
from data_prep.readers.tables.header import leading_titles
from data_prep.readers.tables.names import distinct_names

_MAX_FORM_ROWS = 200
Pair = tuple[str, str]  # a label and its value


def is_form(rows: Sequence[GridRow]) -> bool:
    """Whether labels and values take turns along each row, from the first row on."""
    rows = [row for row in _without_spacers(rows) if not row.is_lone()]
    if not rows or rows[0].is_marked() or any(len(_own_cells(row)) > 8 for row in rows):
        return False
    first = _own_cells(rows[0])
    first_values = first[1::2]
    is_header = any(map(cues.is_label, first_values)) or any(map(cues.is_content_key, first))
    if is_header or len(first) % 2 or not first[0] or rows[0].is_bold():
        return False
    pairs = [pair for row in rows for pair in _pairs(row)]
    if any(cues.is_value(label) or not label for label, _ in pairs):
        return len(first) == 2 and _labels_stand_out(rows)
    labels = sum(cues.may_name_a_column(label) for label, _ in pairs)
    # The first label may be an unknown word, if enough of the others are known.
    opens_with_labels = all(map(cues.may_name_a_column, first[::2]))
    opens_with_labels |= sum(cues.is_label(label) for label, _ in pairs) >= 2
    heads_values = any(map(cues.names_population, first_values)) and not _labels_stand_out(rows)
    if heads_values:
        return False
    is_narrow = all(len(_own_cells(row)) <= 2 for row in rows)
    return (is_narrow and _labels_stand_out(rows)) or (
        opens_with_labels and labels > len(pairs) / 2
    )


def form_length(rows: Sequence[GridRow]) -> int:
    """How many of the first rows are a form. A table of doses may follow it."""
    for index in range(1, len(rows) - 1):
        texts = rows[index].texts()
        is_header = len(texts) > 1 and all(map(cues.may_name_a_column, texts))
        if is_header and any(map(cues.is_value, rows[index + 1].cells[1:])):
            while index and rows[index - 1].is_lone():
                index -= 1
            above = rows[:index]
            has_subject = any(cues.is_subject_label(text) for row in above for text in row.texts())
            if (has_subject or len(above) > 1) and is_form(above):
                return index
            break
    return len(rows) if is_form(rows) else 0


def by_subject(rows: list[GridRow]) -> list[list[GridRow]]:
    """Cut a run of forms, each with its table, where the next `Drug: ...` starts."""
    start = leading_titles(rows)
    length = form_length(rows[:_MAX_FORM_ROWS])
    if length in (0, min(len(rows), _MAX_FORM_ROWS)):
        return [rows]
    label = rows[start].texts()[0]
    cuts = [start]
    for index in range(length, len(rows)):
        texts = rows[index].texts()
        if texts[0] == label and len(texts) > 1 and not cues.may_name_a_column(texts[1]):
            cuts.append(index)
    return [rows[:start] + rows[first:end] for first, end in pairwise([*cuts, len(rows)])]


def has_namesakes(entry: Entry | Remark) -> bool:
    """Whether two amounts have one label, as when two drugs' lists stand side by side."""
    fields = entry.fields if isinstance(entry, Entry) else {}
    return any(cues.has_an_amount(fields.get(f"{label} (2)", "")) for label in fields)


def subject_of(entries: Sequence[Entry | Remark]) -> str:
    """`Drug: Zed`, if a form is about just that."""
    forms = [entry.fields for entry in entries if isinstance(entry, Entry)]
    pairs = {pair for form in forms for pair in form.items() if cues.is_subject_label(pair[0])}
    if len({label for label, _ in pairs}) < len(pairs):
        return ""
    return "; ".join(f"{label}: {value}" for label, value in sorted(pairs) if value)


def form_entries(rows: Sequence[GridRow], title: str) -> Iterator[Entry | Remark]:
    """A form that names its subject is one entry, so that the drug stays with its doses."""
    rows = _without_spacers(rows)
    full_rows = [row for row in rows if not row.is_lone()]
    labels = [label for row in full_rows for label, _ in _pairs(row)]
    has_subject = any(map(cues.is_subject_label, labels))
    subject: list[Pair] = []
    pairs: list[Pair] = []
    section = ""
    number = 0
    for row, below in zip_longest(rows, rows[1:]):
        first = row.texts()[0]
        is_unfilled = row.is_lone() and not row.from_left and cues.is_label(first)
        is_band = row.is_lone() and not is_unfilled
        starts_over = first == labels[0]
        if pairs and (is_band or starts_over or not has_subject):
            yield _entry(number, pairs, title, section)
            subject = [pair for pair in pairs if cues.is_subject_label(pair[0])]
            pairs = []
        heads_nothing = below is None or below.is_lone()
        if is_band and (cues.is_remark(first) or heads_nothing):
            yield Remark(row.number, first, title)
        elif is_band:
            section = first
        else:
            if not pairs:
                number = row.number
                pairs = [] if starts_over else _lacking(subject, row)
            pairs += _pairs(row)
    if pairs:
        yield _entry(number, pairs, title, section)


def is_turned(rows: Sequence[GridRow]) -> bool:
    """Whether it is such as `Drug | A | B` over `Adult dose | 5 mg | 9 mg`."""
    if len(rows) < 2 or any(row.is_lone() or row.from_above for row in rows):
        return False
    corner = rows[0].cell(0)
    across = rows[0].cells[1:]
    if not cues.is_label(corner) or cues.names_population(corner) or not all(across):
        return False
    if (
        rows[0].from_left
        or any(map(cues.is_label, across))
        or any(map(cues.is_content_key, across))
    ):
        return False
    are_bounds = all(map(cues.is_value, across))
    are_subjects = cues.is_subject_label(corner) and not any(map(cues.is_qualifier, across))
    labels = sum(cues.may_name_a_column(row.cell(0)) for row in rows[1:])
    return (are_bounds or are_subjects) and labels > (len(rows) - 1) / 2


def turned_entries(rows: Sequence[GridRow], title: str) -> Iterator[Entry]:
    for column in range(1, max(len(row.cells) for row in rows)):
        pairs = [(row.cell(0), row.cell(column)) for row in rows]
        yield _entry(rows[0].number, pairs, title, "")


def _without_spacers(rows: Sequence[GridRow]) -> list[GridRow]:
    """Empty columns between the pairs count as part of the cell to their left."""
    used = {column for row in rows if not row.is_lone() for column in row.filled()}
    width = max(used, default=0)
    spacers = frozenset(column for column in range(2, width) if column not in used)
    return [
        row if row.is_lone() else replace(row, from_left=row.from_left | spacers) for row in rows
    ]


def _labels_stand_out(rows: Sequence[GridRow]) -> bool:
    return all(row.marked == {0} or row.bold == {0} for row in rows)


def _own_cells(row: GridRow) -> list[str]:
    cells = [cell for column, cell in enumerate(row.cells) if column not in row.from_left]
    while not cells[-1]:
        cells.pop()
    return cells


def _pairs(row: GridRow) -> list[Pair]:
    cells = [*_own_cells(row), ""]
    return [pair for pair in zip(cells[::2], cells[1::2], strict=False) if any(pair)]


def _lacking(subject: list[Pair], row: GridRow) -> list[Pair]:
    """The subject of the part above, unless this part opens with its own."""
    return [] if any(map(cues.is_subject_label, row.cells[::2])) else list(subject)


def _entry(number: int, pairs: Sequence[Pair], title: str, section: str) -> Entry:
    # A label that has no value is kept as text, since it may be a value that has no label.
    pairs = [
        (label, value) if value or cues.is_label(label) else ("", label) for label, value in pairs
    ]
    names = distinct_names(label.rstrip(":： ") for label, _ in pairs)
    values = [value for _, value in pairs]
    return Entry(number, dict(zip(names, values, strict=True)), title, section)
