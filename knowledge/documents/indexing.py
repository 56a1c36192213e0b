"""Index documents incrementally: unchanged files cost nothing, and a killed run resumes."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from configs.schema import Columns, KnowledgeSettings
from data_prep.readers.document import stable_id
from data_prep.readers.reading import Reader, content_digest, read_documents
from knowledge.documents.chunk_table import Chunk, ChunkTable
from knowledge.documents.chunking import chunks, word_spans
from knowledge.models.embedding import open_embedder
from knowledge.store.catalog import FIXED, Catalog, opening, writing
from knowledge.store.ledger import GivenFiles, deleted_files, ledger_name, stamp_of
from knowledge.tool import Passage
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import track
from tcrag_core.storage.atomic import write_text
from tcrag_core.storage.manifest import digest

_COLLECTION = "documents"
Prune = Literal["nothing", "deleted", "unnamed"]

_ROWS_A_WRITE = 4096
_TEXTS_A_BATCH = 512
_CHECKPOINT_SECONDS = 30


@dataclass(frozen=True)
class _LedgerEntry:
    key: str  # marks the file's rows in the table
    content: str  # a digest of its bytes and of how they were read
    stamp: str
    documents: int
    chunks: int
    whole: bool  # False if a cap or an error cut it short, so that the next run tries again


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
    indexer = _Indexer(catalog, columns)

    pruned: list[str] = []
    if prune == "deleted":
        pruned = deleted_files(indexer.ledger)
    elif prune == "unnamed":
        pruned = [name for name in indexer.ledger if name not in given.names]
    for name in pruned:
        indexer.forget(name)

    changed = 0
    for path in given.with_progress():
        if indexer.update(path, given.reader, max_chunks):
            changed += 1
    if not pruned:
        given.require_any_indexed(name for name, entry in indexer.ledger.items() if entry.chunks)
    return indexer.publish() | given.report(changed=changed, pruned=len(pruned))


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

    def __init__(self, catalog: Catalog, columns: Columns | None) -> None:
        self._catalog = catalog
        self._columns = columns
        self._embedder = open_embedder(catalog.settings)
        if catalog.settings.embedder and not self._embedder:
            raise TcragError(
                f"{catalog.folder} holds vectors of {catalog.settings.embedder}. To add to it, "
                "install the `local` extra or set knowledge.embedder_url."
            )
        home = catalog.folder / _COLLECTION
        self._ledger_file = home / "files.json"
        self._settings = catalog.settings.model_dump(include=FIXED)
        with opening(catalog.folder):
            stored = {}
            if self._ledger_file.exists():
                stored = json.loads(self._ledger_file.read_bytes())
            # A ledger with other settings was left by a first run that never finished.
            if stored.get("settings") != self._settings:
                stored = {"files": {}, "version": None}
            self.ledger = {name: _LedgerEntry(**entry) for name, entry in stored["files"].items()}
            self._table = ChunkTable(home, stored["version"], writable=True)
        self._chunk_count = sum(entry.chunks for entry in self.ledger.values())
        self._unwritten: list[Chunk] = []
        self._keys_to_delete: list[str] = []
        self._saved_at = time.monotonic()

    def forget(self, name: str) -> None:
        entry = self.ledger.pop(name)
        self._keys_to_delete.append(entry.key)
        self._chunk_count -= entry.chunks

    def update(self, path: Path, reader: Reader, max_chunks: int | None) -> bool:
        """Bring one file up to date, and say whether that changed the index."""
        name = ledger_name(path)
        old = self.ledger.get(name)
        is_full = max_chunks is not None and self._chunk_count >= max_chunks
        if is_full and old is None:
            return False

        # 1. Skip a file that has not changed, unless it was cut short and there is room for more.
        may_skip = old is not None and (old.whole or is_full)
        read_settings = self._columns.model_dump() if self._columns else None
        stamp = ""
        content = ""
        with reader.attempt(path):
            stamp = stamp_of(path, read_settings)
            if old and may_skip and old.stamp == stamp:
                return False
            content = digest([content_digest(path), read_settings])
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
        added = self._add_chunks(path, key, limit, reader)

        # 3. Keep one of the two versions. A file that has become unreadable keeps what it had.
        failed = str(path) in reader.unreadable
        has_whole_version = old is not None and old.whole
        if failed and (has_whole_version or not added.chunks):
            self._keys_to_delete.append(key)
            return False
        if old:
            self.forget(name)
        self.ledger[name] = _LedgerEntry(
            key=key,
            content=content,
            stamp=stamp,
            documents=added.documents,
            chunks=added.chunks,
            whole=added.whole,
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
        self._catalog.publish(_COLLECTION, {"version": self._table.version, **counts})
        return counts

    def _add_chunks(self, path: Path, key: str, limit: int | None, reader: Reader) -> _Added:
        document_ids = set()
        count = 0
        whole = False
        with reader.attempt(path):
            for document_id, passage in islice(self._distinct_chunks(path), limit):
                document_ids.add(document_id)
                count += 1
                section = stable_id(document_id, passage.source)
                self._unwritten.append(Chunk(passage, section, file=key))
                if len(self._unwritten) >= _ROWS_A_WRITE:
                    self._flush()
            whole = count != limit
        return _Added(documents=len(document_ids), chunks=count, whole=whole)

    def _distinct_chunks(self, path: Path) -> Iterator[tuple[str, Passage]]:
        """Yield each chunk with its document's id, leaving out those that the file repeats."""
        settings = self._catalog.settings
        spans_of = self._embedder.spans if self._embedder else word_spans
        seen = set()
        for document in read_documents(path, self._columns):
            for chunk in chunks(document, spans_of, settings.chunk_tokens, settings.chunk_overlap):
                if chunk.id not in seen:
                    seen.add(chunk.id)
                    yield document.id, chunk

    def _flush(self) -> None:
        if not self._unwritten:
            return
        vectors = None
        if self._embedder:
            texts = [chunk.passage.text for chunk in self._unwritten]
            starts = range(0, len(texts), _TEXTS_A_BATCH)
            batches = [texts[start : start + _TEXTS_A_BATCH] for start in starts]
            tracked = track(batches, "batches embedded", len(batches))
            vectors = np.concatenate([self._embedder.embed(batch) for batch in tracked])
        self._table.add(self._unwritten, vectors)
        self._unwritten = []

    def _checkpoint(self) -> None:
        """Call this only between files, when the ledger and the table describe the same rows."""
        self._flush()
        self._table.delete_files(self._keys_to_delete)
        self._keys_to_delete = []
        files = {name: asdict(entry) for name, entry in self.ledger.items()}
        stored = {"settings": self._settings, "version": self._table.version, "files": files}
        write_text(self._ledger_file, json.dumps(stored))
        self._saved_at = time.monotonic()
