"""Part a page into regions of one column each, in reading order."""

from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from data_prep.readers.formats.pdf.sheet import Box, around
from data_prep.readers.formats.pdf.tables.placed import PlacedTable
from data_prep.readers.formats.pdf.text.runs import ends_sentence
from data_prep.readers.formats.pdf.text.spans import BULLETS, CHINESE, Span
from data_prep.readers.formats.pdf.text.tiers import tiers

Item = Span | PlacedTable
_Strip = list[Item]  # items that no level line could part

# Widths are multiples of the size of the text.
_NARROWEST_GUTTER = 0.7
_NARROWEST_COLUMN = 9
_DEEPEST = 6  # columns within columns


@dataclass
class _Gutter:
    """A band of white that runs down through the strips from `start` to just before `end`."""

    left: float
    right: float
    start: int
    end: int


def regions(items: list[Item], depth: int = 0) -> list[list[Item]]:
    if len(items) < 2 or depth > _DEEPEST:
        return [items] if items else []
    strips = _strips(items)
    found: list[list[Item]] = []
    done = 0
    for gutter in _column_gutters(strips):
        above = [item for strip in strips[done : gutter.start] for item in strip]
        found += [above] if above else []
        for tier in tiers(strips[gutter.start : gutter.end], gutter.left):
            found += regions([item for item in tier if item.box.x < gutter.left], depth + 1)
            found += regions([item for item in tier if item.box.x >= gutter.left], depth + 1)
        done = gutter.end
    rest = [item for strip in strips[done:] for item in strip]
    return [*found, rest] if rest else found


def is_prose_in_columns(spans: list[Span]) -> bool:
    strips = _strips(list(spans))
    for gutter in _gutters(strips):
        is_tall = gutter.end - gutter.start > len(strips) / 2
        if is_tall and _is_flowing(*_sides(strips, gutter), gutter):
            return True
    return False


def _strips(items: list[Item]) -> list[_Strip]:
    strips: list[_Strip] = []
    bottom = float("-inf")
    for item in sorted(items, key=lambda item: item.box.top):
        if item.box.top >= bottom:
            strips.append([])
        strips[-1].append(item)
        bottom = max(bottom, item.box.bottom)
    return strips


def _column_gutters(strips: list[_Strip]) -> list[_Gutter]:
    """The gutters that part columns of text, from the top down. Of two, the taller is taken."""
    chosen = []
    used: set[int] = set()
    for gutter in sorted(_gutters(strips), key=lambda each: (each.start - each.end, each.left)):
        _trim(strips, gutter)
        covered = range(gutter.start, gutter.end)
        if used.isdisjoint(covered) and _parts_columns(strips, gutter):
            chosen.append(gutter)
            used.update(covered)
    return sorted(chosen, key=lambda gutter: gutter.start)


def _gutters(strips: list[_Strip]) -> list[_Gutter]:
    items = [item for strip in strips for item in strip]
    whole = around(item.box for item in items)
    size = median(item.size for item in items)
    narrowest = _NARROWEST_GUTTER * size
    finished: list[_Gutter] = []
    running: list[_Gutter] = []
    for position, strip in enumerate(strips):
        white = _white_stretches(strip, whole, narrowest)
        continued = []
        reached: set[int] = set()
        for gutter in running:
            parts = [(max(left, gutter.left), min(right, gutter.right)) for left, right in white]
            wide = {n: part for n, part in enumerate(parts) if part[1] - part[0] >= narrowest}
            continued += [_Gutter(*part, gutter.start, position + 1) for part in wide.values()]
            reached.update(wide)
            if not wide:
                finished.append(gutter)
        fresh = [stretch for n, stretch in enumerate(white) if n not in reached]
        running = continued + [_Gutter(*stretch, position, position + 1) for stretch in fresh]
    room = 4 * size
    return [
        gutter
        for gutter in finished + running
        if gutter.left > whole.left + room and gutter.right < whole.right - room
    ]


def _white_stretches(strip: _Strip, whole: Box, narrowest: float) -> list[tuple[float, float]]:
    stretches = []
    reach = whole.left
    for box in sorted(item.box for item in strip):
        stretches.append((reach, box.left))
        reach = max(reach, box.right)
    stretches.append((reach, whole.right))
    wide = [(left, right) for left, right in stretches if right - left >= narrowest]
    return wide if len(wide) < 60 else []  # So many gaps are those of a table or a figure.


def _trim(strips: list[_Strip], gutter: _Gutter) -> None:
    """A short heading over or under both columns leaves the gutter white, but is in neither."""
    for position in range(gutter.start, min(gutter.start + 3, gutter.end - 1)):
        strip = strips[position]
        if any(item.box.x < gutter.left for item in strip):
            break
        gap = strips[position + 1][0].box.top - max(item.box.bottom for item in strip)
        if gap > 1.5 * strip[0].size:
            gutter.start = position + 1
    if gutter.end == len(strips):
        return
    for position in range(gutter.end - 1, max(gutter.start, gutter.end - 3), -1):
        strip = strips[position]
        if any(item.box.left >= gutter.right for item in strip):
            return
        gap = strip[0].box.top - max(item.box.bottom for item in strips[position - 1])
        if gap > strip[0].size:
            gutter.end = position


def _sides(strips: list[_Strip], gutter: _Gutter) -> tuple[list[Item], list[Item]]:
    items = [item for strip in strips[gutter.start : gutter.end] for item in strip]
    left = [item for item in items if item.box.x < gutter.left]
    return left, [item for item in items if item.box.x >= gutter.left]


def _parts_columns(strips: list[_Strip], gutter: _Gutter) -> bool:
    left, right = _sides(strips, gutter)
    if not left or not right:
        return False
    # Nothing that stands beside a table shares its lines.
    tables = [item for item in left + right if isinstance(item, PlacedTable)]
    for table in tables:
        others = right if table.box.x < gutter.left else left
        if any(table.box.top < other.box.y < table.box.bottom for other in others):
            return True
    return _is_flowing(left, right, gutter) or _is_drawn_apart(left, right)


def _is_flowing(left: list[Item], right: list[Item], gutter: _Gutter) -> bool:
    """Whether both sides are wrapped sentences, and not the cells of a table."""
    left_lines = [item for item in left if isinstance(item, Span)]
    right_lines = [item for item in right if isinstance(item, Span)]
    if len(left_lines) < 2 or len(right_lines) < 2:
        return False
    size = median(line.size for line in left_lines)
    left_box = around(line.box for line in left_lines)
    long_left = [
        line
        for line in left_lines
        if line.box.width > max(0.7 * left_box.width, _NARROWEST_COLUMN * size)
    ]
    beside = [line for line in right_lines if line.box.left < gutter.right + 3 * size]
    long_right = [line for line in beside if line.box.width > _NARROWEST_COLUMN * size]
    rows = len({round(line.baseline / size) for line in left_lines})
    if len(long_left) < max(2, 0.4 * rows) or len(long_right) < max(2, 0.4 * len(beside)):
        return False
    return are_wrapped(long_left) and are_wrapped(long_right)


def are_wrapped(lines: list[Span]) -> bool:
    """Whether a good share of the lines take up a sentence from the line above."""
    right = max(line.box.right for line in lines)
    taken_up = 0
    for above, line in pairwise(lines):
        is_flush = right - above.box.right < 1.1 * above.size
        if CHINESE.search(above.text):
            taken_up += is_flush and len(above.text) > 11
        else:
            breaks_off = above.text.rpartition(" ")[2].islower() and line.text[0].isdigit()
            is_new_sentence = ends_sentence(above.text) or line.text[0] in BULLETS
            taken_up += line.text[0].islower() or breaks_off or is_new_sentence
    return taken_up >= 0.5 * (len(lines) - 1)


def _is_drawn_apart(left: list[Item], right: list[Item]) -> bool:
    """A table is drawn row by row. Text boxes that stand side by side are drawn one by one."""
    sides = [[item for item in side if isinstance(item, Span)] for side in (left, right)]
    if min(map(len, sides)) < 1 or max(map(len, sides)) < 3:
        return False
    drawn = sorted((line.order, side) for side, lines in enumerate(sides) for line in lines)
    if drawn[0][0] == drawn[-1][0] or any(line.from_ocr for line in sides[0]):
        return False
    switches = sum(before[1] != after[1] for before, after in pairwise(drawn))
    if switches > 1 + min(map(len, sides)) // 8:
        return False
    # A few programs draw a table column by column. Its cells are short and level with another.
    is_wide = [max(line.box.width / line.size for line in lines) > 11 for lines in sides]
    heights = {round(line.baseline) for line in sides[0]}
    level = sum(round(line.baseline) in heights for line in sides[1])
    is_level = level > 0.8 * len(sides[1]) and level > 0.5 * len(heights)
    are_labels = level >= max(2, 0.6 * len(heights)) and not is_wide[0]
    is_level = is_level or are_labels
    return all(is_wide) or (not is_level and min(map(len, sides)) > 2)
