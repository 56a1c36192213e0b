"""Judge how well passages answer a query."""

import math
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Protocol

from configs.schema import KnowledgeSettings
from knowledge.models.embedding import (
    Embedder,
    can_run_locally,
    safe_loading,
    sentence_transformers,
)
from knowledge.models.served import ServedModel
from knowledge.tool import Passage
from knowledge.words import terms
from tcrag_core import models
from tcrag_core.text.language import is_chinese

if TYPE_CHECKING:
    from sentence_transformers import CrossEncoder as Model

CANDIDATES = 20  # the passages that a model judges in one search
_MODEL_WEIGHT = 0.05  # of a logit, against a first-stage score between 0 and 1
_MAX_TOKENS = 512


class CrossEncoder(Protocol):
    def logits(self, query: str, texts: Sequence[str]) -> list[float]: ...


class LocalCrossEncoder:
    def __init__(self, name: str) -> None:
        self._name = name
        self._lock = threading.Lock()

    @cached_property
    def _model(self) -> "Model":
        folder = models.model_folder(self._name)
        with models.loading(folder):
            load = sentence_transformers().CrossEncoder
            return load(str(folder), max_length=_MAX_TOKENS, **safe_loading())

    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        with self._lock:
            pairs = [(query, text) for text in texts]
            found = self._model.predict(
                pairs, batch_size=8, activation_fn=lambda logits: logits, show_progress_bar=False
            )
        return list(found.tolist())


class ServedCrossEncoder:
    def __init__(self, name: str, url: str) -> None:
        self._server = ServedModel(name, url, "knowledge.reranker")

    def logits(self, query: str, texts: Sequence[str]) -> list[float]:
        body = {"query": query, "documents": list(texts), "use_activation": False}
        with self._server.reading():
            results = sorted(
                self._server.post("/rerank", body)["results"], key=lambda r: r["index"]
            )
            return [item["relevance_score"] for item in results]


class Reranker:
    """A cross-encoder judges the text that it knows, and embedding similarity the rest."""

    def __init__(
        self,
        cross_encoder: CrossEncoder | None = None,
        embedder: Embedder | None = None,
        english_only: bool = False,
    ) -> None:
        self._cross_encoder, self._embedder = cross_encoder, embedder
        self._english_only = english_only

    def can_judge(self, query: str) -> bool:
        knows_it = self._cross_encoder and not (self._english_only and is_chinese(query))
        return bool(knows_it or self._embedder)

    def relevance(
        self, query: str, texts: Sequence[str], similarities: Sequence[float] | None = None
    ) -> list[float]:
        """A logit for each text; 0 where no model can judge. `similarities` spares embedding."""
        foreign = self._english_only and is_chinese(query)
        known = [
            i
            for i, text in enumerate(texts)
            if self._cross_encoder and not (foreign or (self._english_only and is_chinese(text)))
        ]
        logits: dict[int, float] = {}
        if known and self._cross_encoder:
            found = self._cross_encoder.logits(query, [texts[i] for i in known])
            logits.update(zip(known, found, strict=True))
        if (rest := [i for i in range(len(texts)) if i not in logits]) and self._embedder:
            if similarities is None:
                vectors = self._embedder.embed([texts[i] for i in rest])
                cosines = (vectors @ self._embedder.embed([query], query=True)[0]).tolist()
            else:
                cosines = [similarities[i] for i in rest]
            # Put on the cross-encoder's scale: unrelated texts, at 0.1, come to about -10.
            logits.update((i, 20 * (c - 0.6)) for i, c in zip(rest, cosines, strict=True))
        return [logits.get(i, 0.0) for i in range(len(texts))]

    def rerank(
        self, query: str, passages: Sequence[Passage], similarities: Sequence[float] | None = None
    ) -> list[Passage]:
        """Add the model's judgement to each passage's own score, and sort."""
        logits = self.relevance(query, [passage.text for passage in passages], similarities)
        scores = (p.score + _MODEL_WEIGHT * x for p, x in zip(passages, logits, strict=True))
        return best_first([replace(p, score=s) for p, s in zip(passages, scores, strict=True)])

    def select(
        self, query: str, passages: Sequence[Passage], k: int, focus: str | None = None
    ) -> list[Passage]:
        """The best `k` of candidates that no search engine has scored against the query.

        `focus` is the part of the query that tells them apart, if not all of it does.
        """
        distinct = list({passage.id: passage for passage in reversed(passages)}.values())[::-1]
        likeliest = _by_shared_terms(query if focus is None else focus, distinct)
        return self.rerank(query, likeliest[: max(k, CANDIDATES)])[:k]


def reranker_of(tools: Iterable[object]) -> Reranker | None:
    """That of the first tool with one."""
    offered = (getattr(tool, "reranker", None) for tool in tools)
    return next((each for each in offered if isinstance(each, Reranker)), None)


def best_first(passages: Sequence[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: -passage.score)


def _by_shared_terms(query: str, passages: Sequence[Passage]) -> list[Passage]:
    """Add up to 0.5 for the query's terms in a passage, the more the fewer others have them."""
    wanted = terms(query)
    shared = [  # a term of the first line, which is mostly a title or a question, counts again
        (wanted & terms(p.text)) | {f"^{t}" for t in wanted & terms(p.text.partition("\n")[0])}
        for p in passages
    ]
    counts = Counter(term for found in shared for term in found)
    weights = {term: math.log(1 + len(passages) / count) for term, count in counts.items()}
    total = 2 * math.fsum(weights.values()) or 1
    gains = (math.fsum(weights[term] for term in found) / total for found in shared)
    return best_first([replace(p, score=p.score + g) for p, g in zip(passages, gains, strict=True)])


_shared = lru_cache(1)(LocalCrossEncoder)  # reopening a knowledge base does not load it again


def forget_cross_encoder() -> None:
    _shared.cache_clear()


def open_cross_encoder(settings: KnowledgeSettings) -> CrossEncoder | None:
    if settings.reranker and settings.reranker_url:
        return ServedCrossEncoder(settings.reranker, settings.reranker_url)
    return _shared(settings.reranker) if settings.reranker and can_run_locally() else None
