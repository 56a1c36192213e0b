"""The agent as its users see it."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import get_args

from agent.loop import Run
from agent.monitors import MONITORS
from agent.monitors.threshold import holds, open_threshold
from agent.prompt.prompt import Exchange, described
from agent.result import Event, Form, Result
from configs.schema import AgentSettings
from inference.engine import Engine, conversation
from knowledge.models.reranking import Reranker, reranker_of
from knowledge.tool import Tool
from tcrag_core.errors import TcragError
from tcrag_core.text.given import well_formed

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
        self.threshold = threshold = open_threshold(self.settings)
        self.monitor = MONITORS[threshold.monitor if threshold else self.settings.monitor_name]
        self.sigma = threshold.sigma if threshold else self.settings.sigma or self.monitor.sigma
        self.reranker = reranker or reranker_of(self.tools)
        if self.settings.gate and not (self.reranker and self.reranker.can_judge("")):
            raise TcragError("agent.gate needs a reranker or an embedder, and no tool has one.")
        names = [tool.name for tool in self.tools]
        for name in names:
            if not re.fullmatch(r"\w[\w-]{0,39}", name) or names.count(name) > 1:
                raise TcragError(f"A tool's name must be one word that no other has, not {name!r}.")

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Exchange] = (),
        on_event: Listener | None = None,
        form: Form = "sentence",
    ) -> Result:
        """Answer `question`, after the (question, answer) pairs in `history`.

        `on_event` sees each push and pop as it happens. `form` says what the answer should be.
        """

        async def ask_once() -> Result:
            try:
                return await self.ask_async(question, history=history, on_event=on_event, form=form)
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
        self,
        question: str,
        *,
        history: Sequence[Exchange] = (),
        on_event: Listener | None = None,
        form: Form = "sentence",
    ) -> Result:
        if len(question) > MAX_QUESTION_CHARACTERS:
            raise TcragError(f"The question is over {MAX_QUESTION_CHARACTERS:,} characters long.")
        if not (question := well_formed(question.strip())):
            raise TcragError("The question is empty.")
        if form not in get_args(Form):
            raise TcragError(f"form must be one of {', '.join(get_args(Form))}, not {form!r}.")
        calibrated = holds(self.threshold, self.engine.fingerprint, self.settings, form)
        parts = (self.engine, self.tools, self.settings, self.monitor, self.sigma, self.reranker)
        earlier = [(well_formed(asked), well_formed(answer)) for asked, answer in history]
        run = Run(*parts, question, earlier, on_event, form, self.threshold)
        with conversation():
            result = await run.answer()
        return replace(result, calibrated=calibrated, form=form, tools=described(self.tools))

    async def stream(
        self, question: str, *, history: Sequence[Exchange] = (), form: Form = "sentence"
    ) -> AsyncIterator[Event | Result]:
        """Each push and pop, and then the result. Closing the stream cancels the work."""
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        asking = self.ask_async(question, history=history, on_event=events.put_nowait, form=form)
        task = asyncio.create_task(asking)
        task.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            yield task.result()
        finally:
            task.cancel()
