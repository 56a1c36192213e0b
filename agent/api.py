"""The agent as its users see it."""

import asyncio
import re
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from agent.loop import Run
from agent.result import Event, Result
from configs.schema import AgentSettings
from inference.engine import Engine
from knowledge.tool import Tool
from tcrag_core.errors import TcragError

MAX_QUESTION_CHARACTERS = 1_000_000


class Agent:
    """Answers questions with a model and tools. One agent can take many questions at once."""

    def __init__(
        self, engine: Engine, tools: Sequence[Tool] = (), settings: AgentSettings | None = None
    ) -> None:
        self.engine = engine
        self.tools = tuple(tools)
        self.settings = settings or AgentSettings()
        names = [tool.name for tool in self.tools]
        for name in names:
            if not re.fullmatch(r"\w[\w-]{0,39}", name) or names.count(name) > 1:
                raise TcragError(f"A tool's name must be one word that no other has, not {name!r}.")

    def ask(self, question: str, *, on_event: Callable[[Event], None] | None = None) -> Result:
        """Answer `question`. `on_event` sees each push and pop as it happens."""

        async def ask_once() -> Result:
            try:
                return await self.ask_async(question, on_event=on_event)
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
        self, question: str, *, on_event: Callable[[Event], None] | None = None
    ) -> Result:
        if len(question) > MAX_QUESTION_CHARACTERS:
            raise TcragError(f"The question is over {MAX_QUESTION_CHARACTERS:,} characters long.")
        if not (question := question.strip().encode(errors="replace").decode()):
            raise TcragError("The question is empty.")
        return await Run(self.engine, self.tools, self.settings, question, on_event).answer()
