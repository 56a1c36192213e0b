"""Tell a wrapped line from a new cell, where no rule does."""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise

from data_prep.readers.formats.pdf.tables.columns import Columns, Piece
from data_prep.readers.formats.pdf.tables.drawing_order import DrawingOrder
from data_prep.readers.formats.pdf.tables.wording import DOSE, UNFINISHED, VALUE, has_open_bracket
from data_prep.readers.formats.pdf.text.spans import BULLETS, CHINESE, Span


@dataclass(eq=False)
class Stack:
    """The lines of one cell, and the columns and rows that it takes."""

    lines: list[Span]
    first: int
    last: int
    top_row: int = 0
    bottom_row: int = 0
    is_between_rows: bool = False

    @property
    def has_value(self) -> bool:
        return VALUE.match(self.lines[0].text) is not None

    @property
    def top(self) -> float:
        return self.lines[0].box.top

    @property
    def bottom(self) -> float:
        return self.lines[-1].box.bottom

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


class _Sign(Enum):
    """What a line says about whether it goes on from the one above it in its column."""

    APART = auto()  # Nothing is close above it.
    VALUE = auto()  # It is a value under a finished value.
    UNDER_BAND = auto()  # It may be a label under a row of one cell.
    UNCLEAR = auto()
    LIKELY = auto()  # It starts in lower case, or follows a full line of Chinese.
    DRAWN_NEXT = auto()  # It was drawn right after the line above.
    WRAPPED = auto()  # It is both likely and drawn next.
    SURE = auto()  # The line above breaks off, as after `every` or a comma.


@dataclass(frozen=True)
class Spacing:
    leading: float  # Lines that are further apart than this are not in one cell.
    is_padded: bool  # Rows are further apart than the lines of a cell.


def spacing_of(lines: list[list[Piece]], size: float) -> Spacing:
    baselines: dict[int, list[float]] = {}
    for piece in (piece for line in lines for piece in line):
        baselines.setdefault(piece.first, []).append(piece.span.baseline)
    pitches = [below - above for column in baselines.values() for above, below in pairwise(column)]
    pitches = sorted(pitch for pitch in pitches if pitch > 0.8 * size)
    if not pitches:
        return Spacing(1.5 * size, is_padded=False)
    tightest = pitches[0]
    # Without padding, every distance is a whole number of lines.
    uneven = sum(0.16 < pitch / tightest % 1 < 0.86 for pitch in pitches)
    is_exact = not lines[0][0].span.from_ocr
    if tightest < 1.6 * size and uneven > 0.2 * len(pitches) and is_exact:
        return Spacing(1.14 * tightest, is_padded=True)
    return Spacing(min(1.4 * tightest, 2.4 * size), is_padded=False)


def stacks_of(
    lines: list[list[Piece]], columns: Columns, spacing: Spacing, order: DrawingOrder
) -> list[Stack]:
    stacks = []
    latest: dict[int, Stack] = {}  # the lowest cell so far in each column
    lone = [line[0].span for line in lines if len(line) == 1]
    bands = {span for span in lone if span.bold or not span.text[0].islower()}
    for line in lines:
        signs = []
        for piece in line:
            above = latest.get(piece.first)
            is_under_band = piece.first == 0 and above is not None and above.lines[0] in bands
            sign = _sign(above, piece, columns, spacing)
            signs.append(_by_order(sign, piece, line, order, is_under_band))
        for piece, goes_on in zip(line, _going_on(line, signs, spacing), strict=True):
            if goes_on and not (order.starts_cell(piece.span) and VALUE.match(piece.span.text)):
                stack = latest[piece.first]
                stack.lines.append(piece.span)
                stack.last = max(stack.last, piece.last)
            else:
                stack = Stack([piece.span], piece.first, piece.last)
                stacks.append(stack)
            latest.update(dict.fromkeys(range(piece.first, piece.last + 1), stack))
    return stacks


def _sign(above: Stack | None, piece: Piece, columns: Columns, spacing: Spacing) -> _Sign:
    line = piece.span
    if not above or above.first != piece.first:
        return _Sign.APART
    last = above.lines[-1]
    if line.baseline - last.baseline > spacing.leading or line.bold != last.bold:
        return _Sign.APART
    so_far = "".join(each.text for each in above.lines[-3:])
    if UNFINISHED.search(last.text) or has_open_bracket(so_far):
        return _Sign.SURE
    if VALUE.match(line.text) and (above.has_value or DOSE.search(line.text)):
        return _Sign.VALUE
    if line.text[0] in "(（[":
        return _Sign.LIKELY
    if line.text[0].islower() and not above.lines[0].text[0].islower():
        return _Sign.LIKELY
    is_full = columns.extents[piece.first][1] - last.box.right < line.size
    if is_full and CHINESE.search(last.text) and last.box.width > 5.5 * line.size:
        return _Sign.LIKELY
    return _Sign.UNCLEAR


def _by_order(
    sign: _Sign, piece: Piece, line: list[Piece], order: DrawingOrder, is_under_band: bool
) -> _Sign:
    """The sign, once the order of drawing is also heard."""
    if sign in (_Sign.APART, _Sign.SURE):
        return sign
    if piece.span not in order.following:
        is_kept = sign is _Sign.VALUE or piece.span.text[0] in "(（["
        return _Sign.APART if order.is_cell_by_cell and not is_kept else sign
    if sign is _Sign.VALUE:
        # A typist may put many rows in one, with a paragraph for each in every cell.
        return sign if line[0].first == 0 else _Sign.DRAWN_NEXT
    # A row of one cell is also drawn right before the label under it.
    if is_under_band and len(line) == 1 and sign is _Sign.UNCLEAR:
        return sign
    may_be_label = sign is _Sign.UNCLEAR or CHINESE.match(piece.span.text)
    if is_under_band and len(line) > 1 and may_be_label:
        return _Sign.UNDER_BAND
    return _Sign.WRAPPED if sign is _Sign.LIKELY else _Sign.DRAWN_NEXT


def _going_on(line: list[Piece], signs: list[_Sign], spacing: Spacing) -> list[bool]:
    """Whether each piece of a line belongs to the cell above it."""
    is_near = [sign is not _Sign.APART for sign in signs]
    is_sure = [sign is _Sign.SURE for sign in signs]
    is_firm = [sign in (_Sign.SURE, _Sign.WRAPPED, _Sign.DRAWN_NEXT) for sign in signs]
    has_label = line[0].first == 0

    # 1. A value beside other text starts a row, and so does all that stands left of it.
    if _Sign.VALUE in signs[1:] and not (spacing.is_padded and any(is_sure)):
        value = signs.index(_Sign.VALUE, 1)
        if not any(is_sure[:value]):
            enough = {_Sign.SURE, _Sign.WRAPPED}
            if not has_label:
                enough |= {_Sign.DRAWN_NEXT, _Sign.LIKELY}
            return is_sure[: value + 1] + [sign in enough for sign in signs[value + 1 :]]

    # 2. So does a full line under a band. Otherwise, where rows are padded, the distance decides.
    if signs[0] is _Sign.UNDER_BAND:
        return is_firm
    has_fresh_value = any(
        VALUE.match(piece.span.text) for piece, near in zip(line, is_near, strict=True) if not near
    )
    if spacing.is_padded:
        return is_firm if has_fresh_value else is_near

    # 3. A new label starts a row. So does a likely wrap, if a fresh value stands beside it.
    starts = [sign in (_Sign.APART, _Sign.VALUE, _Sign.UNCLEAR) for sign in signs]
    fresh = [piece.span.text for piece, start in zip(line, starts, strict=True) if start]
    is_chinese_label = has_label and CHINESE.match(line[0].span.text)
    is_outweighed = any(map(VALUE.match, fresh)) or (fresh and is_chinese_label)
    if (has_label and starts[0]) or (signs[0] is _Sign.LIKELY and is_outweighed):
        return is_firm

    # 4. Two cells that start together are a row. One alone adds to the cell above it.
    if sum(starts) > 1:
        return [not start for start in starts]
    return is_near


def is_list_columns(lines: list[list[Piece]]) -> bool:
    """Whether the columns are lists of their own, whose lines are level only by chance."""
    bullets: dict[int, int] = {}
    for piece in (piece for line in lines for piece in line):
        is_item = piece.span.text[0] in BULLETS and len(piece.span.text) > 2
        bullets[piece.first] = bullets.get(piece.first, 0) + is_item
    return len(bullets) > 1 and min(bullets.values()) >= 2
