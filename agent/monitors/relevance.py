"""How relevant a text is to the question, by the reranker. Monitors and aids both ask this."""

from collections.abc import Sequence
from functools import partial

from knowledge.models.reranking import Reranker
from knowledge.words import terms
from tcrag_core.errors import first_line
from tcrag_core.output.progress import warn
from tcrag_core.system.threads import in_thread

NO_EVIDENCE = -11.0  # A reranker gives unrelated text about this logit.
_LOGIT_RANGE = 20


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
        new = [text for text in dict.fromkeys(texts) if (query, text) not in self._known]
        if new:
            logits = await self._logits(query, new)
            for text, logit in zip(new, logits, strict=True):
                self._known[query, text] = logit
        return [self._known[query, text] for text in texts]

    async def _logits(self, query: str, texts: list[str]) -> list[float]:
        if self._reranker:
            try:
                return await in_thread(partial(self._reranker.relevance, query, texts))
            except Exception as error:  # The evidence is still good without the reranker.
                warn(f"the reranker failed, so shared terms stand in for it: {first_line(error)}")
                self._reranker = None
        return [_logit_by_shared_terms(query, text) for text in texts]


def _logit_by_shared_terms(query: str, text: str) -> float:
    """The share of the query's terms that the text has, stretched over a reranker's range."""
    wanted = terms(query)
    return NO_EVIDENCE + _LOGIT_RANGE * len(wanted & terms(text)) / max(len(wanted), 1)
