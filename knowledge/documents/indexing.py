"""Index documents incrementally: unchanged files cost nothing, and a killed run resumes."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np

from configs.schema import Columns, KnowledgeSettings
from data_prep.readers.document import stable_id
from data_prep.readers.reading import Reader, content_digest, file_stamp, read_documents
from knowledge.documents.chunk_table import Chunk, ChunkTable
from knowledge.documents.chunking import chunks, word_spans
from knowledge.models.embedding import open_embedder
from knowledge.store.catalog import FIXED, Catalog, file_name, opening, writing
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
class _File:
    key: str  # marks its rows in the table
    content: str  # digest of its bytes and of how they were read
    stamp: str  # digest of size and time: while it holds, the file is not even opened
    documents: int
    chunks: int
    whole: bool  # False if a cap or an error cut it short, so that the next run tries again


def index_documents(
    catalog: Catalog,
    paths: Sequence[str | Path],
    columns: Columns | None = None,
    prune: Prune = "nothing",
    max_chunks: int | None = None,
) -> dict[str, Any]:
    """Add and replace the files of `paths`. `prune` says which earlier files to remove."""
    files = catalog.sources(paths)
    indexer, reader = _Indexer(catalog, columns), Reader()
    named = {file_name(file) for file in files}
    pruned = [
        name
        for name in indexer.files
        if (prune == "unnamed" and name not in named)
        or (prune == "deleted" and not Path(name).exists())
    ]
    for name in pruned:
        indexer.forget(name)
    changed = sum(indexer.update(f, reader, max_chunks) for f in track(files, "files", len(files)))
    if not pruned and not any(
        f.chunks for n, f in indexer.files.items() if n in named or not paths
    ):
        raise reader.nothing_read(paths)
    return indexer.publish() | {
        "files_changed": changed,
        "files_pruned": len(pruned),
        "unreadable": reader.unreadable,
    }


def index_records(
    records: Iterable[dict[str, str]], file: Path, kb: Path, settings: KnowledgeSettings
) -> Path:
    """Write `records` to `file` as JSON Lines, and make `kb` hold just those."""
    write_text(file, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
    with writing(kb, settings) as catalog:
        index_documents(catalog, [file], prune="unnamed")
    return kb


class _Indexer:
    def __init__(self, catalog: Catalog, columns: Columns | None) -> None:
        self._catalog, self._columns = catalog, columns
        self._embedder = open_embedder(catalog.settings)
        if catalog.settings.embedder and not self._embedder:
            raise TcragError(
                f"{catalog.folder} holds vectors of {catalog.settings.embedder}. To add to it, "
                "install the `local` extra or set knowledge.embedder_url."
            )
        self._ledger = catalog.folder / _COLLECTION / "files.json"
        self._settings = catalog.settings.model_dump(include=FIXED)
        with opening(catalog.folder):
            stored = json.loads(self._ledger.read_bytes()) if self._ledger.exists() else {}
            if stored.get("settings") != self._settings:  # left by a first run that never finished
                stored = {"files": {}, "version": None}
            self.files = {name: _File(**file) for name, file in stored["files"].items()}
            self._table = ChunkTable(self._ledger.parent, stored["version"], writable=True)
        self._total = sum(file.chunks for file in self.files.values())
        self._rows: list[Chunk] = []
        self._stale: list[str] = []
        self._saved_at = time.monotonic()

    def forget(self, name: str) -> None:
        file = self.files.pop(name)
        self._stale.append(file.key)
        self._total -= file.chunks

    def update(self, path: Path, reader: Reader, max_chunks: int | None) -> bool:
        """Bring one file up to date, and say whether that changed the index."""
        name = file_name(path)
        old, how = self.files.get(name), self._columns and self._columns.model_dump()
        room = None if max_chunks is None else max_chunks - self._total
        settled = old and (old.whole or (room is not None and room <= 0))
        if old is None and room is not None and room <= 0:
            return False
        stamp = content = ""
        with reader.attempt(path):
            stamp = digest([file_stamp(path), how])
            if old and settled and old.stamp == stamp:
                return False
            content = digest([content_digest(path), how])
        if not content:
            return False
        if old and settled and old.content == content:
            self.files[name] = replace(old, stamp=stamp)
            return False
        key = digest([name, time.time_ns()])
        documents, count, whole = set(), 0, False
        limit = None if room is None else max(0, room + (old.chunks if old else 0))
        with reader.attempt(path):
            for document, chunk in islice(self._chunks(path), limit):
                documents.add(document)
                count += 1
                self._rows.append(Chunk(chunk, stable_id(document, chunk.source), key))
                if len(self._rows) >= _ROWS_A_WRITE:
                    self._flush()
            whole = count != limit
        if str(path) in reader.unreadable and (not count or (old and old.whole)):
            self._stale.append(key)  # a file that has become unreadable keeps what it had
            return False
        if old:
            self.forget(name)
        self.files[name] = _File(key, content, stamp, len(documents), count, whole)
        self._total += count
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
            "files": len(self.files),
            "documents": sum(file.documents for file in self.files.values()),
            "chunks": self._total,
        }
        self._catalog.publish(_COLLECTION, {"version": self._table.version, **counts})
        return counts

    def _chunks(self, path: Path) -> Iterator[tuple[str, Passage]]:
        """(document id, chunk), without the chunks that the file repeats."""
        settings, seen = self._catalog.settings, set()
        spans = self._embedder.spans if self._embedder else word_spans
        for document in read_documents(path, self._columns):
            for chunk in chunks(document, spans, settings.chunk_tokens, settings.chunk_overlap):
                if chunk.id not in seen:
                    seen.add(chunk.id)
                    yield document.id, chunk

    def _flush(self) -> None:
        if not self._rows:
            return
        vectors = None
        if self._embedder:
            texts = [row.passage.text for row in self._rows]
            batches = [texts[i : i + _TEXTS_A_BATCH] for i in range(0, len(texts), _TEXTS_A_BATCH)]
            tracked = track(batches, "batches embedded", len(batches))
            vectors = np.concatenate([self._embedder.embed(batch) for batch in tracked])
        self._table.add(self._rows, vectors)
        self._rows = []

    def _checkpoint(self) -> None:
        """Only between files: the ledger and the table's version then describe the same rows."""
        self._flush()
        self._table.delete_files(self._stale)
        self._stale = []
        files = {name: asdict(file) for name, file in self.files.items()}
        ledger = {"settings": self._settings, "version": self._table.version, "files": files}
        write_text(self._ledger, json.dumps(ledger))
        self._saved_at = time.monotonic()
