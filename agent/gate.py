"""The evidence gate: the reranker checks an observation, which a small model cannot do itself."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from agent.result import Citation
from knowledge.documents.chunking import windows, word_spans
from knowledge.models.reranking import Reranker
from knowledge.words import terms
from tcrag_core.errors import first_line
from tcrag_core.output.progress import warn
from tcrag_core.system.threads import in_thread

NO_EVIDENCE = -11.0  # about the logit that a reranker gives to unrelated text
THRESHOLD = -7.0  # set on the development questions
_MARGIN = 6.0  # below the best passage: a small model takes its facts from any that it sees
_WINDOW_WORDS, _WINDOWS_JUDGED, _WINDOWS_KEPT = 160, 8, 2
_MAX_CHARACTERS = 200_000  # of one passage; the rest is not looked at


class Judge:
    """Relevance to one question, as logits. No text is judged twice."""

    def __init__(self, reranker: Reranker | None, question: str) -> None:
        self.question = question
        self._reranker = reranker if reranker and reranker.can_judge(question) else None
        self._known: dict[tuple[str, str], float] = {}

    @property
    def has_model(self) -> bool:
        return self._reranker is not None

    async def relevance(self, texts: Sequence[str], query: str = "") -> list[float]:
        query = query or self.question
        if new := [text for text in dict.fromkeys(texts) if (query, text) not in self._known]:
            logits = await self._logits(query, new)
            self._known.update(zip(((query, text) for text in new), logits, strict=True))
        return [self._known[query, text] for text in texts]

    async def _logits(self, query: str, texts: list[str]) -> list[float]:
        if self._reranker:
            try:
                return await in_thread(partial(self._reranker.relevance, query, texts))
            except Exception as error:  # the evidence is still good without it
                warn(f"the reranker failed, so shared terms stand in for it: {first_line(error)}")
                self._reranker = None
        wanted = terms(query)  # their share, stretched over a reranker's range
        return [NO_EVIDENCE + 20 * len(wanted & terms(t)) / max(len(wanted), 1) for t in texts]


async def screen(
    judge: Judge, search: str, passages: Sequence[Citation], held: Sequence[Citation] = ()
) -> tuple[Citation, ...]:
    """The passages that bear on the question or on the search, long ones cut to their best parts.

    The search counts too, because a second hop need not resemble the question. The passages
    `held` on the stack raise the bar as these do.
    """
    wanted = terms(f"{judge.question} {search}")
    parts = [_parts(passage.text, wanted) for passage in passages]
    texts = [text for pieces in parts for text in pieces]
    merit = dict.fromkeys(texts, -math.inf)  # by how much a text clears its bar
    for query in (judge.question, search):
        if min(merit.values(), default=0) < 0:
            logits = await judge.relevance([*texts, *(p.text for p in held)], query)
            bar = max(THRESHOLD, max(logits) - _MARGIN)
            merit = {t: max(merit[t], x - bar) for t, x in zip(texts, logits, strict=False)}
    kept = []
    for passage, pieces in zip(passages, parts, strict=True):
        best = sorted(pieces, key=lambda text: -merit[text])[:_WINDOWS_KEPT]
        if relevant := [text for text in pieces if text in best and merit[text] >= 0]:
            kept.append(replace(passage, text=" … ".join(dict.fromkeys(relevant))))
    return tuple(kept)


def _parts(text: str, wanted: set[str]) -> list[str]:
    """A short passage whole; of a long one, the windows that share most terms, in their order."""
    spans = word_spans(text[:_MAX_CHARACTERS])
    if len(spans) <= _WINDOW_WORDS * _WINDOWS_KEPT:
        return [text[:_MAX_CHARACTERS]]
    pieces = list(windows(text[:_MAX_CHARACTERS], spans, _WINDOW_WORDS, 20))
    order = sorted(range(len(pieces)), key=lambda i: -len(wanted & terms(pieces[i])))
    return [pieces[i] for i in sorted(order[:_WINDOWS_JUDGED])]
