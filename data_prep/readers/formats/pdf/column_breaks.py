"""Join the tables and sentences that the end of a column has parted."""

from data_prep.readers.formats.pdf.tables.continuation import continue_in_next_column
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.text.paragraphs import PlacedParagraph
from data_prep.readers.formats.pdf.text.runs import add_line

Placed = PlacedParagraph | PlacedTable


def joined_columns(columns: list[list[Placed]]) -> list[Placed]:
    # 1. Prose that narrows beside a side note goes on right under itself, and not in the note.
    for position, column in enumerate(columns):
        for earlier in filter(None, reversed(columns[max(0, position - 3) : position])):
            if column and _goes_on_below(earlier[-1], column[0]):
                _absorb(earlier[-1], column.pop(0))

    # 2. Other prose goes on at the top of the next column.
    placed: list[Placed] = []
    for column in columns:
        _join_columns(placed, column)
        placed += column
    return placed


def _join_columns(earlier: list[Placed], later: list[Placed]) -> None:
    """Footnotes may stand between the parts of a sentence, and so may a table."""
    if (
        earlier
        and later
        and isinstance(earlier[-1], PlacedTable)
        and isinstance(later[0], PlacedTable)
    ):
        continue_in_next_column(earlier[-1], later[0])
        if not later[0].cells:  # It was only the rest of a row.
            del later[0]
    first = next((item for item in later if isinstance(item, PlacedParagraph)), None)
    if not first:
        return
    may_pass_tables = first.text[0].islower()
    if first is not later[0] and not may_pass_tables:
        return
    for last in reversed(earlier):
        if runs_on(last, first):
            _absorb(last, first)
            later.remove(first)
            return
        is_table = isinstance(last, PlacedTable)
        if not (may_pass_tables if is_table else last.size < 0.9 * first.size):
            return


def _goes_on_below(earlier: Placed, later: Placed) -> bool:
    if not isinstance(earlier, PlacedParagraph) or not runs_on(earlier, later):
        return False
    is_next_line = 0 <= later.box.top - earlier.last_line.bottom < 0.8 * later.size
    return is_next_line and earlier.last_line.within(later.box).width > later.size


def runs_on(earlier: Placed, later: Placed) -> bool:
    """Whether a sentence that a column or page breaks off goes on at the top of the next."""
    if not isinstance(earlier, PlacedParagraph) or not isinstance(later, PlacedParagraph):
        return False
    is_alike = abs(earlier.size - later.size) < 0.1 * later.size
    is_same_source = earlier.from_ocr == later.from_ocr
    return earlier.is_open and later.may_go_on and is_alike and is_same_source


def _absorb(earlier: Placed, later: Placed) -> None:
    assert isinstance(earlier, PlacedParagraph) and isinstance(later, PlacedParagraph)
    add_line(earlier.runs, later.runs)
    earlier.is_open = later.is_open
    earlier.last_line = later.last_line
