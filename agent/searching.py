"""Turn a search into an observation: call the tool, number its passages, and fit the context."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from agent.moves import Search
from agent.result import Citation
from agent.run import Run
from agent.stack import Entry
from knowledge.filters import LIVE, Filter
from knowledge.scope import search_within
from knowledge.tool import Passage, Tool
from tcrag_core.errors import first_line
from tcrag_core.text.given import well_formed


class Retriever(Protocol):
    async def observe(self, run: Run, search: Search) -> Entry:
        """Push the observation. Returns it as it was found, before it was cut to fit."""


class _Identity(NamedTuple):
    """Two editions may have the same id and text, and must not share a citation number."""

    id: str
    text: str
    metadata: frozenset[tuple[str, str]]


class ToolRetriever:
    """For one question, through which a passage keeps its citation number."""

    def __init__(self, tools: Sequence[Tool], only: Filter = LIVE) -> None:
        self._only = only
        self._tools = {tool.name: tool for tool in tools}
        self._numbers: dict[_Identity, int] = {}

    async def observe(self, run: Run, search: Search) -> Entry:
        run.spent.retrievals += 1
        seconds = run.settings.tool_seconds
        try:
            async with asyncio.timeout(seconds):
                passages = await self._passages(run, search)
            found = replace(search.entry(), passages=passages)
        except TimeoutError:
            found = replace(search.entry(), note=f"no reply in {seconds:g} s")
        except Exception as error:  # Any tool, a user's own too, may fail in any way.
            found = replace(search.entry(), note=first_line(error))
        run.push(run.prompt.fit(found, run.room), by=search.by)
        return found

    async def _passages(self, run: Run, search: Search) -> tuple[Citation, ...]:
        count = run.settings.passages
        tool = self._tools[search.tool]
        offered = await search_within(tool, search.text, count + len(search.leave_out), self._only)
        wanted = []
        for passage in offered:
            if self._numbers.get(_identity(passage)) not in search.leave_out:
                wanted.append(passage)
        return tuple(self._numbered(run, passage) for passage in wanted[:count])

    def _numbered(self, run: Run, passage: Passage) -> Citation:
        identity = _identity(passage)
        if identity not in self._numbers:
            self._numbers[identity] = run.new_citation_number()
        return Citation(
            number=self._numbers[identity],
            id=passage.id,
            text=well_formed(passage.text).strip(),
            source=passage.source,
            metadata=_metadata(passage),
            notice=well_formed(getattr(passage, "notice", "")),
        )


def _identity(passage: Passage) -> _Identity:
    return _Identity(passage.id, passage.text, frozenset(_metadata(passage).items()))


def _metadata(passage: Passage) -> dict[str, str]:
    """A user's own tool may give a year as a number, or an object of its own with no metadata."""
    metadata = {}
    for key, value in getattr(passage, "metadata", {}).items():
        if value is not None:
            metadata[well_formed(str(key))] = well_formed(str(value))
    return metadata
