"""The agent as its users see it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Unpack

from agent import assembly
from agent.asking import MAX_QUESTION_CHARACTERS, Asking, Options, require_text
from agent.calibration.threshold import holds
from agent.calling import FunctionCaller
from agent.checking.verifier import Verifier
from agent.loop import solve
from agent.monitors import Monitor, require_monitor_support
from agent.monitors.paper import Scores, scores
from agent.policy import Policy
from agent.prompt import Exchange
from agent.rebuilding.requests import requests_of as requests_of
from agent.rebuilding.requests import steps_of as steps_of
from agent.result import Event, Form, Limit, Result
from agent.run import Run
from agent.shaping import shaped, wanted_fields
from agent.toolbox import GivenTool, Toolbox, toolbox_of
from agent.trace.ending import result_of_run
from agent.trace.notices import scope_notices
from configs.schema import AgentSettings
from inference.engine import Engine, Served, conversation
from knowledge.filter_parsing import Filters, filter_of
from knowledge.filters import LIVE
from knowledge.models.memory import remembering
from knowledge.models.reranking import Reranker, reranker_of
from knowledge.scope import Scope, scope_of
from tcrag_core.errors import TcragError
from tcrag_core.system.tasks import run_to_its_end
from tcrag_core.telemetry import agent_span
from tcrag_core.text.given import well_formed

Listener = Callable[[Event], None]


class Agent:
    """Answers questions with a model and tools, and checks each answer against its sources.

    One agent can work on many questions at once, and remembers nothing between them. Its `engine`,
    `tools`, `settings` and `verifier` are attributes. See docs/agent.md.
    """

    def __init__(
        self,
        engine: Engine,
        tools: Sequence[GivenTool] = (),
        settings: AgentSettings | None = None,
        *,
        instructions: str = "",
        reranker: Reranker | None = None,
        policy: Policy | None = None,
        monitor: Monitor | None = None,
        verifier: Verifier | None = None,
    ) -> None:
        """Put an agent together.

        Args:
            engine: The model, from `open_engine`.
            tools: Searches, such as those of `open_tools`, and functions with typed arguments.
            settings: The limits, the monitor and the judge. By default, `AgentSettings()`.
            instructions: How to answer every question. They follow `settings.instructions`.
            reranker: Judges whether a search result is relevant. By default it is the reranker of
                the first tool that has one.
            policy: Your own `Policy`, which chooses each move in place of the model.
            monitor: Your own `Monitor`, in place of the one that the settings name.
            verifier: Checks the answers. By default it is made from `engine` and `settings`.

        Raises:
            TcragError: A tool cannot be used, two tools have the same name, or the settings need
                something that the engine or the tools lack.
        """
        self.engine = engine
        self._toolbox = toolbox_of(tools)
        self.tools = self._toolbox.tools
        self.searches = self._toolbox.searches
        self.functions = self._toolbox.functions
        self.settings = _with_instructions(settings or AgentSettings(), instructions)
        self.policy = policy
        self.verifier = verifier or Verifier(engine, self.settings)
        self.threshold = assembly.open_threshold(
            self.settings, has_own_parts=bool(policy or monitor)
        )
        self.monitor = assembly.choose_monitor(self.settings, self.threshold, own=monitor)
        require_monitor_support(monitor or self.monitor, engine)
        if self.threshold:
            self.sigma = self.threshold.sigma
        else:
            self.sigma = self.settings.sigma or self.monitor.sigma
        self.reranker = reranker or reranker_of(self.searches)
        assembly.require_reranker(self.settings, self.reranker)

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Exchange] = (),
        on_event: Listener | None = None,
        form: Form = "sentence",
        filters: Filters | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Answer a question, and wait for the result.

        Read the result's `status` and `notices` before you show its `answer`. A timeout or a
        failure of the model during the work is reported in the result, and is not raised.

        Args:
            question: The question, in English or Chinese.
            history: The earlier (question, answer) pairs of the conversation, oldest first.
            on_event: A function that gets each `Event` as it happens.
            form: The kind of answer, such as `sentence`, `phrase`, `yes_no` or `option`.
                `Result.form` lists them all.
            filters: Metadata that every passage found must have, such as `{"ward": "icu", "date":
                {"from": "2020"}}`.
            **options: The patient's `context`, and the other keywords of `Options`.

        Returns:
            The answer with its status, claims, citations and trace.

        Raises:
            TcragError: An argument is wrong, such as an empty question or an unknown tool.
        """

        async def ask_once() -> Result:
            try:
                return await self.ask_async(
                    question,
                    history=history,
                    on_event=on_event,
                    form=form,
                    filters=filters,
                    **options,
                )
            finally:
                await self.engine.aclose()

        return run_to_its_end(ask_once())

    async def ask_async(
        self,
        question: str,
        *,
        history: Sequence[Exchange] = (),
        on_event: Listener | None = None,
        form: Form = "sentence",
        filters: Filters | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """Answer a question in async code. It takes the same arguments as `ask`.

        Run many at once with `asyncio.gather`.
        """
        asking = Asking(question, history=history, form=form, **options)
        # This also refuses a schema that cannot be used.
        fields = [] if asking.schema is None else wanted_fields(asking.schema)
        toolbox = self._toolbox.only(asking.tools)
        scope = await scope_of(toolbox.searches, filter_of(filters))
        settings = await assembly.with_profile(self.settings, self.engine, self.threshold)
        calibrated = holds(self.threshold, self.engine.fingerprint, settings, form)
        run = assembly.start_run(
            asking,
            engine=self.engine,
            tools=scope.tools,
            functions=toolbox.functions,
            settings=settings,
            reranker=self.reranker,
            verifier=self.verifier,
            monitor=self.monitor,
            sigma=self.sigma,
            fields=fields,
        )
        run.on_event = on_event
        with conversation(), remembering(), agent_span() as span:
            with self._exam_alongside(settings):
                result = await self._answer(run, asking, scope, toolbox)
            usage = result.usage
            # A step with several requests may prefill its prompt more than once.
            cached = max(usage.prompt_tokens - usage.prefilled_tokens, 0)
            span.answered(status=result.status, steps=usage.steps)
            span.tokens(prompt=usage.prompt_tokens, generated=usage.generated_tokens, cached=cached)
        # The server may have come back with other weights during the answer.
        calibrated = calibrated and holds(self.threshold, self.engine.fingerprint, settings, form)
        is_filtered = scope.only != LIVE
        is_as_in_calibration = asking.is_as_in_calibration and not is_filtered and not usage.calls
        return replace(
            result,
            calibrated=calibrated and is_as_in_calibration,
            notices=(*result.notices, *scope_notices(scope, result)),
            filters=tuple(scope.only.conditions()),
        )

    async def stream(
        self,
        question: str,
        *,
        history: Sequence[Exchange] = (),
        form: Form = "sentence",
        filters: Filters | None = None,
        **options: Unpack[Options],
    ) -> AsyncIterator[Event | Result]:
        """Yield each `Event` as it happens, and then the `Result`.

        It takes the same arguments as `ask`, without `on_event`. Closing the stream cancels the
        work.
        """
        events: asyncio.Queue[Event | None] = asyncio.Queue()
        answering = self.ask_async(
            question,
            history=history,
            on_event=events.put_nowait,
            form=form,
            filters=filters,
            **options,
        )
        task = asyncio.create_task(answering)
        task.add_done_callback(lambda _: events.put_nowait(None))
        try:
            while event := await events.get():
                yield event
            yield task.result()
        finally:
            task.cancel()

    def score(self, question: str, text: str) -> Scores:
        """Measure how uncertain the model is of a text, by the paper's `cppl` and `uct`.

        Args:
            question: What was asked.
            text: Any text. It is scored as a direct reply to the question, with no evidence.

        Raises:
            TcragError: A text is empty or too long, or the server cannot score text.
        """

        async def score_once() -> Scores:
            try:
                return await self.score_async(question, text)
            finally:
                await self.engine.aclose()

        return run_to_its_end(score_once())

    async def score_async(self, question: str, text: str) -> Scores:
        """Score a text in async code. It takes the same arguments as `score`."""
        question = Asking(question).text
        if not text.strip():
            raise TcragError("The text is empty.")
        if len(text) > MAX_QUESTION_CHARACTERS:
            raise TcragError(f"The text is over {MAX_QUESTION_CHARACTERS:,} characters long.")
        return await scores(self.engine, question, well_formed(text))

    @contextmanager
    def _exam_alongside(self, settings: AgentSettings) -> Iterator[None]:
        """A served model sits the judge's exam during its first steps, and not at its first check.

        That check waits for the same sitting. Once the marks are known, this asks nothing.
        """

        async def find_the_judge() -> None:
            with suppress(TcragError):  # The check meets the same fault, and tells the reader.
                await self.verifier.judge()

        will_judge = self.monitor.name == "verified" and settings.profile == "strong"
        if not will_judge or not isinstance(self.engine, Served):
            yield
            return
        finding = asyncio.create_task(find_the_judge())
        try:
            yield
        finally:
            finding.cancel()

    async def _answer(self, run: Run, asking: Asking, scope: Scope, toolbox: Toolbox) -> Result:
        parts = assembly.assemble(
            run.settings,
            form=run.prompt.form,
            tools=scope.tools,
            monitor=self.monitor,
            threshold=self.threshold,
            own_policy=self.policy,
            only=scope.only,
        )
        caller = FunctionCaller(toolbox.functions, asking.approve)
        started = time.monotonic()
        limit: Limit | None = None
        error = None
        run.open()
        try:
            async with asyncio.timeout(self.settings.max_seconds):
                limit = await solve(run, parts.policy, parts.monitor, parts.retriever, caller)
        except TimeoutError:
            limit = "seconds"
        except TcragError as failure:
            error = str(failure)
        seconds = time.monotonic() - started
        result = result_of_run(
            run, monitor=self.monitor.name, limit=limit, error=error, seconds=seconds
        )
        if asking.schema is None:
            return result
        return await shaped(result, run=run, schema=asking.schema, max_tokens=asking.max_tokens)


def _with_instructions(settings: AgentSettings, instructions: str) -> AgentSettings:
    """They are kept as a setting, since a calibrated threshold depends on them."""
    require_text("text of the instructions", instructions)
    if not instructions:
        return settings
    joined = f"{settings.instructions}\n\n{instructions}".strip()
    return settings.model_copy(update={"instructions": joined})
