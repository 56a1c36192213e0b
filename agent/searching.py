"""Turn a search into an observation: call the tool, number its passages, and fit the context."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from agent.moves import Search
from agent.result import Citation
from agent.run import Run
from agent.stack import Entry
from knowledge.tool import Passage, Tool
from tcrag_core.errors import first_line
from tcrag_core.text.given import well_formed


class Retriever(Protocol):
    async def observe(self, run: Run, search: Search) -> Entry:
        """Push the observation. Returns it as it was found, before it was cut to fit."""


class ToolRetriever:
    """For one question, through which a passage keeps its citation number."""

    def __init__(self, tools: Sequence[Tool]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._numbers: dict[tuple[str, str], int] = {}  # The key is a passage's id and text.

    async def observe(self, run: Run, search: Search) -> Entry:
        run.spent.retrievals += 1
        seconds = run.settings.tool_seconds
        try:
            async with asyncio.timeout(seconds):
                passages = await self._passages(search, run.settings.passages)
            found = replace(search.entry(), passages=passages)
        except TimeoutError:
            found = replace(search.entry(), note=f"no reply in {seconds:g} s")
        except Exception as error:  # Any tool, a user's own too, may fail in any way.
            found = replace(search.entry(), note=first_line(error))
        run.push(run.prompt.fit(found, run.room), by=search.by)
        return found

    async def _passages(self, search: Search, count: int) -> tuple[Citation, ...]:
        tool = self._tools[search.tool]
        offered = await tool.search(search.text, count + len(search.leave_out))
        wanted = []
        for passage in offered:
            if self._numbers.get((passage.id, passage.text)) not in search.leave_out:
                wanted.append(passage)
        return tuple(self._numbered(passage) for passage in wanted[:count])

    def _numbered(self, passage: Passage) -> Citation:
        number = self._numbers.setdefault((passage.id, passage.text), len(self._numbers) + 1)
        text = " ".join(well_formed(passage.text).split())
        return Citation(number=number, id=passage.id, text=text, source=passage.source)
