"""Chunks in LanceDB: one table with a full-text and a vector index."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import lancedb
import pyarrow as pa
from lancedb.index import FTS, IvfSq
from lancedb.query import MatchQuery

from knowledge.embedding import Vectors
from knowledge.tool import Passage

_TABLE = "chunks"
_COLUMNS = ["id", "text", "source"]
_EXACT_ROWS = 50_000  # below this, comparing with every vector is quick enough
_PROBES = 24


class ChunkTable:
    """The table at one version. Lance never changes a version, which is what makes runs atomic."""

    def __init__(self, folder: Path, version: int | None, *, writable: bool = False) -> None:
        self._database = lancedb.connect(folder)
        self._table: Any = None
        if version is not None:
            self._table = self._database.open_table(_TABLE)
            if not writable:
                self._table.checkout(version)
            elif self._table.version != version:
                self._table.restore(version)  # drop what a killed run wrote after its checkpoint

    @property
    def version(self) -> int | None:
        return None if self._table is None else int(self._table.version)

    def add(self, rows: Sequence[tuple[str, Passage]], vectors: Vectors | None) -> None:
        """Add (key of the file, chunk) rows."""
        columns = {name: pa.array([getattr(p, name) for _, p in rows]) for name in _COLUMNS}
        columns["file"] = pa.array([file for file, _ in rows])
        if vectors is not None:
            columns["vector"] = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        if self._table is None:
            self._table = self._database.create_table(_TABLE, pa.table(columns), mode="overwrite")
        else:
            self._table.add(pa.table(columns))

    def delete_files(self, keys: Sequence[str]) -> None:
        assert all(key.isalnum() for key in keys)  # they go into SQL
        if keys and self._table is not None:
            self._table.delete(f"file IN ({', '.join(map(repr, keys))})")

    def build_indexes(self, published: int | None) -> None:
        """Index the new rows, and delete the versions that no reader can still be using."""
        indexed = {index.columns[0]: index.name for index in self._table.list_indices()}
        if "text" not in indexed:
            # The default tokenizer finds no word in Chinese, and says nothing.
            self._table.create_index("text", config=FTS(base_tokenizer="icu", stem=True))
        rows = self._table.count_rows()
        if "vector" in self._table.schema.names and rows >= _EXACT_ROWS:
            stats = self._table.index_stats(indexed["vector"]) if "vector" in indexed else None
            if stats is None or stats.num_unindexed_rows > stats.num_indexed_rows:
                partitions = int(math.sqrt(rows) / 2)
                config = IvfSq(distance_type="cosine", num_partitions=partitions, sample_rate=64)
                self._table.create_index("vector", config=config, replace=True)
        times = {v["version"]: v["timestamp"] for v in self._table.list_versions()}
        oldest_in_use = times.get(published, min(times.values()))
        age = datetime.now(oldest_in_use.tzinfo) - oldest_in_use
        self._table.optimize(cleanup_older_than=age + timedelta(days=1))

    def by_words(self, query: str, limit: int) -> list[Passage]:
        """BM25. A MatchQuery is never parsed, so quotes and operators are only text."""
        search = self._table.search(MatchQuery(query, "text"), query_type="fts")
        rows = search.select([*_COLUMNS, "_score"]).limit(limit).to_list()
        return [Passage(row["id"], row["text"], row["source"], row["_score"]) for row in rows]

    def by_vector(self, vector: Vectors, limit: int) -> list[Passage]:
        search = self._table.search(vector, query_type="vector").distance_type("cosine")
        rows = search.nprobes(_PROBES).select([*_COLUMNS, "_distance"]).limit(limit).to_list()
        return [Passage(r["id"], r["text"], r["source"], 1 - r["_distance"]) for r in rows]
