"""Document search: full text and vectors, fused, then reranked."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from knowledge.documents.chunk_table import ChunkTable, Hit
from knowledge.models.embedding import Embedder
from knowledge.models.reranking import CANDIDATES, Reranker, best_first
from knowledge.tool import BlockingTool, Passage

_FROM_EACH_INDEX = 40
_WORD_WEIGHT = 0.5  # of BM25 as a share of the best hit's; the cosine has the rest
_REPEAT_PENALTY = 0.15  # for each better chunk of the same section, which it overlaps


class DocumentSearch(BlockingTool):
    name = "documents"
    description = "find passages in the medical documents."

    def __init__(self, table: ChunkTable, embedder: Embedder | None, reranker: Reranker) -> None:
        self._table, self._embedder, self.reranker = table, embedder, reranker

    def find(self, query: str, k: int) -> list[Passage]:
        hits = self.candidates(query, max(k, CANDIDATES))
        similarities = [hit.similarity for hit in hits] if self._embedder else None
        sections = {hit.passage.id: hit.section for hit in hits}
        ranked = self.reranker.rerank(query, [hit.passage for hit in hits], similarities)
        return _spread(ranked, sections)[:k]

    def candidates(self, query: str, count: int) -> list[Hit]:
        """The best hits before reranking, each passage with its fused score."""
        vector = self._embedder.embed([query], query=True)[0] if self._embedder else None
        limit = max(count, _FROM_EACH_INDEX)
        with ThreadPoolExecutor(1) as beside:  # LanceDB searches outside Python's lock
            nearest = (
                None if vector is None else beside.submit(self._table.by_vector, vector, limit)
            )
            by_words = self._table.by_words(query, limit, vector)
        by_vector = nearest.result() if nearest else []
        best = by_words[0].bm25 if by_words else 0
        # A chunk that BM25 did not list scores less than the last that it did; take half of that.
        unlisted = by_words[-1].bm25 / 2 if len(by_words) == limit else 0
        hits = {hit.passage.id: hit for hit in (*reversed(by_vector), *reversed(by_words))}

        def fused(hit: Hit) -> Passage:
            words = (hit.bm25 or unlisted) / best if best else 0
            score = _WORD_WEIGHT * words + (1 - _WORD_WEIGHT) * hit.similarity
            return replace(hit.passage, score=score)

        scored = {passage.id: passage for passage in map(fused, hits.values())}
        kept = _spread(best_first(list(scored.values())), {i: h.section for i, h in hits.items()})
        return [hits[p.id]._replace(passage=scored[p.id]) for p in kept[:count]]


def _spread(ranked: list[Passage], sections: dict[str, str]) -> list[Passage]:
    better: Counter[str] = Counter()
    spread = []
    for passage in ranked:
        section = sections[passage.id]
        spread.append(
            replace(passage, score=passage.score - _REPEAT_PENALTY * min(better[section], 2))
        )
        better[section] += 1
    return best_first(spread)
