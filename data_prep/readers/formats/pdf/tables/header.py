"""Find which columns a group heading stands over, where no upright rules show it."""

from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.tables.cells import Stack
from data_prep.readers.formats.pdf.tables.columns import Columns, Piece
from data_prep.readers.formats.pdf.tables.rows import one_row
from data_prep.readers.formats.pdf.tables.rules import Ruling


def widen_to_shades(line: list[Piece], columns: Columns, shades: list[Box]) -> None:
    """A shade that holds one piece and is narrower than the table is that piece's cell."""
    for piece in line:
        for shade in shades:
            if shade.holds(piece.span.box.x, piece.span.box.y):
                _widen(piece, line, _columns_under(shade, columns), columns)


def widen_headings(lines: list[list[Piece]], columns: Columns, ruling: Ruling) -> None:
    """`lines` are those of the header."""
    for position, line in enumerate(lines[:-1]):
        lower = [piece for below in lines[position + 1 :] for piece in below]
        spanned = [piece for piece in line if _widen_to_rule(piece, line, lower, columns, ruling)]
        free = [piece for piece in line if piece not in spanned and not _is_alone(piece, lower)]
        if not _widen_to_repeats(free, max(lines[position + 1 :], key=len)):
            for piece in free:
                _widen_to_centre(piece, line, lower, columns)


def header_stacks(lines: list[list[Piece]]) -> list[Stack]:
    """The header's cells. A heading over several columns takes a row above their own headings."""
    stacks: list[Stack] = []
    latest: dict[int, Stack] = {}
    for piece in (piece for line in lines for piece in line):
        taken = range(piece.first, piece.last + 1)
        above = [latest[column] for column in taken if column in latest]
        if above and (above[0].first, above[0].last) == (piece.first, piece.last):
            above[0].lines.append(piece.span)
            continue
        if any(piece.first < each.first or piece.last > each.last for each in above):
            if all(piece.first <= each.first and each.last <= piece.last for each in above[:1]):
                if len(set(above)) == 1:
                    # A short first line of a heading, over its longer second line.
                    above[0].lines.append(piece.span)
                    above[0].first, above[0].last = piece.first, piece.last
                    latest.update(dict.fromkeys(taken, above[0]))
                    continue
        row = max((each.top_row + 1 for each in above), default=0)
        stack = Stack([piece.span], piece.first, piece.last, row, row)
        stacks.append(stack)
        latest.update(dict.fromkeys(taken, stack))
    last_row = max(stack.top_row for stack in stacks)
    for stack in stacks:
        if all(latest[column] is stack for column in range(stack.first, stack.last + 1)):
            stack.bottom_row = last_row
    return stacks if last_row else one_row(lines)


def _columns_under(box: Box, columns: Columns) -> list[int]:
    return [n for n in range(len(columns)) if box.left < columns.middle(n) < box.right]


def _widen(piece: Piece, line: list[Piece], over: list[int], columns: Columns) -> bool:
    is_shared = any(other is not piece and other.first in over for other in line)
    if not 1 < len(over) < len(columns) or is_shared:
        return False
    piece.first = min(piece.first, over[0])
    piece.last = max(piece.last, over[-1])
    return True


def _is_alone(piece: Piece, lower: list[Piece]) -> bool:
    """Whether no heading stands under it, as is usual for the heading of the labels."""
    return not any(piece.first <= other.last and other.first <= piece.last for other in lower)


def _widen_to_rule(
    piece: Piece, line: list[Piece], lower: list[Piece], columns: Columns, ruling: Ruling
) -> bool:
    box = piece.span.box
    lowest = max(other.span.box.y for other in lower)
    for rule in ruling.level:
        if box.y < rule.top < lowest and rule.left < box.x < rule.right:
            return _widen(piece, line, _columns_under(rule, columns), columns)
    return False


def _widen_to_repeats(groups: list[Piece], below: list[Piece]) -> bool:
    """Under `Adult` and `Child`, the headings `Start, Most, Start, Most` show each one's share."""
    if len(groups) < 2:
        return False
    for start in range(min(4, len(below))):
        for size in range((len(below) - start) // len(groups), 1, -1):
            shares = [below[start + n * size : start + (n + 1) * size] for n in range(len(groups))]
            names = {tuple(piece.span.text for piece in share) for share in shares}
            pairs = list(zip(groups, shares, strict=True))
            is_over = all(share[0].first <= group.first <= share[-1].last for group, share in pairs)
            if len(names) == 1 and is_over:
                for group, share in pairs:
                    group.first = share[0].first
                    group.last = share[-1].last
                return True
    return False


def _widen_to_centre(piece: Piece, line: list[Piece], lower: list[Piece], columns: Columns) -> None:
    """Take the columns over whose middle the heading is best centred."""
    box = piece.span.box
    size = piece.span.size
    under = [other for other in lower if other.first == piece.first]
    is_one_column = piece.first == piece.last and bool(under)
    if is_one_column and (
        abs(under[0].span.box.left - box.left) < 1 or abs(under[0].span.box.right - box.right) < 1
    ):
        return
    position = line.index(piece)
    low = line[position - 1].last + 1 if position else min(1, piece.first)
    high = line[position + 1].first - 1 if position + 1 < len(line) else len(columns) - 1
    headed = {column for other in lower for column in range(other.first, other.last + 1)}

    def miss(reach: tuple[int, int]) -> float:
        first, last = reach
        by_text = (columns.extents[first][0] + columns.extents[last][1]) / 2
        by_edges = (columns.edges[first] + columns.edges[last + 1]) / 2
        return min(abs(by_text - box.x), abs(by_edges - box.x))

    reaches = [
        (first, last)
        for first in range(low, piece.first + 1)
        for last in range(piece.last, high + 1)
        if headed.issuperset(range(first, last + 1))
    ]
    if not reaches:
        return
    best = min(map(miss, reaches))
    fitting = [reach for reach in reaches if miss(reach) <= best + size]
    own = (piece.first, piece.last)
    if own in fitting and is_one_column and _goes_on(under[0]):
        return
    piece.first, piece.last = max(fitting, key=lambda reach: reach[1] - reach[0])


def _goes_on(lower: Piece) -> bool:
    """Whether a line reads like the rest of a wrapped heading."""
    text = lower.span.text
    return text[0] in "(（[" or text[0].islower() or len(text) == 1
