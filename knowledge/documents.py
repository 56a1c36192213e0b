"""Document search: full text and vectors, fused."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from knowledge.chunk_table import ChunkTable
from knowledge.embedding import Embedder
from knowledge.tool import Passage

_CANDIDATES = 30


def fuse(rankings: Sequence[Sequence[Passage]]) -> list[Passage]:
    """Reciprocal rank fusion."""
    scores: dict[str, float] = defaultdict(float)
    passages = {}
    for ranking in rankings:
        for rank, passage in enumerate({p.id: p for p in ranking}.values()):
            scores[passage.id] += 1 / (60 + rank)
            passages[passage.id] = passage
    return sorted(
        (replace(p, score=scores[i]) for i, p in passages.items()), key=lambda p: -p.score
    )


class DocumentSearch:
    name = "documents"
    description = "find passages in the medical documents."

    def __init__(self, table: ChunkTable, embedder: Embedder | None) -> None:
        self._table, self._embedder = table, embedder

    async def search(self, query: str, k: int) -> list[Passage]:
        return await asyncio.to_thread(self._search, query, k)

    def _search(self, query: str, k: int) -> list[Passage]:
        limit = max(k, _CANDIDATES)
        rankings = [self._table.by_words(query, limit)]
        if self._embedder:
            rankings.append(
                self._table.by_vector(self._embedder.embed([query], query=True)[0], limit)
            )
        return fuse(rankings)[:k]
