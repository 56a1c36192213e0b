"""How every collection keeps account of the files that it was given.

A collection's ledger has an entry for each file, under the file's `ledger_name`. The entry holds
a stamp and a digest of the content. A file whose stamp is unchanged is not opened, and a file
whose digest is unchanged is not parsed, unless older readers read it. The rest of an entry depends
on the collection.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from configs.schema import Columns
from data_prep.readers.files import exists
from data_prep.readers.notices import by_file, keeping
from data_prep.readers.reading import Reader, file_stamp
from knowledge.store.catalog import Catalog
from knowledge.store.readings import Reading
from tcrag_core.output.progress import say, track, warn
from tcrag_core.storage.manifest import digest


def ledger_name(path: Path) -> str:
    """A link is not followed, so pointing it elsewhere counts as a change to the same file."""
    return str(path.parent.resolve() / path.name)


def stamp_of(path: Path, read_settings: object) -> str:
    """A digest of the file's size and time, and of the settings that it is read with."""
    return digest([file_stamp(path), read_settings])


def dumped(columns: Columns | None) -> dict[str, Any] | None:
    return columns.model_dump() if columns else None


def deleted_files(names: Iterable[str]) -> list[str]:
    return [name for name in names if not exists(Path(name))]


class GivenFiles:
    """The files that one run of indexing is given, and which of them could not be read."""

    def __init__(self, catalog: Catalog, paths: Sequence[str | Path]) -> None:
        self._paths = paths
        self.reader = Reader()
        with keeping(self.reader.notices):
            self._files = catalog.sources(paths)
        self.names = {ledger_name(file) for file in self._files}

    def with_progress(self) -> Iterator[Path]:
        return track(self._files, "files", len(self._files))

    def others_due(self, ledger: Mapping[str, Reading]) -> Iterator[str]:
        """The names of the files that were not given, but have to be read again."""
        due = [name for name, entry in ledger.items() if entry.is_due and name not in self.names]
        if due:
            say(f"reading {len(due):,} earlier file(s) again, since the readers have improved")
        return track(due, "files read again", len(due))

    def require_any_indexed(self, indexed_names: Iterable[str]) -> None:
        """Fail unless a given file is indexed. If no path was given, any indexed file will do."""
        indexed = set(indexed_names)
        if self._paths:
            indexed &= self.names
        if not indexed:
            raise self.reader.nothing_read(self._paths)

    def report(self, ledger: Mapping[str, Reading], *, changed: int, pruned: int) -> dict[str, Any]:
        outdated = [name for name, entry in ledger.items() if entry.is_older]
        if outdated:
            warn(
                f"{len(outdated):,} file(s) could not be read again, such as {outdated[0]}. Their "
                "passages are kept as older readers read them, and may hold a changed dose. "
                "Put the files right, or remove them and run `tcrag index --prune` with their --as."
            )
        return {
            "files_changed": changed,
            "files_pruned": pruned,
            "unreadable": self.reader.unreadable,
            "notices": by_file(self.reader.notices),
            "outdated": outdated,
        }
