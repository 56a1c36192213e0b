"""What the table reader gives."""

from dataclasses import dataclass


@dataclass(slots=True)
class Entry:
    """One row that stands alone. Each value is under the whole name of its column."""

    number: int
    fields: dict[str, str]
    title: str = ""
    section: str = ""  # the bands or the labels that it stands under
    has_header: bool = True


@dataclass(slots=True)
class Remark:
    """Text in a table that belongs to no column, such as a note under it."""

    number: int
    text: str
    title: str = ""
