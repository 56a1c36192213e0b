"""Which readers read what a knowledge base holds, and so what has to be read again."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from configs.schema import Columns
from data_prep.readers import ocr
from data_prep.readers.document import Unreadable
from data_prep.readers.files import exists
from data_prep.readers.reading import holds_records
from data_prep.readers.version import FIRST_VERSION, READERS_VERSION, may_need_ocr


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a file was read, or the worst of a collection's files. An old ledger has the defaults."""

    readers: int = FIRST_VERSION
    lacks_ocr: bool = False  # Pages that are pictures would have been left out.

    @property
    def is_older(self) -> bool:
        return self.readers < READERS_VERSION

    @property
    def is_due(self) -> bool:
        """Whether reading it again could give more, or better."""
        return self.is_older or (self.lacks_ocr and ocr.is_installed())


@dataclass(frozen=True, kw_only=True)
class FileReading(Reading):
    """The part of a ledger entry that every collection has."""

    columns: dict[str, Any] | None = None


def reading_now(path: Path) -> Reading:
    return Reading(readers=READERS_VERSION, lacks_ocr=may_need_ocr(path) and not ocr.is_installed())


def worst_reading(entries: Iterable[Reading]) -> Reading:
    readings = list(entries)
    return Reading(
        readers=min((reading.readers for reading in readings), default=READERS_VERSION),
        lacks_ocr=any(reading.lacks_ocr for reading in readings),
    )


def require_present(path: Path) -> None:
    if not exists(path):
        raise Unreadable(path, "it is no longer there, so it cannot be read again")


def earlier_columns(
    path: Path,
    entry: FileReading,
    given: Columns | None,
    was_read_with: Callable[[Columns | None], bool],
) -> Columns | None:
    """The `data.columns` that a file was read with. Others could expose a field that was left out.

    The first release stored only a digest of them, which `was_read_with` compares.
    """
    if entry.readers > FIRST_VERSION:
        return Columns(**entry.columns) if entry.columns else None
    for columns in (None, given):
        if was_read_with(columns):
            return columns
    if holds_records(path):
        raise Unreadable(
            path,
            "it has changed, or was indexed with data.columns. "
            "To read it again, name it, with that setting if it had one",
        )
    return None
