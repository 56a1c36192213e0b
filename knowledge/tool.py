"""What the agent needs from anything that it can search."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from tcrag_core.errors import TcragError
from tcrag_core.system.threads import in_thread
from tcrag_core.text.given import well_formed

MAX_QUERY_CHARACTERS = 20_000


@dataclass(frozen=True)
class Passage:
    id: str  # the same whenever this passage is found again
    text: str
    source: str  # where a reader can check it
    score: float = 0.0  # higher is better; comparable within one search only


class Tool(Protocol):
    @property
    def name(self) -> str:
        """One word, by which the model calls the tool."""

    @property
    def description(self) -> str:
        """One line that tells the model what it can find here."""

    async def search(self, query: str, k: int) -> Sequence[Passage]:
        """At most `k` passages, best first."""


class BlockingTool(ABC):
    """A tool whose search blocks, and so runs in a thread."""

    @abstractmethod
    def find(self, query: str, k: int) -> list[Passage]: ...

    async def search(self, query: str, k: int) -> list[Passage]:
        if len(query) > MAX_QUERY_CHARACTERS:
            raise TcragError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters long.")
        query = well_formed(query)
        if not query.strip() or k <= 0:
            return []
        return await in_thread(lambda: self.find(query, k))
