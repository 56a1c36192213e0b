"""Every reply that a model has written, with its verdict, in one SQLite file.

A reply is stored under the text of its passage, so it is found again after the corpus was packed
anew. None is ever deleted: other settings, or another model, only choose other rows.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from configs.schema import RewriteSettings
from tcrag.workflows.rewriting.faults import Fault
from tcrag.workflows.rewriting.forms import Form
from tcrag_core.errors import explained
from tcrag_core.storage.manifest import Format

REWRITES = Format("store of rewrites", 1)
_FILE = "replies.sqlite"
_PASSAGES_READ_AT_ONCE = 1000
# The exclusive lock lets the write-ahead log do without shared memory, which NFS does not have.
_SCHEMA = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS replies (
    passage BLOB, writer TEXT, form TEXT, number INTEGER,
    text TEXT, reason TEXT, detail TEXT, rules INTEGER,
    PRIMARY KEY (passage, writer, form, number)
);
DROP TABLE IF EXISTS passages;
CREATE TABLE passages (source TEXT, original TEXT, text TEXT);
"""


class Passage(NamedTuple):
    source: str
    original: str  # the id of its document
    text: str

    @property
    def key(self) -> bytes:
        return hashlib.blake2b(self.text.encode(), digest_size=16).digest()


class Slot(NamedTuple):
    """One of the rewrites that a passage is to have, such as its third question."""

    form: Form
    number: int


class Reply(NamedTuple):
    text: str
    fault: Fault | None
    rules: int  # the version of the rules that gave this verdict


def slots_of(settings: RewriteSettings) -> list[Slot]:
    paraphrases = [Slot("paraphrase", number) for number in range(settings.paraphrases)]
    questions = [Slot("question", number) for number in range(settings.questions)]
    return paraphrases + questions


class Store:
    """The replies of one writer, and the passages of this run."""

    def __init__(self, database: sqlite3.Connection, writer: str) -> None:
        self._database = database
        self._writer = writer

    def add_passages(self, passages: Iterable[Passage]) -> None:
        """They are copied, so that the corpus may be packed again while a run takes days."""
        with self._database:
            self._database.executemany("INSERT INTO passages VALUES (?, ?, ?)", passages)

    def passages(self, source: str | None = None) -> Iterator[Passage]:
        """No query stays open between two of them, since that would let the log grow."""
        query = (
            "SELECT rowid, * FROM passages WHERE rowid > ? AND source = coalesce(?, source) "
            "ORDER BY rowid LIMIT ?"
        )
        last = 0
        while True:
            rows = self._database.execute(query, (last, source, _PASSAGES_READ_AT_ONCE)).fetchall()
            if not rows:
                return
            for _, *fields in rows:
                yield Passage(*fields)
            last = rows[-1][0]

    def replies(self, passage: Passage) -> dict[Slot, Reply]:
        rows = self._database.execute(
            "SELECT form, number, text, reason, detail, rules FROM replies "
            "WHERE passage = ? AND writer = ?",
            (passage.key, self._writer),
        )
        replies = {}
        for form, number, text, reason, detail, rules in rows:
            fault = Fault(reason, detail) if reason else None
            replies[Slot(form, number)] = Reply(text, fault, rules)
        return replies

    def other_writers(self) -> list[str]:
        query = "SELECT DISTINCT writer FROM replies WHERE writer != ? ORDER BY writer"
        return [writer for (writer,) in self._database.execute(query, (self._writer,))]

    def save(self, passage: Passage, slot: Slot, reply: Reply) -> None:
        """Once this returns, the reply survives a kill."""
        reason, detail = reply.fault or ("", "")
        row = (passage.key, self._writer, *slot, reply.text, reason, detail, reply.rules)
        with self._database:
            self._database.execute("REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)


@contextmanager
def open_store(folder: Path, writer: str) -> Iterator[Store]:
    """The folder may hold a user's own rewrites already."""
    if REWRITES.read(folder) is None:
        REWRITES.manifest(inputs={}, results={}).write(folder)
    path = folder / _FILE
    remedy = "Is the disk full? If the file is damaged, move it away, and all is written anew."
    with (
        explained(f"{path} could not be used", remedy, sqlite3.DatabaseError),
        closing(sqlite3.connect(path)) as database,
    ):
        database.executescript(_SCHEMA)
        yield Store(database, writer)
