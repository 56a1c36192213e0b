"""Document search: full text and vectors, fused, then reranked.

The search by words runs while the query is embedded and searched by its vector. If the hits by
words define a name in the query, both searches start again at once, so the embedder may be called
from two threads. The in-process reranker judges one search at a time, so that a score does not
depend on which other questions are running.
"""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import replace
from typing import NamedTuple

from knowledge.documents.chunk_table import ChunkTable, Hit, Matches
from knowledge.documents.excerpts import passages_of
from knowledge.documents.expansion import OtherNames, Query, as_typed, from_graph, from_passages
from knowledge.documents.later_editions import with_later_editions
from knowledge.documents.naming import TOOL_DESCRIPTION, TOOL_NAME
from knowledge.filters import LIVE, Filter
from knowledge.models.embedding import Embedder, Vectors
from knowledge.models.reranking import CANDIDATES, Reranker, best_first, identity, standing
from knowledge.tool import BlockingTool, Passage
from tcrag_core.text.language import is_chinese

_FROM_EACH_INDEX = 40
_WORD_WEIGHT = 0.5  # of BM25 as a share of the best hit's; the cosine has the rest
_REPEAT_PENALTY = 0.15  # for each better chunk of the same section, which it overlaps


class _Nearest(NamedTuple):
    vector: Vectors | None  # This is the query's.
    hits: list[Hit]


class _Search(NamedTuple):
    matches: Matches  # These were found by words.
    nearest: Future[_Nearest]


class DocumentSearch(BlockingTool):
    name = TOOL_NAME
    description = TOOL_DESCRIPTION

    def __init__(
        self,
        table: ChunkTable,
        embedder: Embedder | None,
        reranker: Reranker,
        other_names: OtherNames | None = None,
    ) -> None:
        self.reranker = reranker
        self._table = table
        self._embedder = embedder
        self._other_names = other_names

    def metadata_keys(self) -> set[str]:
        return self._table.metadata_keys()

    def find(self, query: str, k: int, only: Filter = LIVE) -> list[Passage]:
        expanded, hits = self._candidates(query, max(k, CANDIDATES), only)
        similarities = [hit.similarity for hit in hits] if self._embedder else None
        passages = [hit.passage for hit in hits]
        ranked = self.reranker.rerank(expanded.for_models, passages, similarities)
        best = passages_of(_penalise_repeats(ranked, hits), k)
        return with_later_editions(best, candidates=passages)

    def candidates(self, query: str, count: int, only: Filter = LIVE) -> list[Hit]:
        """The best hits before reranking, each passage with its fused score."""
        return self._candidates(query, count, only)[1]

    def _candidates(self, query: str, count: int, only: Filter) -> tuple[Query, list[Hit]]:
        limit = max(count, _FROM_EACH_INDEX)
        with ThreadPoolExecutor(2) as threads:
            # 1. Search for the query with the other names that the graph knows.
            expanded = as_typed(query)
            if self._other_names:
                expanded = expanded.with_names(from_graph(query, self._other_names, only))
            first = self._search_indexes(expanded, limit, only, threads)

            # 2. If the hits by words define a name in the query, search again, for the documents
            #    that do not. This does not wait for the first search's vector.
            last = first
            defined = expanded.with_names(from_passages(query, first.matches.texts()))
            if defined != expanded:
                last = self._search_indexes(defined, limit, only, threads)

        # 3. Fuse the two lists.
        first.nearest.result()  # Its failure is not passed over.
        vector, by_vector = last.nearest.result()
        fused = _fuse(query, last.matches.hits(vector), by_vector, limit)
        ranked = best_first([hit.passage for hit in fused])
        return defined, _penalise_repeats(ranked, fused)[:count]

    def _search_indexes(self, query: Query, limit: int, only: Filter, threads: Executor) -> _Search:
        """Lance and the embedder release Python's lock, so the two searches run at once."""
        nearest = threads.submit(copy_context().run, self._nearest, query.for_models, limit, only)
        has_vectors = self._embedder is not None
        matches = self._table.matches(query.for_words, limit, only, with_vectors=has_vectors)
        return _Search(matches, nearest)

    def _nearest(self, query: str, limit: int, only: Filter) -> _Nearest:
        if self._embedder is None:
            return _Nearest(vector=None, hits=[])
        vector = self._embedder.embed([query], query=True)[0]
        return _Nearest(vector, self._table.by_vector(vector, limit, only))


def _fuse(query: str, by_words: list[Hit], by_vector: list[Hit], limit: int) -> list[Hit]:
    """Give each distinct passage one score from its BM25 and its cosine."""
    best_bm25 = by_words[0].bm25 if by_words else 0
    # If BM25's list is full, a chunk that is not on it scores less than the last. Take half.
    unlisted_bm25 = by_words[-1].bm25 / 2 if len(by_words) == limit else 0
    best_similarity = max((hit.similarity for hit in by_vector), default=0)
    fused = {}
    # A later hit replaces an earlier one, so a passage keeps its best hit by words if it has one.
    for hit in (*reversed(by_vector), *reversed(by_words)):
        bm25 = hit.bm25 or unlisted_bm25
        word_share = bm25 / best_bm25 if best_bm25 else 0
        is_in_the_other_language = is_chinese(hit.passage.text) != is_chinese(query)
        if by_words and is_in_the_other_language and best_similarity > 0:
            # It could share no words anyway, so its share of the best cosine stands in for them.
            word_share = max(word_share, hit.similarity / best_similarity)
        score = _WORD_WEIGHT * word_share + (1 - _WORD_WEIGHT) * hit.similarity
        fused[identity(hit.passage)] = hit._replace(passage=replace(hit.passage, score=score))
    return list(fused.values())


def _penalise_repeats(ranked: list[Passage], hits: Iterable[Hit]) -> list[Hit]:
    """Lower each passage for the better ones from its section, counting two at most, and sort."""
    hit_of = {identity(hit.passage): hit for hit in hits}
    better: Counter[str] = Counter()
    penalised = []
    for passage in ranked:
        hit = hit_of[identity(passage)]
        penalty = _REPEAT_PENALTY * min(better[hit.section], 2)
        penalised.append(hit._replace(passage=replace(passage, score=passage.score - penalty)))
        better[hit.section] += 1
    return sorted(penalised, key=lambda hit: standing(hit.passage), reverse=True)
