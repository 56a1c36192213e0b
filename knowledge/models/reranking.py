"""Judge how well passages answer a query."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from configs.schema import KnowledgeSettings
from knowledge.filters import DATE
from knowledge.labels import edition_label, is_superseded
from knowledge.models.cross_encoders import CrossEncoder, LocalCrossEncoder, ServedCrossEncoder
from knowledge.models.embedding import Embedder, can_run_locally
from knowledge.models.scale import (
    KNOWN,
    MS_MARCO,
    Scale,
    as_logit,
    measured_scale,
    unrelated_cosine,
)
from knowledge.tool import Passage
from knowledge.words import terms
from tcrag_core.text.language import is_chinese

CANDIDATES = 20  # the passages that a model judges in one search
_MODEL_WEIGHT = 0.05  # of a logit, against a first-stage score between 0 and 1


class Reranker:
    """A cross-encoder judges the texts in its languages, and embedding similarity the rest."""

    def __init__(
        self,
        cross_encoder: CrossEncoder | None = None,
        embedder: Embedder | None = None,
        english_only: bool = False,
        scale: Scale | None = None,
        for_chinese: "Reranker | None" = None,
    ) -> None:
        """Without `scale`, that of the cross-encoder is measured on first use.

        `for_chinese` judges what an English cross-encoder cannot read, in the embedder's place.
        """
        self._for_chinese = for_chinese
        self._scale = scale or KNOWN.get(getattr(cross_encoder, "name", ""))
        self._cross_encoder = cross_encoder
        self._embedder = embedder
        self._english_only = english_only

    def can_judge(self, query: str) -> bool:
        return self._cross_encoder_reads(query) or bool(self._for_chinese or self._embedder)

    def scale(self, query: str) -> Scale:
        """The scale of the logits that `relevance` gives for this query."""
        if not self._cross_encoder or not self._cross_encoder_reads(query):
            return MS_MARCO
        if self._scale is None:
            self._scale = measured_scale(self._cross_encoder.logits)
        return self._scale

    def relevance(
        self, query: str, texts: Sequence[str], similarities: Sequence[float] | None = None
    ) -> list[float]:
        """A logit for each text, or 0 where no model can judge.

        A caller that already has each text's similarity to the query passes `similarities`.
        """
        logits: dict[int, float] = {}  # by the index of the text

        # 1. The cross-encoder judges the texts that it can read.
        if self._cross_encoder and self._cross_encoder_reads(query):
            readable = [i for i, text in enumerate(texts) if self._cross_encoder_reads(text)]
            if readable:
                judged = self._cross_encoder.logits(query, [texts[i] for i in readable])
                logits.update(zip(readable, judged, strict=True))

        # 2. The multilingual model judges the rest.
        rest = [i for i in range(len(texts)) if i not in logits]
        if rest and self._for_chinese:
            its_scale = self._for_chinese.scale(query)
            judged = self._for_chinese.relevance(query, [texts[i] for i in rest])
            for i, logit in zip(rest, judged, strict=True):
                logits[i] = its_scale.converted(logit, self.scale(query))
            # It takes one English drug for another, so its word on an English query is not enough.
            rest = [] if is_chinese(query) else rest

        # 3. The embedder judges what is left. Where a text has two logits, the lower one holds.
        if rest and self._embedder:
            if similarities is None:
                vectors = self._embedder.embed([texts[i] for i in rest])
                query_vector = self._embedder.embed([query], query=True)[0]
                cosines = (vectors @ query_vector).tolist()
            else:
                cosines = [similarities[i] for i in rest]
            for i, cosine in zip(rest, cosines, strict=True):
                logit = as_logit(cosine, self._unrelated_cosine)
                logits[i] = min(logit, logits.get(i, math.inf))
        return [logits.get(i, 0.0) for i in range(len(texts))]

    def rerank(
        self, query: str, passages: Sequence[Passage], similarities: Sequence[float] | None = None
    ) -> list[Passage]:
        """Add the model's judgement to each passage's own score, and sort."""
        logits = self.relevance(query, [passage.text for passage in passages], similarities)
        return _add_to_scores(passages, [_MODEL_WEIGHT * logit for logit in logits])

    def select(
        self, query: str, passages: Sequence[Passage], k: int, focus: str | None = None
    ) -> list[Passage]:
        """The best `k` of candidates that no search engine has scored against the query.

        `focus` is the part of the query that tells them apart, if not all of it does.
        """
        # Of copies, the first is kept, and it takes the place of the last.
        by_identity = {identity(passage): passage for passage in reversed(passages)}
        distinct = list(reversed(by_identity.values()))
        gains = _term_gains(query if focus is None else focus, distinct)
        likeliest = _add_to_scores(distinct, gains)[: max(k, CANDIDATES)]
        return self.rerank(query, likeliest)[:k]

    @cached_property
    def _unrelated_cosine(self) -> float:
        assert self._embedder
        return unrelated_cosine(self._embedder)

    def _cross_encoder_reads(self, text: str) -> bool:
        if not self._cross_encoder:
            return False
        return not (self._english_only and is_chinese(text))


def reranker_of(tools: Iterable[object]) -> Reranker | None:
    """The reranker of the first tool that has one."""
    for tool in tools:
        reranker = getattr(tool, "reranker", None)
        if isinstance(reranker, Reranker):
            return reranker
    return None


def best_first(passages: Sequence[Passage]) -> list[Passage]:
    return sorted(passages, key=standing, reverse=True)


def standing(passage: Passage) -> tuple[float, bool, str]:
    """Higher is better. Of equal scores, the live passage leads, and then the newer one."""
    return passage.score, not is_superseded(passage.metadata), passage.metadata.get(DATE, "")


def identity(passage: Passage) -> tuple[str, str]:
    """Copies of a text are one passage, but two editions that share it are two."""
    return passage.id, edition_label(passage.metadata)


def _add_to_scores(passages: Sequence[Passage], gains: Sequence[float]) -> list[Passage]:
    """The passages with their new scores, best first."""
    rescored = [
        replace(passage, score=passage.score + gain)
        for passage, gain in zip(passages, gains, strict=True)
    ]
    return best_first(rescored)


def _term_gains(query: str, passages: Sequence[Passage]) -> list[float]:
    """Up to 0.5 for each passage, for the query's terms in it. Rarer terms count for more."""
    wanted = terms(query)
    matches = []
    for passage in passages:
        # The first line is mostly a title or a question, so a term there counts a second time.
        first_line = passage.text.partition("\n")[0]
        in_first_line = {f"^{term}" for term in wanted & terms(first_line)}
        matches.append((wanted & terms(passage.text)) | in_first_line)

    passages_with: Counter[str] = Counter()
    for matched in matches:
        passages_with.update(matched)
    weights = {term: math.log(1 + len(passages) / count) for term, count in passages_with.items()}
    total = 2 * math.fsum(weights.values()) or 1

    gains = []
    for matched in matches:
        gains.append(math.fsum(weights[term] for term in matched) / total)
    return gains


# The last two models are kept, so that reopening a knowledge base does not load them again.
_local_cross_encoder = lru_cache(2)(LocalCrossEncoder)


def forget_cross_encoder() -> None:
    _local_cross_encoder.cache_clear()


def open_reranker(settings: KnowledgeSettings, embedder: Embedder | None) -> Reranker:
    """The model for Chinese runs in process, and loads when the first Chinese text comes."""
    cross_encoder = open_cross_encoder(settings)
    english_only = settings.reranker_english_only
    for_chinese = None
    if cross_encoder and english_only and settings.chinese_reranker and can_run_locally():
        for_chinese = Reranker(_local_cross_encoder(settings.chinese_reranker))
    return Reranker(cross_encoder, embedder, english_only, for_chinese=for_chinese)


def open_cross_encoder(settings: KnowledgeSettings) -> CrossEncoder | None:
    """None if the settings name none, or if there is neither torch nor a URL to run it with."""
    if not settings.reranker:
        return None
    if settings.reranker_url:
        return ServedCrossEncoder(settings.reranker, settings.reranker_url)
    if can_run_locally():
        return _local_cross_encoder(settings.reranker)
    return None
