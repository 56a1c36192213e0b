"""The model and the tools behind the service. Either may go away, and come back changed."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agent import Agent
from agent.tools import FunctionTool
from configs.schema import AgentSettings
from inference.engine import Engine, Served, Unreachable
from knowledge.filters import LIVE, Filter
from knowledge.scope import search_within
from knowledge.store.following import Stamp, stamp_of_published
from knowledge.tool import Passage, Tool
from service.errors import ToolFailed
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.manifest import MANIFEST, file_digest
from tcrag_core.system.threads import in_thread

_RETRY_SECONDS = 10  # before a knowledge base that would not open is tried again
_FINGERPRINT_CHARACTERS = 16


class _Opened(NamedTuple):
    """One version of the knowledge base."""

    stamp: Stamp | None
    fingerprint: str | None
    searches: Sequence[Tool]


class Backend:
    def __init__(
        self,
        open_engine: Callable[[], Engine],
        open_tools: Callable[[], Sequence[Tool]],
        settings: AgentSettings,
        kb: Path | None = None,
        functions: Sequence[FunctionTool] = (),
    ) -> None:
        """A wrong setting fails here. A model server that is not up yet does not.

        `open_tools` is called again whenever `kb` has changed. The `functions` stay as they are.
        """
        self.settings = settings
        self.functions = tuple(functions)
        self._open_engine = open_engine
        self._open_tools = open_tools
        self._kb = kb
        self._connecting: asyncio.Task[Engine] | None = None
        self._reopening = asyncio.Lock()
        self._opened = self._open()
        self._failed_stamp = self._opened.stamp  # of the last version that would not open, if any
        self._failed_at = 0.0
        self._agent: Agent | None = None
        try:
            self._agent = Agent(open_engine(), self.tools, settings)
        except Unreachable as error:
            warn(f"{error} Until one does, questions get an error.")

    @property
    def tools(self) -> tuple[Tool | FunctionTool, ...]:
        """The searches and the functions, with no look for a newer knowledge base."""
        return (*self._opened.searches, *self.functions)

    @property
    def kb_fingerprint(self) -> str | None:
        """The start of the SHA-256 of the manifest. It is that of the version that is searched."""
        stamp = self._kb_stamp()
        if stamp in (self._opened.stamp, self._failed_stamp):
            return self._opened.fingerprint
        return self._published_fingerprint() or self._opened.fingerprint

    @property
    def model_fingerprint(self) -> str | None:
        """None until the model server has been reached."""
        return self._agent.engine.fingerprint if self._agent else None

    async def agent(self) -> Agent:
        """An agent with the tools of the latest knowledge base."""
        await self.searches()
        tools = self.tools
        if self._agent is None or self._agent.tools != tools:
            engine = self._agent.engine if self._agent else await self._connect()
            self._agent = Agent(engine, tools, self.settings)
        return self._agent

    async def searches(self) -> Sequence[Tool]:
        """A tool follows its own collection. Only reopening finds a new one, or a new embedder."""
        if self._kb_stamp() != self._opened.stamp:
            async with self._reopening:
                stamp = self._kb_stamp()  # Another request may have reopened it meanwhile.
                if stamp != self._opened.stamp and not self._failed_lately(stamp):
                    await self._reopen(stamp)
        return self._opened.searches

    async def search(self, tool: Tool, query: str, k: int, only: Filter) -> Sequence[Passage]:
        try:
            async with asyncio.timeout(self.settings.tool_seconds):
                passages = await search_within(tool, query, k, only)
                return passages[:k]
        except Exception as error:  # any tool, a user's own too, may fail in any way
            raise ToolFailed(f"The tool {tool.name} failed: {first_line(error)}") from error

    async def require_ready(self) -> None:
        """An engine in this process is ready once it is open."""
        agent = await self.agent()
        if isinstance(agent.engine, Served):
            await in_thread(agent.engine.require_healthy)

    async def warm_up(self) -> None:
        """Load the models, and hold the judge's exam, which the first question would wait for."""
        for tool in self._opened.searches:
            if tool.name == "documents":
                with suppress(TcragError):
                    await self.search(tool, "dose", 1, LIVE)
        if self._agent and self._agent.tools and self._agent.monitor.name == "verified":
            for text in ("Fever is common.", "发热很常见。"):
                check = await self._agent.verifier.verify_async("", text, [text])
                for notice in check.notices:
                    warn(notice)

    async def aclose(self) -> None:
        if self._agent:
            await self._agent.engine.aclose()

    def _failed_lately(self, stamp: Stamp | None) -> bool:
        return stamp == self._failed_stamp and time.monotonic() <= self._failed_at + _RETRY_SECONDS

    def _open(self) -> _Opened:
        stamp = self._kb_stamp()
        fingerprint = self._published_fingerprint()
        return _Opened(stamp, fingerprint, self._open_tools())

    async def _reopen(self, stamp: Stamp | None) -> None:
        try:
            self._opened = await in_thread(self._open)
            say(f"reopened {self._kb}")
        except Exception as error:  # A half-deleted folder can raise any library's error.
            self._failed_stamp = stamp
            self._failed_at = time.monotonic()
            warn(f"{self._kb} changed, and stays as it was here: {first_line(error)}")

    async def _connect(self) -> Engine:
        """All who wait share one attempt."""
        if self._connecting is None or self._connecting.done():
            self._connecting = asyncio.create_task(in_thread(self._open_engine))
        return await asyncio.shield(self._connecting)

    def _published_fingerprint(self) -> str | None:
        if self._kb is None:
            return None
        try:
            return file_digest(self._kb / MANIFEST)[:_FINGERPRINT_CHARACTERS]
        except OSError:
            return None

    def _kb_stamp(self) -> Stamp | None:
        return stamp_of_published(self._kb) if self._kb else None
