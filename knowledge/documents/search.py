"""Document search: full text and vectors, fused, then reranked."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from knowledge.documents.chunk_table import ChunkTable, Hit
from knowledge.models.embedding import Embedder
from knowledge.models.reranking import CANDIDATES, Reranker, best_first
from knowledge.tool import BlockingTool, Passage
from tcrag_core.text.language import is_chinese

_FROM_EACH_INDEX = 40
_WORD_WEIGHT = 0.5  # of BM25 as a share of the best hit's; the cosine has the rest
_REPEAT_PENALTY = 0.15  # for each better chunk of the same section, which it overlaps


class DocumentSearch(BlockingTool):
    name = "documents"
    description = "find passages in the medical documents."

    def __init__(self, table: ChunkTable, embedder: Embedder | None, reranker: Reranker) -> None:
        self.reranker = reranker
        self._table = table
        self._embedder = embedder

    def find(self, query: str, k: int) -> list[Passage]:
        hits = self.candidates(query, max(k, CANDIDATES))
        similarities = [hit.similarity for hit in hits] if self._embedder else None
        ranked = self.reranker.rerank(query, [hit.passage for hit in hits], similarities)
        return _penalise_repeats(ranked, hits)[:k]

    def candidates(self, query: str, count: int) -> list[Hit]:
        """The best hits before reranking, each passage with its fused score."""
        limit = max(count, _FROM_EACH_INDEX)
        by_words, by_vector = self._search_indexes(query, limit)
        fused = _fuse(query, by_words, by_vector, limit)
        ranked = best_first([hit.passage for hit in fused.values()])
        kept = _penalise_repeats(ranked, fused.values())[:count]
        return [fused[passage.id] for passage in kept]

    def _search_indexes(self, query: str, limit: int) -> tuple[list[Hit], list[Hit]]:
        """The hits by words, and the hits by vector."""
        if not self._embedder:
            return self._table.by_words(query, limit), []
        vector = self._embedder.embed([query], query=True)[0]
        # LanceDB releases Python's lock while it searches, so the two searches run at once.
        with ThreadPoolExecutor(1) as thread:
            by_vector = thread.submit(self._table.by_vector, vector, limit)
            by_words = self._table.by_words(query, limit, vector)
        return by_words, by_vector.result()


def _fuse(query: str, by_words: list[Hit], by_vector: list[Hit], limit: int) -> dict[str, Hit]:
    """Give each distinct passage one score from its BM25 and its cosine. The keys are its id."""
    best_bm25 = by_words[0].bm25 if by_words else 0
    # If BM25's list is full, a chunk that is not on it scores less than the last. Take half.
    unlisted_bm25 = by_words[-1].bm25 / 2 if len(by_words) == limit else 0
    fused = {}
    # A later hit replaces an earlier one, so a passage keeps its best hit by words if it has one.
    for hit in (*reversed(by_vector), *reversed(by_words)):
        bm25 = hit.bm25 or unlisted_bm25
        word_share = bm25 / best_bm25 if best_bm25 else 0
        if by_words and is_chinese(hit.passage.text) != is_chinese(query):
            word_share = max(word_share, hit.similarity)  # It could share no words anyway.
        score = _WORD_WEIGHT * word_share + (1 - _WORD_WEIGHT) * hit.similarity
        fused[hit.passage.id] = hit._replace(passage=replace(hit.passage, score=score))
    return fused


def _penalise_repeats(ranked: list[Passage], hits: Iterable[Hit]) -> list[Passage]:
    """Lower each passage for the better ones from its section, counting two at most, and sort."""
    section_of = {hit.passage.id: hit.section for hit in hits}
    better: Counter[str] = Counter()
    penalised = []
    for passage in ranked:
        section = section_of[passage.id]
        penalty = _REPEAT_PENALTY * min(better[section], 2)
        penalised.append(replace(passage, score=passage.score - penalty))
        better[section] += 1
    return best_first(penalised)
