"""The SQLite file in each build of a graph, of records or of an encyclopedia."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tcrag_core.errors import TcragError

DATABASE = "index.sqlite"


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
    """Open a read-only connection, which is safe to share between threads."""
    address = f"{(folder / DATABASE).resolve().as_uri()}?mode=ro&immutable=1"
    try:
        database = sqlite3.connect(address, uri=True, check_same_thread=False, cached_statements=0)
        database.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.DatabaseError as error:
        raise TcragError(f"{folder / DATABASE} is damaged ({error}). Index anew.") from error
    return database
