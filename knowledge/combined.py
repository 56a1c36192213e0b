"""A tool that asks several sources at once, and reranks what they return."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from knowledge.models.reranking import Reranker
from knowledge.tool import BlockingTool, Passage
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn


class CandidateSource(Protocol):
    def candidates(self, query: str, k: int) -> list[Passage]: ...


class CombinedSearch(BlockingTool):
    def __init__(
        self, name: str, description: str, sources: Sequence[CandidateSource], reranker: Reranker
    ) -> None:
        self.name = name
        self.description = description
        self.reranker = reranker
        self._sources = sources

    def find(self, query: str, k: int) -> list[Passage]:
        """A source that fails is reported, and fails the search only if nothing else is found."""
        with ThreadPoolExecutor(len(self._sources)) as threads:
            asked = [threads.submit(source.candidates, query, k) for source in self._sources]
        passages = []
        failures = []
        for future in asked:
            try:
                passages += future.result()
            except TcragError as error:
                failures.append(str(error))
        if failures and not passages:
            raise TcragError(" ".join(failures))
        for failure in failures:
            warn(failure)
        return self.reranker.select(query, passages, k)
