"""Search one version of the table, among the rows that a filter lets through."""

import json
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import pyarrow as pa
from lance import LanceDataset
from lance.query import MatchQuery

from knowledge.documents import terms
from knowledge.documents.table import vector_index, version_1
from knowledge.documents.table.labels import condition_of
from knowledge.documents.table.rows import HIT_COLUMNS, Hit, Matches, hits_in
from knowledge.filters import Filter
from knowledge.models.embedding import Vectors

_MAX_QUERY_TERMS = 512
_FILTERS_REMEMBERED = 256


class _Selection(NamedTuple):
    condition: str | None  # This is None if every row passes, so that such a filter costs nothing.
    rows: int


class Searcher:
    def __init__(self, dataset: LanceDataset) -> None:
        self._dataset = dataset
        self._is_version_1 = version_1.is_format_of(dataset)
        self._columns = [name for name in HIT_COLUMNS if name in dataset.schema.names]
        self._tuning = vector_index.tuning_of(dataset)
        self._count_rows = lru_cache(_FILTERS_REMEMBERED)(dataset.count_rows)

    @cached_property
    def metadata_keys(self) -> frozenset[str]:
        keys: set[str] = set()
        if not self._is_version_1:
            for batch in self._dataset.to_batches(columns=["keys"]):
                for listed in batch["keys"].unique().to_pylist():
                    keys.update(json.loads(listed))
        return frozenset(keys)

    def matches(self, query: str, limit: int, only: Filter, with_vectors: bool) -> Matches:
        spell = version_1.query_terms if self._is_version_1 else terms.query_terms
        distinct_terms = list(dict.fromkeys(spell(query)))
        selection = self._select(only)
        if not distinct_terms or not selection.rows:
            return Matches()
        # A MatchQuery is never parsed, so quotes and operators are only text.
        match = MatchQuery(" ".join(distinct_terms[:_MAX_QUERY_TERMS]), "terms")
        limit = min(limit, selection.rows)
        found = self._found(selection, "_score", with_vectors, full_text_query=match, limit=limit)
        return Matches(found)

    def by_vector(self, vector: Vectors, limit: int, only: Filter) -> list[Hit]:
        selection = self._select(only)
        if not selection.rows:
            return []
        effort = vector_index.effort(self._tuning, selection.rows, all_rows=self._count_rows())
        nearest = vector_index.nearest(vector, min(limit, selection.rows), effort)
        found = self._found(selection, "_distance", with_vectors=True, nearest=nearest)
        return hits_in(found, vector)

    def _select(self, only: Filter) -> _Selection:
        all_rows = self._count_rows()
        if self._is_version_1:
            return _Selection(None, all_rows if only.matches({}) else 0)
        condition = condition_of(only)
        rows = self._count_rows(condition)
        return _Selection(None if rows == all_rows else condition, rows)

    def _found(
        self, selection: _Selection, score_column: str, with_vectors: bool, **search: Any
    ) -> pa.Table:
        columns = [*self._columns, score_column]
        if with_vectors:
            columns.append("vector")
        return self._dataset.to_table(
            columns=columns, filter=selection.condition, prefilter=True, **search
        )
