"""Index documents incrementally: unchanged files cost nothing, and a killed run resumes."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from configs.schema import Columns, KnowledgeSettings
from data_prep.readers.document import Document, Unreadable, stable_id
from data_prep.readers.notices import Notices, keeping
from data_prep.readers.reading import content_digest, read_documents
from knowledge.documents.chunk_table import StoredChunk
from knowledge.documents.chunking import chunks, word_spans
from knowledge.documents.stored_files import ROWS_A_WRITE, StoredFiles, new_key
from knowledge.documents.terms import index_terms
from knowledge.metadata import common_metadata, document_metadata, file_metadata
from knowledge.models.embedding import open_embedder
from knowledge.publishing import Publication
from knowledge.store.catalog import DOCUMENTS, Catalog, writing
from knowledge.store.entries import Entry, listed
from knowledge.store.ledger import dumped
from knowledge.store.run import Prune, Request
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import track
from tcrag_core.storage.atomic import write_text
from tcrag_core.storage.manifest import digest

_CHECKPOINT_SECONDS = 30


class _FileChunk(NamedTuple):
    row: StoredChunk
    document_id: str
    found: dict[str, str]  # its document's metadata, without the entry's labels


def index_documents(
    catalog: Catalog,
    paths: Sequence[str | Path],
    columns: Columns | None = None,
    prune: Prune = "nothing",
    max_chunks: int | None = None,
) -> dict[str, Any]:
    """Add and replace the files of `paths`. `prune` says which earlier files to remove."""
    publication = Publication(catalog)
    request = Request(paths=paths, columns=columns, prune=prune)
    return publication.index(Indexer(publication, max_chunks), request)


def index_records(
    records: Iterable[dict[str, str]], file: Path, kb: Path, settings: KnowledgeSettings
) -> Path:
    """Write `records` to `file` as JSON Lines, and make `kb` hold just those."""
    write_text(file, "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))
    with writing(kb, settings) as catalog:
        index_documents(catalog, [file], prune="unnamed")
    return kb


class Indexer:
    """Reads files into chunks. `store.updating.Parser` describes its methods."""

    name = DOCUMENTS
    takes_columns = True

    def __init__(self, publication: Publication, max_chunks: int | None = None) -> None:
        catalog = publication.catalog
        self._settings = catalog.settings
        self._embedder = open_embedder(catalog.settings)
        self._lacks_embedder = ""
        if catalog.settings.embedder and not self._embedder:
            self._lacks_embedder = (
                f"{catalog.folder} holds vectors of {catalog.settings.embedder}. To add to it, "
                "install the `local` extra or set knowledge.embedder_url."
            )
        self._stored = publication.documents = StoredFiles(catalog, self._embedder)
        self._entries = catalog.ledger.entries[DOCUMENTS]
        self._max_chunks = max_chunks
        self._saved_at = time.monotonic()
        self._chunk_count: int | None = None  # It is first counted once pruning is done.

    def settings(self, columns: Columns | None) -> object:
        return dumped(columns)

    def was_read_with(self, path: Path, entry: Entry, columns: Columns | None) -> bool:
        return digest([content_digest(path), dumped(columns)]) == entry.content

    def passes_over(self, path: Path) -> str:
        return ""

    def is_full(self) -> bool:
        return self._max_chunks is not None and self._held() >= self._max_chunks

    def has_text(self, entry: Entry) -> bool:
        return entry.chunks > 0

    def stored_texts(self, entry: Entry) -> Iterator[str]:
        for rows, _ in self._stored.table.rows_of([entry.key]):
            yield from (row.text for row in rows)

    def texts_in(self, path: Path, columns: Columns | None) -> Iterator[str]:
        for document in read_documents(path, columns):
            yield from (row.text for row in self._rows(document, key="", metadata={}))

    def read(self, path: Path, name: str, entry: Entry, columns: Columns | None) -> None:
        if self._lacks_embedder:
            raise TcragError(self._lacks_embedder)
        others = self._held() - entry.chunks
        limit = None if self._max_chunks is None else max(0, self._max_chunks - others)

        # 1. Add its chunks under a new key, beside its old ones.
        new, failure = self._add_chunks(path, replace(entry, key=new_key(name)), columns, limit)
        self._stored.record(new)

        # 2. Keep one of the two versions. A file that has become unreadable keeps what it had.
        if not failure or (new.chunks and not entry.whole):
            self._entries[name] = new
            self._chunk_count = others + new.chunks
        if failure:
            raise failure
        if time.monotonic() - self._saved_at > _CHECKPOINT_SECONDS:
            self._stored.save()
            self._saved_at = time.monotonic()

    def _held(self) -> int:
        if self._chunk_count is None:
            self._chunk_count = sum(entry.chunks for entry in self._entries.values())
        return self._chunk_count

    def _add_chunks(
        self, path: Path, entry: Entry, columns: Columns | None, limit: int | None
    ) -> tuple[Entry, Unreadable | None]:
        """The entry of the rows that were added, and the error that cut them short, if any."""
        document_ids = set()
        count = 0
        failure = None
        notices: Notices = {}
        with keeping(notices):
            of_file = file_metadata(path, entry.root, entry.given)
            found = of_file
            try:
                distinct = islice(self._distinct_chunks(path, entry, columns, of_file), limit)
                for chunk in track(distinct, f"chunks of {path.name}"):
                    if chunk.document_id not in document_ids:
                        found = common_metadata([found, chunk.found]) if count else chunk.found
                        document_ids.add(chunk.document_id)
                    self._stored.add(chunk.row)
                    count += 1
            except Unreadable as error:
                failure = error
        added = replace(
            entry,
            documents=len(document_ids),
            chunks=count,
            whole=not failure and count != limit,
            folder=of_file.get("folder", ""),
            found=found,
            notices=listed(notices),
        )
        return added, failure

    def _distinct_chunks(
        self, path: Path, entry: Entry, columns: Columns | None, of_file: dict[str, str]
    ) -> Iterator[_FileChunk]:
        """Leave out the chunks that the file repeats."""
        seen = set()
        labels = entry.labels
        for document in read_documents(path, columns):
            found = document_metadata(document, of_file, entry.given)
            source = entry.cited + document.source.removeprefix(str(path))
            for row in self._rows(replace(document, source=source), entry.key, found | labels):
                if row.id not in seen:
                    seen.add(row.id)
                    yield _FileChunk(row, document.id, found)

    def _rows(
        self, document: Document, key: str, metadata: dict[str, str]
    ) -> Iterator[StoredChunk]:
        spans_of = self._embedder.spans if self._embedder else word_spans
        size = self._settings.chunk_tokens
        remaining = iter(chunks(document, spans_of, size, self._settings.chunk_overlap))
        while batch := list(islice(remaining, ROWS_A_WRITE)):
            all_terms = index_terms([chunk.text for chunk in batch])
            for chunk, terms in zip(batch, all_terms, strict=True):
                yield StoredChunk(
                    id=chunk.id,
                    text=chunk.text,
                    source=chunk.source,
                    section=stable_id(document.id, chunk.source),
                    file=key,
                    terms=terms,
                    excerpt=chunk.excerpt,
                    metadata=metadata,
                )
