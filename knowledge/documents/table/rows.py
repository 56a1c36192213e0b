"""The columns of the table, and its rows as Python reads and writes them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from knowledge.documents.table.labels import labels_of
from knowledge.models.embedding import Vectors
from knowledge.tool import Passage

HIT_COLUMNS = ("id", "text", "source", "section", "excerpt", "metadata")


class StoredChunk(NamedTuple):
    id: str
    text: str  # This is what was embedded.
    source: str
    section: str  # This is equal for the chunks of one page, section or record.
    file: str  # This is the key under which its file's chunks are deleted.
    terms: str  # This is what the full-text index sees.
    excerpt: str  # This is what a reader gets. It is empty in a version-1 table.
    metadata: Mapping[str, str]


class Hit(NamedTuple):
    passage: Passage
    section: str
    excerpt: str
    bm25: float  # This is 0 where the words were not searched.
    similarity: float  # This is 0 where there are no vectors.


def to_arrow(chunks: Sequence[StoredChunk], vectors: Vectors | None) -> pa.Table:
    texts = {
        name: [getattr(chunk, name) for chunk in chunks]
        for name in StoredChunk._fields
        if name != "metadata"
    }
    texts["metadata"] = [json.dumps(dict(chunk.metadata), ensure_ascii=False) for chunk in chunks]
    # The keys have a column of their own, which is quick to read since few rows differ in it.
    texts["keys"] = [json.dumps(sorted(chunk.metadata)) for chunk in chunks]
    columns = {name: pa.array(values, pa.string()) for name, values in texts.items()}

    labels = {each: labels_of(json.loads(each)) for each in set(texts["metadata"])}
    columns["labels"] = pa.array([labels[each] for each in texts["metadata"]])
    if vectors is not None:
        columns["vector"] = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    return pa.table(columns)


def chunks_in(batch: pa.RecordBatch) -> list[StoredChunk]:
    return [StoredChunk(**row) for row in _rows_in(batch, StoredChunk._fields)]


def vectors_in(batch: pa.RecordBatch | pa.Table) -> Vectors:
    column = batch["vector"]
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    return np.asarray(column.flatten().to_numpy().reshape(-1, column.type.list_size))


def hits_in(found: pa.Table, vector: Vectors | None) -> list[Hit]:
    """With the query's `vector`, each hit gets its exact similarity."""
    similarities: Vectors = np.zeros(len(found), dtype=np.float32)
    if vector is not None:
        similarities = vectors_in(found) @ vector
    rows = _rows_in(found, (*HIT_COLUMNS, "_score"))
    hits = []
    for row, similarity in zip(rows, similarities.tolist(), strict=True):
        passage = Passage(row["id"], row["text"], row["source"], metadata=row["metadata"])
        bm25 = row.get("_score", 0)
        hits.append(Hit(passage, row["section"], row["excerpt"], bm25=bm25, similarity=similarity))
    return hits


class Matches:
    """What a search by words has found. It can be read before the query has its vector."""

    def __init__(self, found: pa.Table | None = None) -> None:
        self._found = found

    def texts(self) -> list[str]:
        return [] if self._found is None else list(self._found["text"].to_pylist())

    def hits(self, vector: Vectors | None = None) -> list[Hit]:
        return [] if self._found is None else hits_in(self._found, vector)


def _rows_in(batch: pa.RecordBatch | pa.Table, columns: Sequence[str]) -> list[dict[str, Any]]:
    """A version-1 table has neither excerpts nor metadata, so they are left empty."""
    present = [name for name in columns if name in batch.schema.names]
    rows: list[dict[str, Any]] = batch.select(present).to_pylist()
    for row in rows:
        row.setdefault("excerpt", "")
        row["metadata"] = json.loads(row.get("metadata", "{}"))
    return rows
