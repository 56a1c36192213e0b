"""The ledger of the files whose chunks are in the table."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from configs.schema import Columns
from data_prep.readers.reading import content_digest
from knowledge.store.ledger import dumped
from knowledge.store.readings import FileReading
from tcrag_core.storage.atomic import write_text
from tcrag_core.storage.manifest import digest

_LEDGER = "files.json"


@dataclass(frozen=True)
class LedgerEntry(FileReading):
    key: str  # marks the file's rows in the table
    content: str  # from `content_of`
    stamp: str
    documents: int
    chunks: int
    whole: bool  # False if a cap or an error cut it short, so that the next run tries again


Ledger = dict[str, LedgerEntry]


def content_of(path: Path, columns: Columns | None) -> str:
    """A digest of the file's bytes and of the columns that it is read with."""
    return digest([content_digest(path), dumped(columns)])


def read_ledger(home: Path, settings: dict[str, Any]) -> tuple[Ledger, int | None]:
    """The ledger, and the version of the table that it describes."""
    file = home / _LEDGER
    stored = json.loads(file.read_bytes()) if file.exists() else {}
    # A ledger with other settings was left by a first run that never finished.
    if stored.get("settings") != settings:
        return {}, None
    ledger = {name: LedgerEntry(**entry) for name, entry in stored["files"].items()}
    return ledger, stored["version"]


def write_ledger(home: Path, settings: dict[str, Any], ledger: Ledger, version: int | None) -> None:
    files = {name: asdict(entry) for name, entry in ledger.items()}
    stored = {"settings": settings, "version": version, "files": files}
    write_text(home / _LEDGER, json.dumps(stored))


def cited_path(name: str, source: str) -> str:
    """The path as the user gave it, from the source of a chunk, such as `notes/a.pdf, page 3`."""
    folder, file_name, _ = f"/{source}, ".partition(f"/{Path(name).name}, ")
    if not file_name:
        return name
    return (folder + file_name).removeprefix("/").removesuffix(", ")
