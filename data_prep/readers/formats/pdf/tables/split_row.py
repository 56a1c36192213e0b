"""A page may end in the middle of a row."""

from dataclasses import replace

from data_prep.readers.formats.pdf.tables.wording import NUMBERING, UNFINISHED, has_open_bracket
from data_prep.readers.formats.pdf.text.runs import add_line
from data_prep.readers.layout.blocks import Cell, TextRun
from data_prep.readers.layout.inline import render_line


def join_split_row(earlier: list[Cell], body: list[Cell]) -> tuple[list[Cell], bool]:
    """Move the first row of `body` into the last of `earlier`, if it is the rest of that row.

    Returns what is left of `body`, and whether a row that may be split was left as it is.
    """
    end = max(cell.row + cell.rows for cell in earlier)
    last_row = {cell.column: cell for cell in earlier if cell.row + cell.rows == end}
    first_row = [cell for cell in body if cell.row == body[0].row]
    under = [cell for cell in first_row if cell.column in last_row]
    broken_off = [cell for cell in under if _breaks_off(last_row[cell.column])]
    rests = [cell for cell in under if cell in broken_off or _reads_on(cell, [*earlier, *body])]
    may_be_own_row = first_row[0].column == 0 and len(first_row) > 1 and not broken_off
    if rests != first_row or may_be_own_row or any(cell.rows > 1 for cell in first_row):
        return body, bool(rests)
    for cell in first_row:
        above = last_row[cell.column]
        runs = _runs(above)
        add_line(runs, _runs(cell))
        earlier[earlier.index(above)] = replace(above, text=runs)
    return body[len(first_row) :], False


def _breaks_off(cell: Cell) -> bool:
    text = render_line(cell.text)
    return len(text) > 3 and (UNFINISHED.search(text) is not None or has_open_bracket(text))


def _reads_on(cell: Cell, table: list[Cell]) -> bool:
    """Whether it starts with a bracket, or is the only cell of its column to start small."""
    text = render_line(cell.text)
    if text.startswith(("(", "（")):
        return not NUMBERING.match(text.replace("（", "(").replace("）", ")"))
    others = [other for other in table if other.column == cell.column and other is not cell]
    return text[:1].islower() and not any(render_line(other.text)[:1].islower() for other in others)


def _runs(cell: Cell) -> list[TextRun]:
    return [run for run in cell.text if isinstance(run, TextRun)]
