"""The model and the tools behind the service. Either may go away, and come back changed."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from agent import Agent, Result
from configs.schema import AgentSettings
from inference.engine import Engine, Unreachable
from inference.vllm.client import VllmEngine
from knowledge.tool import Passage, Tool
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.manifest import MANIFEST
from tcrag_core.system.threads import in_thread
from tcrag_core.text.language import is_chinese

Stamp = tuple[int, int] | None
_PAUSE = 10  # seconds before a knowledge base that would not open is tried again
# In English and in Chinese. A client that shows only the text must still show the doubt.
CAVEATS = {
    "uncertain": (
        "(This answer is uncertain: it did not pass the agent's check.)",
        "（此回答不确定：未通过核查。）",
    ),
    "no_answer": ("No answer was found.", "未能得出答案。"),
}


class NoSuchTool(TcragError):
    pass


class ToolFailed(TcragError):
    pass


class Backend:
    def __init__(
        self,
        open_engine: Callable[[], Engine],
        open_tools: Callable[[], Sequence[Tool]],
        settings: AgentSettings,
        kb: Path | None = None,
    ) -> None:
        """A wrong setting fails here. A model server that is not up yet does not."""
        self.settings = settings
        self._open_engine, self._open_tools, self._kb = open_engine, open_tools, kb
        self._connecting: asyncio.Task[Engine] | None = None
        self._reopening = asyncio.Lock()
        self._stamp, self._tools = self._kb_stamp(), open_tools()
        self._failure: tuple[Stamp, float] = self._stamp, 0  # to open which, and when
        self._agent: Agent | None = None
        try:
            self._agent = Agent(open_engine(), self._tools, settings)
        except Unreachable as error:
            warn(f"{error} Until one does, questions get an error.")

    async def agent(self) -> Agent:
        """With the knowledge base as it is now. A question in progress keeps the one it has."""
        tools = tuple(await self.tools())
        if self._agent is None or self._agent.tools != tools:
            engine = self._agent.engine if self._agent else await self._connect()
            self._agent = Agent(engine, tools, self.settings)
        return self._agent

    async def tools(self) -> Sequence[Tool]:
        if self._kb_stamp() != self._stamp:
            async with self._reopening:
                stamp = self._kb_stamp()
                failed, at = self._failure
                if stamp != self._stamp and (stamp != failed or time.monotonic() > at + _PAUSE):
                    await self._reopen(stamp)
        return self._tools

    async def search(self, query: str, name: str | None, k: int) -> Sequence[Passage]:
        tools = await self.tools()
        if (tool := next((tool for tool in tools if name in (None, tool.name)), None)) is None:
            offered = ", ".join(tool.name for tool in tools) or "none (start with --kb)"
            raise NoSuchTool(f"There is no such tool. On offer: {offered}.")
        try:
            async with asyncio.timeout(self.settings.tool_seconds):
                return (await tool.search(query, k))[:k]
        except Exception as error:  # any tool, a user's own too, may fail in any way
            raise ToolFailed(f"The tool {tool.name} failed: {first_line(error)}") from error

    async def require_ready(self) -> None:
        if isinstance(engine := (await self.agent()).engine, VllmEngine):
            await in_thread(engine.require_healthy)

    async def warm_up(self) -> None:
        """Load the embedder and the reranker, which the first question would wait for."""
        with suppress(TcragError):
            await self.search("dose", "documents", 1)

    async def aclose(self) -> None:
        if self._agent:
            await self._agent.engine.aclose()

    async def _reopen(self, stamp: Stamp) -> None:
        try:
            self._tools, self._stamp = await in_thread(self._open_tools), stamp
            say(f"reopened {self._kb}")
        except Exception as error:  # half deleted, it can fail in any library's way
            self._failure = stamp, time.monotonic()
            warn(f"{self._kb} changed, and stays as it was here: {first_line(error)}")

    async def _connect(self) -> Engine:
        """All who wait share one attempt."""
        if self._connecting is None or self._connecting.done():
            self._connecting = asyncio.create_task(in_thread(self._open_engine))
        return await asyncio.shield(self._connecting)

    def _kb_stamp(self) -> Stamp:
        """A writer publishes by replacing the manifest."""
        try:
            status = (self._kb / MANIFEST).stat() if self._kb else None
        except OSError:
            return None
        return status and (status.st_ino, status.st_mtime_ns)


def answer_text(result: Result) -> str:
    caveat = CAVEATS.get(result.status, ("", ""))[is_chinese(result.question)]
    return "\n\n".join(filter(None, [result.answer, caveat]))
