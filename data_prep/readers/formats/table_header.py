"""Find a table's header, which may stand under a title, take two rows, or be missing."""

import re
from collections import Counter
from itertools import zip_longest
from typing import NamedTuple

from data_prep.readers.fields import is_known_key, is_quantity

_UNNAMED = re.compile(r"column \d+")
_NUMBER = re.compile(r"[-+]?[\d.,]+")


class Header(NamedTuple):
    names: list[str]  # This is empty if the table has no header.
    first_data_row: int


def find_header(rows: list[list[str]]) -> Header:
    """`rows` are the first rows of a table. None of them may be blank."""
    # 1. MMLU has no header, and is known by its shape.
    if all(len(row) == 6 and row[5] in ("A", "B", "C", "D") for row in rows):
        return Header(["question", "A", "B", "C", "D", "answer"], 0)

    # 2. Pass over any titles. A row with a known name in it is the header.
    index = _likeliest_header(rows)
    row = rows[index]
    if any(map(is_known_key, row)):
        return Header(row, index + 1)

    # 3. If that row is data, the header is narrower than most rows, or there is none.
    if _is_data(row):
        index = next((earlier for earlier in range(index) if _filled(rows[earlier]) > 1), index)
        if _is_data(rows[index]):
            return Header([], index)
        return Header(rows[index], index + 1)

    # 4. A row that repeats its names is the lower half of a header of two rows.
    above = rows[index - 1] if index > 0 else []
    below = rows[index + 1] if index + 1 < len(rows) else []
    if _filled(above) > 1 and _repeats(row):
        return Header(_stacked(above, row), index + 1)
    if "" in row[1:] and _repeats(below) and not _is_data(below):
        return Header(_stacked(row, below), index + 2)
    return Header(row, index + 1)


def is_unnamed(column: str) -> bool:
    """Whether the reader named this column by its number, since it has no heading."""
    return _UNNAMED.fullmatch(column) is not None


def distinct_names(header: list[str]) -> list[str]:
    """A blank name becomes `column 3`, and the second `dose` becomes `dose (2)`."""
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _likeliest_header(rows: list[list[str]]) -> int:
    """Of the rows that are about as full as most, an early one with known names, or the first."""
    counts = [_filled(row) for row in rows]
    frequency = Counter(counts)
    typical = max(frequency, key=lambda count: (frequency[count], count))
    # A header may leave one name out (pandas's index), but a title fills half a row at most.
    full_rows = [
        index for index, count in enumerate(counts) if count >= typical - 1 and count > typical / 2
    ]
    for index in full_rows[:10]:
        known_names = sum(map(is_known_key, rows[index]))
        if known_names >= min(2, typical):
            return index
    return full_rows[0]


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _repeats(row: list[str]) -> bool:
    return len(set(row) - {""}) < _filled(row)


def _stacked(groups: list[str], names: list[str]) -> list[str]:
    """`Adult` and `Child`, each over `min` and `max`, give `Adult min`, `Adult max` and so on."""
    stacked = []
    group = ""
    for above, name in zip_longest(groups, names, fillvalue=""):
        group = above or group
        stacked.append(f"{group} {name}".strip())
    return stacked


def _is_data(row: list[str]) -> bool:
    """A header may have `12 weeks` among its names, but not as half of them, nor a number first."""
    cells = [cell for cell in row if cell]
    starts_with_number = _NUMBER.fullmatch(cells[0]) is not None
    quantities = sum(map(is_quantity, cells))
    return starts_with_number or quantities >= len(cells) / 2 or any(map(_is_sentence, cells))


def _is_sentence(cell: str) -> bool:
    if len(cell) > 100 or cell.endswith(("。", "？")):
        return True
    return cell.endswith(".") and cell.count(" ") > 3
