"""Have the agent answer questions, and store each trace at once, to go on from."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from agent import Agent, Result
from configs.schema import AgentSettings
from inference.engine import EngineError
from tcrag.workflows.distillation.question import LeftOut, Question
from tcrag.workflows.trace_files import StoredTrace, write_trace
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import Progress, waiting, warn
from tcrag_core.system.tasks import for_each

_SETBACK_REMEDY = (
    "For timeouts, lower draft.concurrency, or raise agent.tool_seconds and agent.max_seconds."
)
_QUOTED_CHARACTERS = 60


class Task(NamedTuple):
    trace: Path
    question: Callable[[], Awaitable[Question]]  # The model may have to write it first.


def task_of(trace: Path, question: Question) -> Task:
    async def given() -> Question:
        return question

    return Task(trace, given)


async def answer_all(agent: Agent, tasks: Sequence[Task], concurrency: int) -> None:
    """A question that the agent refuses, as with a context that is too long, gets no trace."""
    answering = _Answering(agent, Progress("questions", len(tasks), concurrency))
    try:
        with waiting("the agent answers the questions"):
            await for_each(answering.answer, tasks, concurrency)
    finally:
        await agent.engine.aclose()
    answering.refused.report()
    if answering.setbacks:
        warn(
            f"{answering.setbacks:,} of {len(tasks):,} questions ran out of time or lost a search, "
            f"so their prompts are less like those that will be served. {_SETBACK_REMEDY}"
        )


@dataclass
class _Answering:
    agent: Agent
    progress: Progress
    refused: LeftOut = field(default_factory=LeftOut)
    setbacks: int = 0

    async def answer(self, task: Task) -> None:
        question = await task.question()
        try:
            result = await self._ask(question)
        except EngineError:
            raise
        except TcragError as refusal:
            self.refused.add(refusal, repr(question.asking.text[:_QUOTED_CHARACTERS]))
        else:
            write_trace(task.trace, StoredTrace(result, question.untraced, question.document))
            self._note_setback(result)
        self.progress.advance()

    async def _ask(self, question: Question) -> Result:
        asking = question.asking
        result = await self.agent.ask_async(
            asking.question,
            history=asking.history,
            form=asking.form,
            filters=question.only,
            instructions=asking.instructions,
            context=asking.context,
            language=asking.language,
            max_tokens=asking.max_tokens,
            schema=asking.schema,
        )
        # A model that cannot fill a schema would fail again, and its requests were served anyway.
        only_lacks_its_json = asking.schema is not None and bool(result.conclusions)
        if result.error and not only_lacks_its_json:
            raise EngineError(f"{result.error} Run the command again to go on from here.")
        return result

    def _note_setback(self, result: Result) -> None:
        setback = _setback(result, self.agent.settings)
        if not setback:
            return
        self.setbacks += 1
        if self.setbacks == 1:  # Warn at once, while stopping still saves hours.
            warn(f"a question met with this: {setback}. {_SETBACK_REMEDY}")


def _setback(result: Result, settings: AgentSettings) -> str | None:
    """What went wrong in a run, if anything: it ran out of time, or a search failed."""
    if result.limit == "seconds":
        return f"no answer in {settings.max_seconds:g} s"
    for event in result.trace:
        is_search = event.kind == "push" and event.tool
        if is_search and event.note:
            return event.note
    return None
