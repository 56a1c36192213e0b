"""Give a table that runs on from the page before what it needs to be read alone."""

from bisect import bisect_left
from dataclasses import replace

from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.tables.split_row import join_split_row
from data_prep.readers.formats.pdf.tables.wording import has_amount
from data_prep.readers.layout.blocks import Cell, TextRun
from data_prep.readers.layout.inline import is_bold, render_line

_MAX_HEADER_ROWS = 6
_LONGEST_BARE_CAPTION = len("Table 10-12. (continued)")


def continue_table(earlier: PlacedTable, table: PlacedTable, caption: list[TextRun]) -> None:
    """Add the earlier part's caption, header and open labels, if the two are one table."""
    body = _in_earlier_columns(earlier, table)
    if not body:
        return
    header = _header(earlier.cells)
    own_header = _header(body)
    repeated = _repeated_rows(earlier.cells, body)
    if len(repeated) > len(header):
        header = [cell for cell in earlier.cells if cell.row <= repeated[-1].row]
        own_header = repeated
    if _names(own_header) == _names(header):
        body = [cell for cell in body if cell not in own_header]
    elif own_header and _is_another_header(own_header, header):
        return
    if not body:
        return

    body = [replace(cell, is_header=False) for cell in body]
    body, may_be_split = join_split_row(earlier.cells, body)
    if may_be_split:
        earlier.is_doubtful = True
        table.is_doubtful = True
    if not body:
        table.cells = []
        return
    earlier_body = [cell for cell in earlier.cells if cell not in header]
    body = _with_open_labels(earlier_body, body)
    header_rows = max((cell.row + cell.rows for cell in header), default=0)
    shift = header_rows - body[0].row
    table.cells = header + [replace(cell, row=cell.row + shift) for cell in body]
    if len(render_line(table.caption)) <= _LONGEST_BARE_CAPTION:
        table.caption = caption or table.caption
    table.edges = earlier.edges


def continue_in_next_column(earlier: PlacedTable, table: PlacedTable) -> None:
    """A table at the top of a column that has a header or a caption may be another table."""
    is_beside = table.box.left > earlier.box.right and table.box.top < earlier.box.top
    if is_beside and not table.caption and not _header(table.cells):
        continue_table(earlier, table, earlier.caption)


def _in_earlier_columns(earlier: PlacedTable, table: PlacedTable) -> list[Cell]:
    """The cells in the earlier part's columns, or none if they do not fit."""
    if len(table.edges) == len(earlier.edges):
        is_as_wide = abs(earlier.box.width - table.box.width) < 0.25 * earlier.box.width
        return table.cells if is_as_wide else []
    # A column that is empty on this page, or nearly, leaves no trace.
    if len(table.edges) > len(earlier.edges) or not earlier.box.grown(60).encloses(
        table.box._replace(top=earlier.box.top, bottom=earlier.box.bottom)
    ):
        return []
    is_same_frame = abs(earlier.box.width - table.box.width) < 10
    shift = earlier.box.left - table.box.left if is_same_frame else 0
    inner_edges = earlier.edges[1:-1]
    cells = [
        replace(cell, column=bisect_left(inner_edges, x + shift), columns=1)
        for cell, x in zip(table.cells, table.middles, strict=True)
    ]
    is_apart = len({(cell.row, cell.column) for cell in cells}) == len(cells)
    return cells if is_apart else []


def _header(cells: list[Cell]) -> list[Cell]:
    """The cells that are marked as the header, or else the first rows if they hold no values."""
    marked = [cell for cell in cells if cell.is_header]
    if marked:
        return marked
    first = [cell for cell in cells if cell.row == 0]
    rows = max((cell.rows for cell in first), default=1)
    has_groups = any(cell.columns > 1 for cell in first)
    header = [cell for cell in cells if cell.row < max(rows, 1 + has_groups)]
    # A heading that is merged downwards, beside a group, shows that the next row is a header too.
    depth = max((cell.row + cell.rows for cell in header), default=0)
    merged_rows = {cell.row for cell in header if cell.rows > 1}
    if any(cell.columns > 1 and cell.row in merged_rows for cell in header):
        return [cell for cell in cells if cell.row < depth]
    for candidate in (header, first):
        texts = [render_line(cell.text) for cell in candidate if cell.column > 0]
        values = sum(map(has_amount, texts))
        if 2 * values < len(texts):
            return candidate
    # Weights or ages may head the columns.
    return first if all(is_bold(cell.text) for cell in first) else []


def _repeated_rows(earlier: list[Cell], body: list[Cell]) -> list[Cell]:
    """The first rows that both parts have. They are the header, even if they hold numbers."""
    repeated: list[Cell] = []
    for row in range(_MAX_HEADER_ROWS):
        own = [cell for cell in body if cell.row == row]
        if _names(own) != _names([cell for cell in earlier if cell.row == row]):
            break
        repeated += own
    return repeated


def _names(cells: list[Cell]) -> list[str]:
    return [render_line(cell.text).replace(" ", "") for cell in cells]


def _is_another_header(own: list[Cell], header: list[Cell]) -> bool:
    if _names(own)[:1] == _names(header)[:1]:
        return True
    is_full = len(own) >= len([cell for cell in header if cell.row == 0])
    return is_full and all(cell.is_header or is_bold(cell.text) for cell in own)


def _with_open_labels(earlier: list[Cell], body: list[Cell]) -> list[Cell]:
    """A drug's merged cell, or its row across the table, may lie on the page before."""
    first_row = [cell for cell in body if cell.row == body[0].row]
    labels = [cell for cell in earlier if cell.column == 0]
    if not labels:
        return body
    if first_row[0].column > 0:
        next_label = min((cell.row for cell in body if cell.column == 0), default=body[-1].row + 1)
        label = replace(labels[-1], row=body[0].row, rows=next_label - body[0].row, columns=1)
        body = [label, *body]
    elif len(first_row) == 1:
        return body
    shared_rows = {
        row for cell in earlier if cell.column > 0 for row in range(cell.row, cell.row + cell.rows)
    }
    bands = [cell for cell in labels if cell.row not in shared_rows and _is_band(cell, labels)]
    is_within_band = bands and (bands[-1].columns > 1 or not is_bold(body[0].text))
    return [replace(bands[-1], row=body[0].row - 1), *body] if is_within_band else body


def _is_band(cell: Cell, labels: list[Cell]) -> bool:
    """Whether a label that is alone in its row still heads the last row of its table."""
    later = [label for label in labels if label.row > cell.row]
    if cell.columns > 1 or not later:
        return True
    if is_bold(cell.text):
        return not any(is_bold(label.text) for label in later)
    return all(label.indent > cell.indent for label in later)
