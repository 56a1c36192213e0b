"""Give each column its whole name, from all the rows of a header."""

from collections.abc import Sequence
from itertools import pairwise

from data_prep.readers.tables import cues
from data_prep.readers.tables.grid import MAX_REPEATED, GridRow, shortened


def column_names(header: Sequence[GridRow]) -> list[str]:
    """`Adult` and `Child`, each over `min` and `max`, give `Adult min`, `Adult max` and so on."""
    width = max(len(row.cells) for row in header)
    levels = [[row.cell(column) for column in range(width)] for row in header]
    has_merges = any(row.from_left for row in header)
    if not has_merges:
        for index in reversed(range(len(levels) - 1)):
            levels[index] = _spread(levels[index], levels[index + 1])
    names = []
    for parts in zip(*levels, strict=True):
        name = " ".join(part.rstrip(":：") for part in dict.fromkeys(parts) if part)
        names.append(shortened(name, MAX_REPEATED))
    return names


def folds(header: Sequence[GridRow]) -> list[int]:
    """The columns at which a table such as `Drug | Dose | Drug | Dose` starts over."""
    names = header[-1].cells
    starts = [column for column in header[-1].filled() if names[column] == names[0]]
    bounds = pairwise([*starts, len(names)])
    parts = [names[start + 1 : end] for start, end in bounds]
    each_has_a_dose = all(any(map(_may_head_doses, part)) for part in parts)
    return starts if len(starts) > 1 and each_has_a_dose else [0]


def _may_head_doses(name: str) -> bool:
    words = name.casefold()
    names_a_dose = any(word in words for word in ("dos", "量", "value", "值", "结果", "result"))
    return names_a_dose or cues.mentions_unit(name) or cues.names_population(name)


def _spread(groups: list[str], names: list[str]) -> list[str]:
    """A file with no merges writes a group's name over only one of its columns."""
    # 1. Where the names repeat, each round of them is one group, wherever its name is written.
    rounds = _rounds(names)
    labels = [[group for group in groups[start:end] if group] for start, end in rounds]
    spread = list(groups)
    if rounds and all(len(set(found)) == 1 for found in labels):
        for (start, end), found in zip(rounds, labels, strict=True):
            spread[start:end] = found[:1] * (end - start)
        return spread

    # 2. Otherwise the name stands over its first column, as a spreadsheet exports a merged cell.
    for column in range(1, len(groups)):
        if not groups[column] and names[column] and names[column - 1]:
            spread[column] = spread[column - 1]
    return spread


def _rounds(names: list[str]) -> list[tuple[int, int]]:
    """Where each round of `min, max, min, max` starts and ends."""
    columns: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        if name:
            columns.setdefault(name, []).append(column)
    starts = next((found for found in columns.values() if len(found) > 1), [])
    if not starts:
        return []
    last_end = min(2 * starts[-1] - starts[-2], len(names))
    return list(pairwise([*starts, last_end]))
