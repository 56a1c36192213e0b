"""Index documents incrementally: unchanged files cost nothing, and a killed run resumes."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from configs.schema import Columns, KnowledgeSettings
from data_prep.readers.document import stable_id
from data_prep.readers.reading import Reader, read_documents
from knowledge.documents.chunk_table import Chunk, ChunkTable
from knowledge.documents.chunking import chunks, word_spans
from knowledge.documents.stored_files import (
    LedgerEntry,
    cited_path,
    content_of,
    read_ledger,
    write_ledger,
)
from knowledge.documents.vectors import vectors_of
from knowledge.models.embedding import open_embedder
from knowledge.store.catalog import FIXED, Catalog, opening, writing
from knowledge.store.ledger import GivenFiles, deleted_files, dumped, ledger_name, stamp_of
from knowledge.store.readings import earlier_columns, reading_now, require_present, worst_reading
from knowledge.tool import Passage
from tcrag_core.errors import TcragError
from tcrag_core.storage.atomic import write_text
from tcrag_core.storage.manifest import digest

_COLLECTION = "documents"
Prune = Literal["nothing", "deleted", "unnamed"]

_ROWS_A_WRITE = 4096
_CHECKPOINT_SECONDS = 30


class _File(NamedTuple):
    path: Path
    name: str  # in the ledger
    cited: str  # the path in its chunks' sources
    columns: Columns | None


class _Added(NamedTuple):
    """How much of one file was added to the table."""

    documents: int
    chunks: int
    whole: bool


def index_documents(
    catalog: Catalog,
    paths: Sequence[str | Path],
    columns: Columns | None = None,
    prune: Prune = "nothing",
    max_chunks: int | None = None,
) -> dict[str, Any]:
    """Add and replace the files of `paths`. `prune` says which earlier files to remove."""
    given = GivenFiles(catalog, paths)
    indexer = _Indexer(catalog, given.reader)

    pruned: list[str] = []
    if prune == "deleted":
        pruned = deleted_files(indexer.ledger)
    elif prune == "unnamed":
        pruned = [name for name in indexer.ledger if name not in given.names]
    for name in pruned:
        indexer.forget(name)

    changed = 0
    for path in given.with_progress():
        file = _File(path, name=ledger_name(path), cited=str(path), columns=columns)
        if indexer.update(file, max_chunks):
            changed += 1
    for name in given.others_due(indexer.ledger):
        with given.reader.attempt(Path(name)):
            if indexer.update(indexer.as_before(name, columns), max_chunks):
                changed += 1
    if not pruned:
        given.require_any_indexed(name for name, entry in indexer.ledger.items() if entry.chunks)
    return indexer.publish() | given.report(indexer.ledger, changed=changed, pruned=len(pruned))


def index_records(
    records: Iterable[dict[str, str]], file: Path, kb: Path, settings: KnowledgeSettings
) -> Path:
    """Write `records` to `file` as JSON Lines, and make `kb` hold just those."""
    write_text(file, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
    with writing(kb, settings) as catalog:
        index_documents(catalog, [file], prune="unnamed")
    return kb


class _Indexer:
    """Keeps the table of chunks and the ledger of files in step."""

    def __init__(self, catalog: Catalog, reader: Reader) -> None:
        self._catalog = catalog
        self._reader = reader
        self._embedder = open_embedder(catalog.settings)
        if catalog.settings.embedder and not self._embedder:
            raise TcragError(
                f"{catalog.folder} holds vectors of {catalog.settings.embedder}. To add to it, "
                "install the `local` extra or set knowledge.embedder_url."
            )
        self._home = catalog.folder / _COLLECTION
        self._settings = catalog.settings.model_dump(include=FIXED)
        with opening(catalog.folder):
            self.ledger, version = read_ledger(self._home, self._settings)
            self._table = ChunkTable(self._home, version, writable=True)
        self._is_first_run = version is None  # Then there are no stored vectors to look for.
        self._chunk_count = sum(entry.chunks for entry in self.ledger.values())
        self._unwritten: list[Chunk] = []
        self._keys_to_delete: list[str] = []
        self._saved_at = time.monotonic()

    def forget(self, name: str) -> None:
        entry = self.ledger.pop(name)
        self._keys_to_delete.append(entry.key)
        self._chunk_count -= entry.chunks

    def as_before(self, name: str, columns: Columns | None) -> _File:
        """A file of the ledger, to be read and cited as it was."""
        path = Path(name)
        entry = self.ledger[name]
        require_present(path)
        earlier = earlier_columns(
            path, entry, columns, lambda each: content_of(path, each) == entry.content
        )
        cited = cited_path(name, self._source_by_file.get(entry.key, name))
        return _File(path, name=name, cited=cited, columns=earlier)

    @cached_property
    def _source_by_file(self) -> dict[str, str]:
        return self._table.source_by_file()

    def update(self, file: _File, max_chunks: int | None) -> bool:
        """Bring one file up to date, and say whether that changed the index."""
        path = file.path
        name = file.name
        old = self.ledger.get(name)
        is_full = max_chunks is not None and self._chunk_count >= max_chunks
        if is_full and old is None:
            return False

        # 1. Skip a file that has not changed, unless it was cut short and there is room for more.
        may_skip = old is not None and (old.whole or is_full) and not old.is_due
        stamp = ""
        content = ""
        with self._reader.attempt(path):
            stamp = stamp_of(path, dumped(file.columns))
            if old and may_skip and old.stamp == stamp:
                return False
            content = content_of(path, file.columns)
        if not content:  # The file could not be opened.
            return False
        if old and may_skip and old.content == content:
            self.ledger[name] = replace(old, stamp=stamp)
            return False

        # 2. Add its chunks under a new key, beside its old ones.
        key = digest([name, time.time_ns()])
        limit = None
        if max_chunks is not None:
            old_chunks = old.chunks if old else 0
            limit = max(0, max_chunks - self._chunk_count + old_chunks)
        added = self._add_chunks(file, key, limit)

        # 3. Keep one of the two versions. A file that has become unreadable keeps what it had.
        failed = str(path) in self._reader.unreadable
        has_whole_version = old is not None and old.whole
        if failed and (has_whole_version or not added.chunks):
            self._keys_to_delete.append(key)
            return False
        if old:
            self.forget(name)
        self.ledger[name] = LedgerEntry(
            key=key,
            content=content,
            stamp=stamp,
            documents=added.documents,
            chunks=added.chunks,
            whole=added.whole,
            columns=dumped(file.columns),
            **asdict(reading_now(path)),
        )
        self._chunk_count += added.chunks
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self._checkpoint()
        return True

    def publish(self) -> dict[str, Any]:
        self._checkpoint()
        published = self._catalog.published(_COLLECTION).get("version")
        if self._table.version != published:
            self._table.build_indexes(published)
            self._checkpoint()
        counts = {
            "files": len(self.ledger),
            "documents": sum(entry.documents for entry in self.ledger.values()),
            "chunks": self._chunk_count,
        }
        state = {"version": self._table.version, **counts}
        self._catalog.publish(_COLLECTION, state, worst_reading(self.ledger.values()))
        return counts

    def _add_chunks(self, file: _File, key: str, limit: int | None) -> _Added:
        document_ids = set()
        count = 0
        whole = False
        with self._reader.attempt(file.path):
            for document_id, passage in islice(self._distinct_chunks(file), limit):
                document_ids.add(document_id)
                count += 1
                section = stable_id(document_id, passage.source)
                self._unwritten.append(Chunk(passage, section, file=key))
                if len(self._unwritten) >= _ROWS_A_WRITE:
                    self._flush()
            whole = count != limit
        return _Added(documents=len(document_ids), chunks=count, whole=whole)

    def _distinct_chunks(self, file: _File) -> Iterator[tuple[str, Passage]]:
        """Yield each chunk with its document's id, leaving out those that the file repeats."""
        settings = self._catalog.settings
        spans_of = self._embedder.spans if self._embedder else word_spans
        seen = set()
        for document in read_documents(file.path, file.columns):
            source = file.cited + document.source.removeprefix(str(file.path))
            cited = replace(document, source=source)
            for chunk in chunks(cited, spans_of, settings.chunk_tokens, settings.chunk_overlap):
                if chunk.id not in seen:
                    seen.add(chunk.id)
                    yield document.id, chunk

    def _flush(self) -> None:
        if not self._unwritten:
            return
        vectors = None
        if self._embedder:
            passages = [chunk.passage for chunk in self._unwritten]
            stored = None if self._is_first_run else self._table
            vectors = vectors_of(passages, self._embedder, stored)
        self._table.add(self._unwritten, vectors)
        self._unwritten = []

    def _checkpoint(self) -> None:
        """Call this only between files, when the ledger and the table describe the same rows."""
        self._flush()
        self._table.delete_files(self._keys_to_delete)
        self._keys_to_delete = []
        write_ledger(self._home, self._settings, self.ledger, self._table.version)
        self._saved_at = time.monotonic()
