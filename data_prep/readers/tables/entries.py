"""What the table reader gives."""

from collections.abc import Callable
from dataclasses import dataclass

Doubt = Callable[[int, str], None]  # It is told a row's number, and what is doubtful there.


@dataclass(slots=True)
class Entry:
    """One row that stands alone. Each value is under the whole name of its column."""

    number: int
    fields: dict[str, str]
    title: str = ""
    section: str = ""  # the bands or the labels that it stands under
    has_header: bool = True
    notes: tuple[str, ...] = ()


@dataclass(slots=True)
class Remark:
    """Text in a table that belongs to no column, such as a note under it."""

    number: int
    text: str
    title: str = ""
