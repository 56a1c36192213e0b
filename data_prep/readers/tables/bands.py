"""Rows of one cell that head the rows under them, as a drug's name heads its doses."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from data_prep.readers.tables import cues
from data_prep.readers.tables.grid import GridRow


def has_plain_bands(rows: Sequence[GridRow]) -> bool:
    """Whether this body's rows of one cell are bands, although nothing in their style says so.

    Such a row could also be a drug whose doses were left blank.
    """
    labelled = [row for row in rows if row.cell(0) and not cues.is_remark(row.cell(0))]
    lone = [row for row in labelled if row.is_lone()]
    full = [row for row in labelled if any(map(cues.is_value, row.cells[1:])) and not row.is_lone()]
    if not lone or not full:
        return False
    labels = [row.cell(0) for row in full]
    labels_repeat = max(Counter(labels).values()) > 1
    bands_qualify = {cues.is_qualifier(row.texts()[0]) for row in lone}
    labels_qualify = {cues.is_qualifier(label) for label in labels}
    differ_in_kind = bands_qualify.isdisjoint(labels_qualify)
    opens_the_body = lone[0].number < full[0].number
    comes_in_groups = opens_the_body and len(lone) > 1 and len(full) >= 2 * len(lone)
    return differ_in_kind or (opens_the_body and labels_repeat) or comes_in_groups


def is_styled_as_band(row: GridRow, below: GridRow) -> bool:
    if row.from_above:
        return False
    stands_out = bool(row.bold and 0 not in below.bold) or bool(row.marked and not below.marked)
    is_outdented = row.indent < below.indent
    ends_open = row.texts()[0].endswith((":", "："))
    return bool(row.from_left) or stands_out or is_outdented or ends_open


def is_band_with_remark(row: GridRow, below: GridRow) -> bool:
    """Whether it is such as a class of drugs with its side effects, above its drugs and doses."""
    stands_out = row.indent < below.indent or (0 in row.bold and 0 not in below.bold)
    stands_out |= cues.names_population(below.cell(0)) and not cues.is_qualifier(row.cell(0))
    if not stands_out or not row.cell(0) or row.is_lone():
        return False
    columns = [column for column in below.filled() if column and cues.is_value(below.cells[column])]
    return bool(columns) and not any(row.cell(column) for column in columns)


def band_of(row: GridRow) -> GridRow:
    """The row's label. After a code such as `A01`, that is the next cell too."""
    is_code = any(map(str.isdigit, row.cell(0))) and len(row.cell(0)) < 12
    label = f"{row.cell(0)} {row.cell(1)}".strip() if is_code else row.cell(0)
    return replace(row.between(0, 1), cells=[label])


def nested(old: Sequence[GridRow], new: Sequence[GridRow]) -> list[GridRow]:
    """The headings that hold after `new`. `Children` replaces `Adults`, but not the drug above."""
    first = new[0]
    if len(new) >= len(old):
        is_one_level_down = len(old) == len(new) == 1 and _is_under(first, old[0])
        return [*old, *new] if is_one_level_down else list(new)
    outer = old[: len(old) - len(new)]
    replaced = old[len(outer)]
    for kind in (_style, _qualifies):
        if kind(replaced) != kind(outer[-1]):
            return [*outer, *new] if kind(first) == kind(replaced) else list(new)
    return list(new)


def are_alike(title: GridRow, row: GridRow) -> bool:
    """Whether the two are headings of one rank, such as the names of two drugs."""
    text = row.texts()[0]
    is_styled = row.is_bold() or bool(row.from_left)
    is_heading = is_styled and not cues.is_remark(text) and _style(row) == _style(title)
    holds_for_all = cues.mentions_unit(title.texts()[0]) and not cues.mentions_unit(text)
    return is_heading and _qualifies(row) == _qualifies(title) and not holds_for_all


def _is_under(row: GridRow, above: GridRow) -> bool:
    """Whether it is such as `In renal failure`, under a drug's band that stands out more."""
    stands_out_less = row.indent > above.indent or (above.is_bold() and not row.is_bold())
    return stands_out_less and _qualifies(row) and not _qualifies(above)


def _style(row: GridRow) -> object:
    return row.is_bold(), row.is_marked(), bool(row.from_left), round(row.indent)


def _qualifies(row: GridRow) -> bool:
    return cues.is_qualifier(row.texts()[0])
