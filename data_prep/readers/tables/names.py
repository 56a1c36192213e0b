"""The names of a table's columns."""

import re
from collections import Counter
from collections.abc import Iterable

_UNNAMED = re.compile(r"column \d+")


def is_unnamed(column: str) -> bool:
    """Whether the reader named this column by its number, since it has no heading."""
    return _UNNAMED.fullmatch(column) is not None


def distinct_names(header: Iterable[str]) -> list[str]:
    """A blank name becomes `column 3`, and the second `dose` becomes `dose (2)`."""
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or f"column {number}"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
