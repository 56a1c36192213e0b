"""What the agent needs from anything that it can search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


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
