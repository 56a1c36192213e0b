"""The agent as its users see it."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from agent.loop import Run
from agent.monitors import MONITORS
from agent.prompt import Exchange
from agent.result import Event, Result
from configs.schema import AgentSettings
from inference.engine import Engine
from knowledge.reranking import Reranker
from knowledge.tool import Tool
from tcrag_core.errors import TcragError

MAX_QUESTION_CHARACTERS = 1_000_000
Listener = Callable[[Event], None]


class Agent:
    """Answers questions with a model and tools. One agent can take many questions at once."""

    def __init__(
        self,
        engine: Engine,
        tools: Sequence[Tool] = (),
        settings: AgentSettings | None = None,
        *,
        reranker: Reranker | None = None,
    ) -> None:
        """The gate and the monitor use `reranker`: by default that of the first tool with one."""
        self.engine = engine
        self.tools = tuple(tools)
        self.settings = settings or AgentSettings()
        self.monitor = MONITORS[self.settings.monitor_name]
        offered = (getattr(tool, "reranker", None) for tool in self.tools)
        self.reranker = reranker or next((r for r in offered if isinstance(r, Reranker)), None)
        if self.settings.gate and not (self.reranker and self.reranker.can_judge("")):
            raise TcragError("agent.gate needs a reranker or an embedder, and no tool has one.")
        names = [tool.name for tool in self.tools]
        for name in names:
            if not re.fullmatch(r"\w[\w-]{0,39}", name) or names.count(name) > 1:
                raise TcragError(f"A tool's name must be one word that no other has, not {name!r}.")

    def ask(
        self, question: str, *, history: Sequence[Exchange] = (), on_event: Listener | None = None
    ) -> Result:
        """Answer `question`, after the (question, answer) pairs in `history`.

        `on_event` sees each push and pop as it happens.
        """

        async def ask_once() -> Result:
            try:
                return await self.ask_async(question, history=history, on_event=on_event)
            finally:
                await self.engine.aclose()

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:  # a notebook already runs an event loop in this thread
            with ThreadPoolExecutor(1) as thread:
                return thread.submit(asyncio.run, ask_once()).result()
        return asyncio.run(ask_once())

    async def ask_async(
        self, question: str, *, history: Sequence[Exchange] = (), on_event: Listener | None = None
    ) -> Result:
        if len(question) > MAX_QUESTION_CHARACTERS:
            raise TcragError(f"The question is over {MAX_QUESTION_CHARACTERS:,} characters long.")
        if not (question := question.strip().encode(errors="replace").decode()):
            raise TcragError("The question is empty.")
        parts = (self.engine, self.tools, self.settings, self.monitor, self.reranker)
        return await Run(*parts, question, tuple(history), on_event).answer()

    async def stream(
        self, question: str, *, history: Sequence[Exchange] = ()
    ) -> AsyncIterator[Event | Result]:
        """Each push and pop, and then the result. Closing the stream cancels the work."""
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        asking = self.ask_async(question, history=history, on_event=events.put_nowait)
        task = asyncio.create_task(asking)
        task.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            yield task.result()
        finally:
            task.cancel()
