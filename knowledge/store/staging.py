"""Index a collection that is built from all its files at once: graph, records or encyclopedia.

Each file is parsed once into staged rows, kept under its content's digest. A change parses that
file alone, builds a new folder from all staged rows, and then publishes it.
"""

import json
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_prep.readers.reading import Reader, content_digest, file_stamp
from knowledge.store.catalog import Catalog, file_name, opening
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, track
from tcrag_core.storage.atomic import new_folder, write_json, writing_to
from tcrag_core.storage.manifest import digest

StagedRow = list[Any]  # JSON values, of which the first says what kind of row it is
DATABASE = "index.sqlite"
_LEDGER = "sources.json"
_ROWS_A_LINE = 10_000


@dataclass(frozen=True)
class Source:
    path: str  # as the user gave it
    folder: str  # absolute; tables that lie together belong together
    staged: Path

    def rows(self) -> Iterator[StagedRow]:
        with self.staged.open(encoding="utf-8") as file:
            for line in file:
                yield from json.loads(line)


@dataclass(frozen=True)
class Collection:
    name: str
    parse: Callable[[Path], Iterator[StagedRow]]
    build: Callable[[Sequence[Source], Path], dict[str, Any]]  # fills a folder, returns its counts
    settings: object = None  # whatever else changes what `parse` gives


def index_collection(
    catalog: Catalog, collection: Collection, paths: Sequence[str | Path], prune: bool = False
) -> dict[str, Any]:
    home, earlier = catalog.folder / collection.name, catalog.published(collection.name)
    with opening(catalog.folder):
        before = json.loads((home / earlier["build"] / _LEDGER).read_bytes()) if earlier else {}
    ledger = {name: entry for name, entry in before.items() if not prune or Path(name).exists()}
    pruned, files, reader = len(before) - len(ledger), catalog.sources(paths), Reader()
    for path in track(files, "files", len(files)):
        name = file_name(path)
        with reader.attempt(path):
            stamp = digest([file_stamp(path), collection.settings])
            if ledger.get(name, {}).get("stamp") != stamp:
                _stage(collection, path, home, ledger.setdefault(name, {}), stamp)
    ledger = {name: entry for name, entry in sorted(ledger.items()) if entry}
    if not pruned and not (ledger.keys() & {file_name(f) for f in files} if paths else ledger):
        raise reader.nothing_read(paths)
    build = digest([(name, entry["staged"]) for name, entry in ledger.items()])
    counts = {key: value for key, value in earlier.items() if key != "build"}
    if build != earlier.get("build"):
        say(f"building the {collection.name} from {len(ledger):,} file(s)")
        sources = [
            Source(entry["path"], str(Path(name).parent), home / "staged" / entry["staged"])
            for name, entry in ledger.items()
        ]
        with new_folder(home / build) as folder:
            counts = {"files": len(ledger), **collection.build(sources, folder)}
    write_json(home / build / _LEDGER, ledger)
    catalog.publish(collection.name, {"build": build, **counts})
    _tidy(home, {build, earlier.get("build")}, {entry["staged"] for entry in ledger.values()})
    changed = sum(before.get(n, {}).get("staged") != e["staged"] for n, e in ledger.items())
    return counts | {
        "files_changed": changed,
        "files_pruned": pruned,
        "unreadable": reader.unreadable,
    }


def _stage(
    collection: Collection, path: Path, home: Path, entry: dict[str, str], stamp: str
) -> None:
    """Update `entry`. A failing file keeps its last whole version, or counts as far as it went."""
    staged = home / "staged" / digest([content_digest(path), path.name, collection.settings])
    if not staged.exists():
        staged.parent.mkdir(parents=True, exist_ok=True)
        partial, batch, count = staged.with_suffix(".partial"), [], 0
        try:
            with partial.open("w", encoding="utf-8") as file:
                try:
                    for row in track(collection.parse(path), f"rows of {path.name}"):
                        batch.append(row)
                        if (count := count + 1) % _ROWS_A_LINE == 0:
                            file.write(json.dumps(batch, ensure_ascii=False) + "\n")
                            batch.clear()
                finally:
                    file.write(json.dumps(batch, ensure_ascii=False) + "\n")
        except TcragError:
            if count and not entry.get("stamp"):
                entry.update(path=str(path), staged=partial.name, stamp="")
            raise
        except OSError:
            partial.unlink(missing_ok=True)
            with writing_to(staged):
                raise
        partial.rename(staged)
    entry.update(path=str(path), staged=staged.name, stamp=stamp)


def _tidy(home: Path, builds: set[str | None], staged: set[str]) -> None:
    """The build before the last stays, for a reader that is just opening it."""
    for path in home.iterdir():
        if path.is_dir() and path.name not in (*builds, "staged"):
            shutil.rmtree(path)
    for path in (home / "staged").iterdir():
        if path.name not in staged:
            path.unlink()


@contextmanager
def new_database(folder: Path) -> Iterator[sqlite3.Connection]:
    """The folder is published only when complete, so the database needs no journal."""
    try:
        with closing(sqlite3.connect(folder / DATABASE)) as database:
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -262144;")
            yield database
            database.commit()
    except sqlite3.OperationalError as error:
        raise TcragError(f"Could not write {folder / DATABASE}: {error}.") from error


def open_database(folder: Path) -> sqlite3.Connection:
    """Read-only, and safe to share between threads."""
    address = f"{(folder / DATABASE).resolve().as_uri()}?mode=ro&immutable=1"
    try:
        database = sqlite3.connect(address, uri=True, check_same_thread=False, cached_statements=0)
        database.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.DatabaseError as error:
        raise TcragError(f"{folder / DATABASE} is damaged ({error}). Index anew.") from error
    return database
