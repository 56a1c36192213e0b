"""Chunks in LanceDB: one table with a full-text and a vector index."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import lancedb
import numpy as np
import pyarrow as pa
from lancedb.index import FTS, IvfSq
from lancedb.query import MatchQuery

from knowledge.models.embedding import Vectors
from knowledge.tool import Passage
from tcrag_core.storage.atomic import writing_to
from tcrag_core.text.language import HAN

_TABLE = "chunks"
_EXACT_ROWS = 50_000  # below this, comparing with every vector is quick enough
_PROBES = 16
_MAX_QUERY_TERMS = 512
_LETTERED = re.compile(r"\b([A-Za-z]{4,20}) (A|(?<=hepatitis )a|(?<=vitamin )a)\b")
_HAN_RUN = re.compile(f"[{HAN}]+")


class Chunk(NamedTuple):
    passage: Passage
    section: str  # equal for the chunks of one page, section or record
    file: str  # the key under which its file's chunks are deleted


class Hit(NamedTuple):
    passage: Passage
    section: str
    bm25: float  # 0 where the words were not searched
    similarity: float  # 0 where there are no vectors


class ChunkTable:
    """The table at one version. Lance never changes a version, which is what makes runs atomic."""

    def __init__(self, folder: Path, version: int | None, *, writable: bool = False) -> None:
        self._database = lancedb.connect(folder)
        self._writing = partial(writing_to, folder, RuntimeError, ValueError)
        self._table: Any = None
        if version is not None:
            self._table = self._database.open_table(_TABLE)
            if not writable:
                self._table.checkout(version)
            elif self._table.version != version:
                with self._writing():  # Drop what a killed run wrote after its checkpoint.
                    self._table.restore(version)

    @property
    def version(self) -> int | None:
        return None if self._table is None else int(self._table.version)

    def add(self, rows: Sequence[Chunk], vectors: Vectors | None) -> None:
        columns = {
            "id": pa.array([row.passage.id for row in rows]),
            "text": pa.array([row.passage.text for row in rows]),
            "source": pa.array([row.passage.source for row in rows]),
            "file": pa.array([row.file for row in rows]),
            "section": pa.array([row.section for row in rows]),
            "terms": pa.array([_searchable(row.passage.text) for row in rows]),
        }
        if vectors is not None:
            columns["vector"] = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        with self._writing():
            batch = pa.table(columns)
            if self._table is None:
                self._table = self._database.create_table(_TABLE, batch, mode="overwrite")
            else:
                self._table.add(batch)

    def delete_files(self, keys: Sequence[str]) -> None:
        assert all(key.isalnum() for key in keys)  # They go into SQL.
        if keys and self._table is not None:
            quoted = ", ".join(repr(key) for key in keys)
            with self._writing():
                self._table.delete(f"file IN ({quoted})")

    def vectors_by_text(self, ids: Sequence[str]) -> dict[str, Vectors]:
        """The stored vectors of the chunks with these ids. An id is a digest of the text."""
        assert all(chunk_id.isalnum() for chunk_id in ids)  # They go into SQL.
        quoted = ", ".join(repr(chunk_id) for chunk_id in ids)
        search = self._table.search().where(f"id IN ({quoted})").select(["text", "vector"])
        found: dict[str, Vectors] = {}
        for batch in search.limit(None).to_batches():
            vectors = batch["vector"].to_numpy(zero_copy_only=False)
            found.update(zip(batch["text"].to_pylist(), vectors, strict=True))
        return found

    def source_by_file(self) -> dict[str, str]:
        """The source of one chunk of each file, by the file's key."""
        found: dict[str, str] = {}
        if self._table is not None:
            for batch in self._table.search().select(["file", "source"]).limit(None).to_batches():
                keys = batch["file"].to_pylist()
                found.update(zip(keys, batch["source"].to_pylist(), strict=True))
        return found

    def build_indexes(self, published: int | None) -> None:
        """Index the new rows, and delete the versions that no reader can still be using."""
        with self._writing():
            self._index_new_rows()
            times = {each["version"]: each["timestamp"] for each in self._table.list_versions()}
            oldest_in_use = times.get(published, min(times.values()))
            age = datetime.now(oldest_in_use.tzinfo) - oldest_in_use
            self._table.optimize(cleanup_older_than=age + timedelta(days=1))

    def _index_new_rows(self) -> None:
        indexed = {index.columns[0]: index.name for index in self._table.list_indices()}
        if "terms" not in indexed:
            self._table.create_index("terms", config=FTS(stem=True, remove_stop_words=True))
        rows = self._table.count_rows()
        if "vector" not in self._table.schema.names or rows < _EXACT_ROWS:
            return
        stats = self._table.index_stats(indexed["vector"]) if "vector" in indexed else None
        is_outgrown = stats is not None and stats.num_unindexed_rows > stats.num_indexed_rows
        if stats is None or is_outgrown:
            partitions = int(math.sqrt(rows) / 2)
            config = IvfSq(distance_type="dot", num_partitions=partitions, sample_rate=64)
            self._table.create_index("vector", config=config, replace=True)

    def by_words(self, query: str, limit: int, vector: Vectors | None = None) -> list[Hit]:
        """Search by BM25. A MatchQuery is never parsed, so quotes and operators are only text."""
        distinct_terms = list(dict.fromkeys(_searchable(query).split()))
        if not distinct_terms:
            return []
        terms = " ".join(distinct_terms[:_MAX_QUERY_TERMS])
        search = self._table.search(MatchQuery(terms, "terms"), query_type="fts")
        return _hits(search.limit(limit), "_score", vector)

    def by_vector(self, vector: Vectors, limit: int) -> list[Hit]:
        search = self._table.search(vector, query_type="vector").distance_type("dot")
        return _hits(search.nprobes(_PROBES).limit(limit), "_distance", vector)


def _hits(search: Any, score_column: str, vector: Vectors | None) -> list[Hit]:
    """Run the search. With the query's `vector`, also compute each hit's exact similarity."""
    columns = ["id", "text", "source", "section", score_column]
    selected = columns if vector is None else [*columns, "vector"]
    table = search.select(selected).to_arrow()
    similarities = np.zeros(len(table))
    if vector is not None and len(table):
        stored = table["vector"].combine_chunks().flatten().to_numpy()
        similarities = stored.reshape(len(table), -1) @ vector
    rows = table.select(columns).to_pylist()
    hits = []
    for row, similarity in zip(rows, similarities.tolist(), strict=True):
        passage = Passage(row["id"], row["text"], row["source"])
        hits.append(Hit(passage, row["section"], bm25=row.get("_score", 0), similarity=similarity))
    return hits


def _searchable(text: str) -> str:
    """The text as the full-text index should see it."""
    text = unicodedata.normalize("NFKC", text)
    # Alone, the A of hepatitis A is a stop word, so `hepatitisA` is added as a term.
    lettered = [word + letter for word, letter in _LETTERED.findall(text)]
    return " ".join([_HAN_RUN.sub(_spell_out, text), *lettered])


def _spell_out(han_run: re.Match[str]) -> str:
    """Spell Chinese as its characters and their pairs: 高血压 becomes 高 血 压 高血 血压.

    LanceDB's default tokenizer finds no word in Chinese, and a dictionary knows few drug names.
    """
    characters = han_run[0]
    pairs = [left + right for left, right in pairwise(characters)]
    return f" {' '.join([*characters, *pairs])} "
