"""Read a table whose tags say which words share a cell, and which cells share a row.

The tags are trusted only where the page bears them out.
"""

from collections import defaultdict
from itertools import pairwise

from data_prep.readers.formats.pdf.content.tags import TaggedTable
from data_prep.readers.formats.pdf.sheet import Box, Word, around
from data_prep.readers.formats.pdf.tables.cells import Stack
from data_prep.readers.formats.pdf.tables.columns import Columns
from data_prep.readers.formats.pdf.tables.gutters import MAX_COLUMNS
from data_prep.readers.formats.pdf.tables.placed import PlacedTable, placed_table
from data_prep.readers.formats.pdf.tables.rules import SLACK, Ruling
from data_prep.readers.formats.pdf.text.spans import joined, lines_of, spans_of

_Row = list[Stack]  # An empty cell has no lines.


def take_tagged_tables(
    tables: list[TaggedTable], words: list[Word], ruling: Ruling
) -> tuple[list[PlacedTable], list[Word]]:
    """The tables, and the words that are in none of them."""
    by_mark = defaultdict(list)
    for word in words:
        by_mark[word.mark].append(word)
    found = []
    taken: set[int] = set()
    for table in tables:
        marks = [mark for row in table for cell in row for mark in cell.marks]
        if not taken.isdisjoint(marks) or len(set(marks)) < len(marks):
            continue
        placed = _read(table, by_mark, words, ruling)
        if placed:
            found.append(placed)
            taken.update(marks)
    return found, [word for word in words if word.mark not in taken]


def _read(
    table: TaggedTable, by_mark: dict[int, list[Word]], words: list[Word], ruling: Ruling
) -> PlacedTable | None:
    # The rows that lie on other pages are listed too.
    table = [row for row in table if any(cell.marks for cell in row)]
    rows, is_exact = _rows(table, by_mark)
    filled = _filled(rows)
    if len({stack.top_row for stack in filled}) < 2:
        return None
    box = around(map(_box, filled)).grown(SLACK)
    inside = sum(box.holds(word.left, word.baseline) for word in words)
    if inside > sum(len(line.words) for stack in filled for line in stack.lines):
        return None  # Some of its text is not tagged, as a form field is not.

    columns = _columns(rows, box) if is_exact else None
    is_doubtful = False
    if not columns:
        # Where upright rules show the merges that the tags leave out, the drawing is read instead.
        inner = ruling.inside(box)
        if inner.walls(box):
            return None
        has_merges = any(cell.rows > 1 or cell.columns > 1 for row in table for cell in row)
        grid = None if has_merges else _with_inferred_merges(table, by_mark, box, inner.shades)
        is_doubtful = grid is not None and _undo_undrawn_merges(*grid, inner)
        grid = grid or _with_empty_cells(rows, box)
        if not grid:
            return None
        rows, columns = grid
    return placed_table(_filled(rows), columns, box, header_rows=0, is_doubtful=is_doubtful)


def _with_inferred_merges(
    table: TaggedTable, by_mark: dict[int, list[Word]], box: Box, shades: list[Box]
) -> tuple[list[_Row], Columns] | None:
    covered = [sum(not cell.marks for cell in row) for row in table]
    rows, _ = _rows([[cell for cell in row if cell.marks] for row in table], by_mark)
    fullest = max(map(len, rows))
    columns = _columns([row for row in rows if len(row) == fullest], box)
    return (rows, columns) if columns and _infer_merges(rows, covered, columns, shades) else None


def _undo_undrawn_merges(rows: list[_Row], columns: Columns, ruling: Ruling) -> bool:
    """Keep a value out of a row with its own label, unless a gap in a rule shows the merge.

    A cell whose text is on the next page looks just like one that is covered from above.
    Returns whether any merge was undone.
    """
    filled = _filled(rows)
    labels = [stack for stack in filled if stack.first == 0]
    pairs = {label.top_row: (_box(above), _box(label)) for above, label in pairwise(labels)}
    is_undone = False
    for stack in filled:
        for row in range(stack.top_row + 1, stack.bottom_row + 1):
            if row not in pairs:
                continue
            above, label = pairs[row]
            is_ruled = ruling.parts_rows(label.x, above.y, label.y)
            if not is_ruled or ruling.parts_rows(columns.middle(stack.first), above.y, label.y):
                stack.bottom_row = row - 1
                is_undone = True
                break
    return is_undone


def _with_empty_cells(rows: list[_Row], box: Box) -> tuple[list[_Row], Columns] | None:
    """A browser does not tag an empty cell, so the cells of a short row go by where they stand."""
    if any(not stack.lines for row in rows for stack in row):
        return None
    width = max(row[-1].last + 1 for row in rows)
    guide = _columns([row for row in rows if row[-1].last + 1 == width], box)
    if not guide:
        return None
    for row in rows:
        if row[-1].last + 1 == width:
            continue
        earliest = 0
        for stack in row:
            count = stack.last - stack.first + 1
            first, last = guide.reach(_box(stack))
            leftmost = max(earliest, stack.first, last + 1 - count)
            rightmost = min(first, width - count)
            if leftmost != rightmost:
                return None
            stack.first = leftmost
            stack.last = stack.first + count - 1
            earliest = stack.last + 1
    columns = _columns(rows, box)
    return (rows, columns) if columns else None


def _filled(rows: list[_Row]) -> list[Stack]:
    return [stack for row in rows for stack in row if stack.lines]


def _rows(table: TaggedTable, by_mark: dict[int, list[Word]]) -> tuple[list[_Row], bool]:
    """The cells where their declared merges put them, and whether they then fill the grid."""
    rows: list[_Row] = []
    busy_until: dict[int, int] = {}  # the last row that is taken in each column
    widths = set()
    for number, cells in enumerate(table):
        rows.append([])
        column = 0
        for cell in cells[: MAX_COLUMNS + 1]:
            while busy_until.get(column, -1) >= number:
                column += 1
            words = [word for mark in cell.marks for word in by_mark.get(mark, ())]
            lines = [joined(line) for line in lines_of(spans_of(words, []))]
            bottom_row = min(number + cell.rows, len(table)) - 1
            rows[-1].append(Stack(lines, column, column + cell.columns - 1, number, bottom_row))
            busy_until.update(dict.fromkeys(range(column, column + cell.columns), bottom_row))
            column += cell.columns
        widths.add(sum(last >= number for last in busy_until.values()))
    return rows, len(widths) == 1


def _box(stack: Stack) -> Box:
    return around(line.box for line in stack.lines)


def _columns(rows: list[_Row], box: Box) -> Columns | None:
    """Where the columns lie, or None if they overlap or one is not to be seen."""
    width = max(row[-1].last + 1 for row in rows if row)
    if not 1 < width <= MAX_COLUMNS:
        return None
    boxes: list[list[Box]] = [[] for _ in range(width)]
    for stack in (stack for row in rows for stack in row):
        if stack.lines and stack.first == stack.last:
            boxes[stack.first].append(_box(stack))
    if not all(boxes):
        return None
    extents = [(around(column).left, around(column).right) for column in boxes]
    if any(before[1] > after[0] + SLACK for before, after in pairwise(extents)):
        return None
    inner_edges = [(before[1] + after[0]) / 2 for before, after in pairwise(extents)]
    return Columns([box.left, *inner_edges, box.right], extents, walls=[])


def _infer_merges(
    rows: list[_Row], covered: list[int], columns: Columns, shades: list[Box]
) -> bool:
    """Find the merges that Word does not declare, or say that they cannot be told.

    Word leaves out a cell that is covered from the left. For one that is covered from above it
    writes a cell with no content, though not in its place. `covered` counts those in each row.
    """
    above: dict[int, Stack] = {}
    for row, count in zip(rows, covered, strict=True):
        if all(stack.lines for stack in row) and len(row) < len(columns):
            row.sort(key=_box)  # A row that runs on from the page before comes in any order.
        if len(row) < len(columns) and not _place_short_row(row, columns):
            return False
        if len(_free_columns(row, columns)) > count:
            _widen(row, columns, shades, is_band=len(row) == 1 and not count)
        free = _free_columns(row, columns)
        if len(free) != count:
            return False
        for column in above.keys() & free:
            above[column].bottom_row = row[0].top_row
        for stack in row:
            above.update(dict.fromkeys(range(stack.first, stack.last + 1), stack))
    return True


def _place_short_row(row: _Row, columns: Columns) -> bool:
    column = 0
    for stack in row:
        stack.first, stack.last = columns.reach(_box(stack)) if stack.lines else (column, column)
        if stack.first < column or stack.last >= len(columns):
            return False
        column = stack.last + 1
    return True


def _free_columns(row: _Row, columns: Columns) -> list[int]:
    taken = {column for stack in row for column in range(stack.first, stack.last + 1)}
    return [column for column in range(len(columns)) if column not in taken]


def _widen(row: _Row, columns: Columns, shades: list[Box], is_band: bool) -> None:
    """Give a cell the free columns that its shade covers."""
    if is_band and row[0].first == 0:
        row[0].last = len(columns) - 1
        return
    for stack in _filled([row]):
        box = _box(stack)
        own = [shade for shade in shades if shade.holds(box.x, box.y)]
        for column in _free_columns(row, columns):
            if any(shade.left < columns.middle(column) < shade.right for shade in own):
                stack.first = min(stack.first, column)
                stack.last = max(stack.last, column)
