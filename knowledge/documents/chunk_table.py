"""Chunks in one Lance table, with indexes of their words, their vectors and their metadata."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import lance
import pyarrow as pa

from knowledge.documents.table import upkeep, version_1
from knowledge.documents.table.rows import (
    Hit,
    Matches,
    StoredChunk,
    chunks_in,
    to_arrow,
    vectors_in,
)
from knowledge.documents.table.searching import Searcher
from knowledge.filters import LIVE, Filter
from knowledge.models.embedding import Vectors
from tcrag_core.output.progress import track, waiting
from tcrag_core.storage.atomic import writing_to

__all__ = ["ChunkTable", "Hit", "Matches", "StoredChunk"]

_TABLE = "chunks.lance"
_ROWS_A_READ = 4096


class ChunkTable:
    """The table at one version. Lance never changes a version, which is what makes runs atomic."""

    def __init__(self, folder: Path, version: int | None, *, writable: bool = False) -> None:
        """With no version the table is empty, whatever a killed run left in the folder."""
        self._path = folder.absolute() / _TABLE
        self._writing = partial(writing_to, folder, RuntimeError, ValueError)
        self._dataset: lance.LanceDataset | None = None
        self._searcher: Searcher | None = None
        if version is None:
            return
        dataset = lance.dataset(self._path, version=version)
        if writable and dataset.latest_version != version:
            with self._writing():  # Drop what a killed run wrote after its checkpoint.
                dataset.restore()
        self._move_to(dataset)

    @property
    def version(self) -> int | None:
        return None if self._dataset is None else int(self._dataset.version)

    @property
    def is_version_1(self) -> bool:
        """Such a table can be searched and read, but not added to."""
        return self._dataset is not None and version_1.is_format_of(self._dataset)

    def by_words(
        self, query: str, limit: int, vector: Vectors | None = None, only: Filter = LIVE
    ) -> list[Hit]:
        """Search by BM25. With the query's `vector`, each hit also gets its similarity."""
        return self.matches(query, limit, only, with_vectors=vector is not None).hits(vector)

    def matches(self, query: str, limit: int, only: Filter, *, with_vectors: bool) -> Matches:
        """The same search, for a caller that does not have the query's vector yet."""
        if self._searcher is None:
            return Matches()
        return self._searcher.matches(query, limit, only, with_vectors)

    def by_vector(self, vector: Vectors, limit: int, only: Filter = LIVE) -> list[Hit]:
        return self._searcher.by_vector(vector, limit, only) if self._searcher else []

    def metadata_keys(self) -> set[str]:
        return set(self._searcher.metadata_keys) if self._searcher else set()

    def rows_of(
        self, keys: Sequence[str] | None
    ) -> Iterator[tuple[list[StoredChunk], Vectors | None]]:
        """The chunks of these files, or of all, with their vectors, in batches and in order."""
        for batch in self._batches(None if keys is None else _among("file", keys)):
            has_vectors = "vector" in batch.schema.names
            yield chunks_in(batch), vectors_in(batch) if has_vectors else None

    def vectors_by_text(self, ids: Sequence[str]) -> dict[str, Vectors]:
        """The stored vectors of the chunks with these ids. An id is a digest of the text."""
        found: dict[str, Vectors] = {}
        for batch in self._batches(_among("id", ids), columns=["text", "vector"]):
            found.update(zip(batch["text"].to_pylist(), vectors_in(batch), strict=True))
        return found

    def add(self, chunks: Sequence[StoredChunk], vectors: Vectors | None) -> None:
        assert not self.is_version_1
        if not chunks:
            return
        rows = to_arrow(chunks, vectors)
        with self._writing():
            if self._dataset is None:
                dataset = lance.write_dataset(rows, self._path, mode="overwrite")
            else:
                dataset = lance.write_dataset(rows, self._dataset, mode="append")
        self._move_to(dataset)

    def delete_files(self, keys: Sequence[str]) -> None:
        if keys and self._dataset is not None:
            with self._writing():
                self._dataset.delete(_among("file", keys))
            self._move_to(self._dataset)

    def settle(self, published: int | None) -> None:
        """After a run, index and compact as far as that pays. Readers keep what they have open."""
        if self._dataset is None:
            return
        with self._writing(), waiting("building the search indexes"):
            upkeep.settle(self._dataset)
            if published is not None:
                upkeep.forget_old_versions(self._dataset, published)
        self._move_to(self._dataset)

    def copy_to(self, folder: Path) -> "ChunkTable":
        """A new table that holds no trace of a deleted row, in its data, indexes or history."""
        copy = ChunkTable(folder, None, writable=True)
        if self._dataset is not None and self._dataset.count_rows():
            total = math.ceil(self._dataset.count_rows() / _ROWS_A_READ)
            batches = track(self._batches(None), "batches of chunks copied", total)
            rows = pa.RecordBatchReader.from_batches(self._dataset.schema, batches)
            with copy._writing():
                copy._move_to(lance.write_dataset(rows, copy._path, mode="overwrite"))
            copy.settle(None)
        return copy

    def _move_to(self, dataset: lance.LanceDataset) -> None:
        self._dataset = dataset
        self._searcher = Searcher(dataset)  # What it remembers holds for one version only.

    def _batches(
        self, condition: str | None, columns: list[str] | None = None
    ) -> Iterator[pa.RecordBatch]:
        if self._dataset is None:
            return
        batches = self._dataset.to_batches(
            columns=columns, filter=condition, batch_size=_ROWS_A_READ, scan_in_order=True
        )
        yield from (batch for batch in batches if batch.num_rows)


def _among(column: str, digests: Sequence[str]) -> str:
    assert all(digest.isalnum() for digest in digests)  # They go into SQL.
    return f"{column} IN ({', '.join(map(repr, digests))})" if digests else "false"
