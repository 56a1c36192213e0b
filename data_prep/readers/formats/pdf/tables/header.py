"""Find which columns a group heading stands over, where no upright rules show it."""

from itertools import islice, pairwise, product

from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.tables.cells import Stack
from data_prep.readers.formats.pdf.tables.columns import Columns, Piece
from data_prep.readers.formats.pdf.tables.drawing_order import DrawingOrder
from data_prep.readers.formats.pdf.tables.rules import Ruling

_MOST_CHOICES = 500


def widen_to_shades(line: list[Piece], columns: Columns, shades: list[Box]) -> None:
    """A shade that holds one piece and is narrower than the table is that piece's cell."""
    for piece in line:
        for shade in shades:
            if shade.holds(piece.span.box.x, piece.span.box.y):
                _widen(piece, line, _columns_under(shade, columns), columns)


def widen_headings(
    lines: list[list[Piece]], columns: Columns, ruling: Ruling, order: DrawingOrder
) -> None:
    """`lines` are those of the header."""
    if _is_title(lines):
        lines[0][0].last = len(columns) - 1
        lines = lines[1:]
    for position, line in enumerate(lines[:-1]):
        lower = [piece for below in lines[position + 1 :] for piece in below]
        fullest = max(lines[position + 1 :], key=len)
        spanned = [piece for piece in line if _widen_to_rule(piece, line, lower, columns, ruling)]
        others = [piece for piece in line if piece not in spanned and not _is_alone(piece, lower)]
        if _widen_to_repeats(others, fullest):
            continue
        groups = [
            piece for piece in others if piece.first > 0 and not _is_wrapped(piece, lower, order)
        ]
        taken = {0, *_columns_of([piece for piece in line if piece not in groups])}
        _widen_to_centres(groups, sorted(_columns_of(fullest) - taken), columns)


def header_stacks(lines: list[list[Piece]]) -> list[Stack]:
    """The header's cells. A heading over several columns takes a row above their own headings."""
    stacks: list[Stack] = []
    latest: dict[int, Stack] = {}  # the lowest cell so far in each column
    for piece in (piece for line in lines for piece in line):
        taken = range(piece.first, piece.last + 1)
        above = list(dict.fromkeys(latest[column] for column in taken if column in latest))
        if len(above) == 1 and piece.first <= above[0].first and above[0].last <= piece.last:
            stack = above[0]
            stack.lines.append(piece.span)
            stack.first = piece.first
            stack.last = piece.last
        else:
            row = max((each.top_row + 1 for each in above), default=0)
            stack = Stack([piece.span], piece.first, piece.last, row, row)
            stacks.append(stack)
        latest.update(dict.fromkeys(taken, stack))
    last_row = max(stack.top_row for stack in stacks)
    for stack in stacks:
        if all(latest[column] is stack for column in range(stack.first, stack.last + 1)):
            stack.bottom_row = last_row
    return stacks


def _is_title(lines: list[list[Piece]]) -> bool:
    """Whether the first line is a title, and not the start of the heading over the labels."""
    if len(lines) < 2 or len(lines[0]) > 1 or lines[0][0].first > 0:
        return False
    title = lines[0][0].span
    under = [line[0].span for line in lines[1:] if line[0].first == 0]
    if not under:
        return lines[0][0].last > 0
    is_wrapped = under[0].text[0].islower() or under[0].text[0] in "(（"
    return not is_wrapped and title.box.width > max(5 * title.size, 1.5 * under[0].box.width)


def _columns_of(pieces: list[Piece]) -> set[int]:
    return {column for piece in pieces for column in range(piece.first, piece.last + 1)}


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


def _widen_to_centres(groups: list[Piece], free: list[int], columns: Columns) -> None:
    """Share out the `free` columns so that each heading is best centred over its share."""
    if not groups or any(group.first not in free or group.last not in free for group in groups):
        return
    if all(abs(group.span.box.left - columns.extents[group.first][0]) < 1 for group in groups):
        _widen_to_the_right(groups, free)
        return
    starts = [column for column in free if column <= groups[0].first]
    ends = [column + 1 for column in free if column >= groups[-1].last]
    between = [range(before.last + 1, after.first + 1) for before, after in pairwise(groups)]
    size = groups[0].span.size

    def cost(bounds: tuple[int, ...]) -> float:
        shares = list(pairwise(bounds))
        misses = [
            sum(
                abs((lefts[first] + rights[end - 1]) / 2 - group.span.box.x)
                for group, (first, end) in zip(groups, shares, strict=True)
            )
            for lefts, rights in _possible_sides(columns)
        ]
        sizes = [end - first for first, end in shares]
        left_out = len(free) - sum(sizes)
        return min(misses) / size + left_out + sizes.count(1) + max(sizes) - min(sizes)

    choices = islice(product(starts, *between, ends), _MOST_CHOICES)
    whole = [bounds for bounds in choices if set(range(bounds[0], bounds[-1])) <= set(free)]
    if whole:
        for group, (first, end) in zip(groups, pairwise(min(whole, key=cost)), strict=True):
            group.first = first
            group.last = end - 1


def _widen_to_the_right(groups: list[Piece], free: list[int]) -> None:
    """A heading that is set left reaches to the next. One alone may merely be wrapped."""
    ends = [*(group.first for group in groups[1:]), free[-1] + 1]
    shares = [range(group.first, end) for group, end in zip(groups, ends, strict=True)]
    if len(groups) > 1 and all(len(share) > 1 and set(share) <= set(free) for share in shares):
        for group, share in zip(groups, shares, strict=True):
            group.last = share[-1]


def _possible_sides(columns: Columns) -> list[tuple[list[float], list[float]]]:
    """Where the cells start and end, if their text fills them, is set left, or is set right."""
    lefts = [left for left, _ in columns.extents]
    rights = [right for _, right in columns.extents]
    next_lefts = [*lefts[1:], max(columns.edges[-1], 2 * lefts[-1] - lefts[-2])]
    return [(lefts, rights), (lefts, next_lefts), ([columns.edges[0], *rights[:-1]], rights)]


def _is_wrapped(piece: Piece, lower: list[Piece], order: DrawingOrder) -> bool:
    """Whether the line under it is the rest of the same heading."""
    under = next((other for other in lower if other.first == piece.first), None)
    if not under or piece.first != piece.last:
        return False
    text = under.span.text
    is_last_of_row = under is lower[0]  # It would be drawn next in any case.
    is_aligned = (
        abs(under.span.box.x - piece.span.box.x) < 1
        or abs(under.span.box.left - piece.span.box.left) < 1
    )
    reads_on = text[0] in "(（[" or text[0].islower() or len(text) == 1
    return (under.span in order.following and not is_last_of_row) or (is_aligned and reads_on)
