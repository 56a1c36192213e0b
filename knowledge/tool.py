"""What the agent needs from anything that it can search."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from knowledge.filter_parsing import Filters, filter_of
from knowledge.filters import LIVE, Filter, require_known_keys
from tcrag_core.errors import TcragError
from tcrag_core.system.threads import in_thread
from tcrag_core.text.given import well_formed

MAX_QUERY_CHARACTERS = 20_000
OUTDATED = (
    "An older tcrag read files of this knowledge base, and may have changed a dose in them. "
    "Run `tcrag index --kb DIR` to read them again."
)
FILE_STATE = "file_state"  # the metadata of a file whose text is kept, though it may be obsolete
_NAMING_ANOTHER_FILE = ("supersedes", "superseded_by")
_STATE_NOTICES = {
    "missing": "was no longer on disk at the last indexing, and may have been replaced",
    "unreadable": "could not be read at the last indexing, so this is its earlier text",
}


@dataclass(frozen=True)
class Passage:
    """A piece of text that a search has found."""

    id: str
    """An identifier that is the same whenever this passage is found again."""

    text: str
    """The text that the model reads."""

    source: str
    """Where a reader can look it up, such as a file or a URL."""

    score: float = 0.0
    """How well it matches, where higher is better. Compare scores within one search only."""

    notice: str = ""
    """Warnings for the person who reads it, one on each line."""

    metadata: Mapping[str, str] = field(default_factory=dict, compare=False)
    """What is known of its file or record, such as `date` and `edition`."""

    def with_notice(self, notice: str) -> "Passage":
        """A copy with `notice` added to its warnings."""
        return replace(self, notice=f"{self.notice}\n{notice}".strip())


class Tool(Protocol):
    """The interface of a search. Any object with these three members can be given to `Agent`."""

    @property
    def name(self) -> str:
        """One word, by which the model calls the tool."""

    @property
    def description(self) -> str:
        """One line that tells the model what it can find here."""

    async def search(self, query: str, k: int) -> Sequence[Passage]:
        """Return at most `k` passages that match `query`, best first."""


class BlockingTool(ABC):
    """A tool whose search blocks, and so runs in a thread."""

    name: str
    is_outdated = False  # Older readers read some of what it searches.

    @abstractmethod
    def find(self, query: str, k: int, only: Filter = LIVE) -> list[Passage]:
        """The best `k` of the passages that `only` matches."""

    def metadata_keys(self) -> set[str]:
        """The keys that at least one of its passages has."""
        return set()

    async def search(self, query: str, k: int, filters: Filters | None = None) -> list[Passage]:
        """`filters` is such as `{"ward": ["icu", "ed"], "date": {"from": "2020"}}`."""
        only = filter_of(filters)
        if len(query) > MAX_QUERY_CHARACTERS:
            raise TcragError(f"The query is over {MAX_QUERY_CHARACTERS:,} characters long.")
        passages = await in_thread(lambda: self._find_matching(well_formed(query), k, only))
        passages = [_with_state_of_file(passage) for passage in passages]
        if only.hides_the_rest:
            passages = [_without_other_files(passage) for passage in passages]
        if self.is_outdated:
            return [passage.with_notice(OUTDATED) for passage in passages]
        return passages

    def _find_matching(self, query: str, k: int, only: Filter) -> list[Passage]:
        can_find = bool(query.strip()) and k > 0
        if only == LIVE:  # A subclass with no metadata need not take a filter.
            return self.find(query, k) if can_find else []
        keys = self.metadata_keys()
        require_known_keys(only, keys, tool=self.name)
        if not can_find or only.lacking(keys):
            return []
        return self.find(query, k, only) if keys else self.find(query, k)


def _with_state_of_file(passage: Passage) -> Passage:
    states = passage.metadata.get(FILE_STATE, "").splitlines()
    for state, notice in _STATE_NOTICES.items():
        if state in states:
            source = " ".join(passage.source.split())
            passage = passage.with_notice(f"The file behind “{source}” {notice}.")
    return passage


def _without_other_files(passage: Passage) -> Passage:
    own = {key: value for key, value in passage.metadata.items() if key not in _NAMING_ANOTHER_FILE}
    return replace(passage, metadata=own)


def any_outdated(tools: Iterable[Tool]) -> bool:
    return any(isinstance(tool, BlockingTool) and tool.is_outdated for tool in tools)
