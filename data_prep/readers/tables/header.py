"""Find a table's header, which may stand under titles, take several rows, or be missing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from data_prep.readers.fields import is_known_key
from data_prep.readers.tables import cues
from data_prep.readers.tables.grid import GridRow

_MAX_HEADER_ROWS = 6
_MAX_ROWS_ABOVE = 10


@dataclass(frozen=True)
class Header:
    above: Sequence[GridRow]  # the titles
    rows: Sequence[GridRow]  # This is empty if the table has no header.


def find_header(rows: Sequence[GridRow], by_convention: bool) -> Header:
    """`rows` are the first of a table. `by_convention` is for files that open with a header."""
    # 1. Pass over the titles, to the first row that could be a header.
    first = _first_full_row(rows)
    if not _is_header(rows[first:], by_convention):
        # The header may still be above that row, and narrower than most rows.
        earlier = [index for index in range(first) if not rows[index].is_lone()]
        first = earlier[0] if earlier else first
        if not earlier or not _is_header(rows[first:], by_convention):
            return Header(above=rows[: min(first, leading_titles(rows))], rows=[])
    if any(map(cues.is_content_key, rows[first].cells)):
        return Header(above=rows[:first], rows=[rows[first]])

    # 2. Take in the rows above it that group its columns, and those below that divide them.
    start = first
    while start > 0 and _groups_columns(rows[start - 1], rows[start]):
        start -= 1
    end = first + header_depth(rows[first:])
    return Header(above=rows[:start], rows=rows[start:end])


def header_depth(rows: Sequence[GridRow]) -> int:
    """How many rows the header takes, given that it starts at the first."""
    depth = 1
    while depth < min(len(rows) - 1, _MAX_HEADER_ROWS) and _goes_on(rows[depth - 1], rows[depth]):
        depth += 1
    return depth


def leading_titles(rows: Sequence[GridRow]) -> int:
    """How many rows of one cell stand at the top. A table of one column has none."""
    return next((index for index, row in enumerate(rows) if not row.is_lone()), 0)


def _first_full_row(rows: Sequence[GridRow]) -> int:
    """Of the rows that are about as full as most, an early one with known names, or the first."""
    counts = [_width(row) for row in rows]
    frequency = Counter(counts)
    # Titles and bands may outnumber the other rows. A known name over them makes them a column.
    if len(frequency) > 1 and not (rows[0].is_lone() and cues.is_content_key(rows[0].texts()[0])):
        del frequency[1]
    typical = max(frequency, key=lambda count: (frequency[count], count))
    # A header may leave one name out (pandas's index), but a title fills half a row at most.
    full = [
        index for index, count in enumerate(counts) if count >= typical - 1 and count > typical / 2
    ]
    for index, row in enumerate(rows[: full[0]]):
        has_blank_corner = typical == 2 and row.filled() == [1] and index == full[0] - 1
        if (has_blank_corner and not cues.is_statement(row.cells[1])) or (
            row.is_marked() and not row.is_lone()
        ):
            return index
    for index in full[:_MAX_ROWS_ABOVE]:
        if sum(map(is_known_key, rows[index].cells)) >= min(2, typical):
            return index
    return next((index for index in full if not _is_preamble(rows[index : index + 2])), full[0])


def _width(row: GridRow) -> int:
    return 1 if row.is_lone() else len(row.cells) - row.cells.count("")


def _is_preamble(rows: Sequence[GridRow]) -> bool:
    """Whether the first row is such as `Unit: mg`, or `Ward | 3` above a wider row of labels."""
    row = rows[0]
    if len(rows) > 1 and all(map(cues.is_statement, row.texts())):
        return True
    if len(rows) < 2 or row.from_left or row.is_marked() or row.filled() != [0, 1]:
        return False
    below = rows[1].texts()
    is_wider_header = len(below) > 2 and all(rows[1].cells[:2]) and _are_mostly_labels(below)
    return is_wider_header and not cues.is_label(row.cells[1])


def _are_mostly_labels(texts: Sequence[str]) -> bool:
    labels = sum(map(cues.may_name_a_column, texts))
    return labels > len(texts) / 2 and not any(map(cues.is_value, texts))


def _is_header(rows: Sequence[GridRow], by_convention: bool) -> bool:
    row = rows[0]
    below = rows[1:]
    texts = row.texts()
    if row.is_marked() or any(map(is_known_key, texts)):
        return True
    if any(map(cues.is_sentence, texts)) and not row.is_bold():
        return False
    if not below or (row.is_lone() and row.cells[0]):
        return by_convention and not any(map(cues.is_value, texts))

    # 1. A row with amounts in it is a header only if they are bounds, as in `Drug | <30 | 30–60`.
    stands_out = row.is_bold() and not all(other.is_bold() for other in below[:2])
    has_blank_corner = not row.cell(0) and all(other.cell(0) for other in below[-1:])
    if any(map(cues.is_value, texts)):
        opens_with_label = cues.is_label(texts[0]) and not cues.is_label(below[0].cell(0))
        opens_with_label |= cues.is_bound_label(texts[0]) and not cues.is_qualifier(texts[0])
        are_bounds = has_blank_corner and not any(map(cues.holds_a_dose, texts))
        is_dose_row = any(map(cues.is_dose, texts)) and cues.names_population(texts[0])
        return (stands_out or opens_with_label or are_bounds) and not is_dose_row

    # 2. A row of words is a header if it looks like one, or stands over amounts.
    if stands_out or has_blank_corner or any(map(cues.is_label, texts)):
        return True
    over_values = [row.cells[column] for column in row.filled() if _holds_values(below, column)]
    if over_values:
        return not all(
            cues.stands_for_a_value(text) or cues.holds_a_dose(text) for text in over_values
        )
    return by_convention or bool(row.from_left) or any(map(cues.names_population, texts[1:]))


def _holds_values(rows: Sequence[GridRow], column: int) -> bool:
    cells = [row.cell(column) for row in rows if row.cell(column) and not row.is_lone()]
    return bool(cells) and sum(map(cues.has_an_amount, cells)) >= len(cells) / 2


def _groups_columns(upper: GridRow, lower: GridRow) -> bool:
    """Whether `upper` is such as `| Adult | | Child |`, and so is no title."""
    if lower.from_above:
        return True
    if any(map(cues.is_statement, upper.texts())):
        return False
    columns = upper.filled()
    if upper.is_lone():
        # A title starts at the table's first column. A group leaves out the column of labels.
        is_over_bounds = not lower.cell(0) and all(map(cues.is_value, lower.texts()))
        return columns[0] > (0 if is_over_bounds else lower.filled()[0])
    is_label_and_value = columns == [0, 1] and not upper.from_left
    has_repeats = len(set(lower.texts())) < len(lower.texts())
    return not is_label_and_value or has_repeats


def _goes_on(upper: GridRow, row: GridRow) -> bool:
    """Whether `row` is still part of the header that `upper` is in."""
    if row.from_above:
        return True
    if row.is_lone() and row.cells[0]:
        return False
    if row.is_marked():
        return True
    # pandas writes the names of its index on a row of their own, under the blank corner.
    fills_the_corner = row.filled()[-1] < upper.filled()[0]
    if fills_the_corner and not row.is_lone() and not any(map(cues.is_value, row.cells)):
        return True
    corner = row.cell(0)
    texts = row.later_texts()
    if cues.are_units(texts):
        # The body puts units beside their values, unless they tell the parts of a wide cell apart.
        return not corner and not upper.from_left.isdisjoint(row.filled())
    has_values = any(map(cues.is_value, texts))
    has_no_own_label = not corner or corner == upper.cell(0)
    if _divides(upper, row):
        names_the_labels = not upper.cell(0) and (cues.is_label(corner) or not has_values)
        stands_out = row.is_bold() and upper.is_bold()
        are_names = _are_mostly_labels(texts) or (_repeats(texts) and not has_values)
        is_open = upper.cell(0) or not all(map(cues.is_dose, texts))
        return bool(has_no_own_label and is_open) or names_the_labels or stands_out or are_names
    return has_no_own_label and _are_mostly_labels(texts)


def _divides(upper: GridRow, row: GridRow) -> bool:
    """Whether `row` starts a cell under the middle of a wide cell, or under a gap after one."""
    first = upper.filled()[0]
    for column in row.filled():
        if column > first and upper.cell(column) in ("", upper.cell(column - 1)):
            return True
    return False


def _repeats(texts: Sequence[str]) -> bool:
    names = [text for text in texts if not cues.stands_for_a_value(text)]
    return len(set(names)) < len(names)
