"""The one way by which every route asks and searches: within the caller's key, and on record."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from agent import Agent, Event, Result
from agent.api import Listener
from agent.asking import Asking, Options
from agent.result import plain
from agent.shaping import require_schema
from agent.trace.audit_log import AuditLine, Outcome
from configs.schema import ServiceSettings
from inference.engine import EngineError
from knowledge.filter_parsing import Filters, filter_of
from knowledge.filters import Filter
from knowledge.tool import Passage
from service.admission import Admission
from service.approval import approver_of
from service.audit import AuditLog
from service.backend import Backend
from service.caller import Caller
from service.errors import AuditFailed
from service.monitoring import Monitoring
from service.reach import Reach, reach_of
from service.schemas import Ask
from tcrag_core.errors import TcragError, first_line

STDIO = "stdio"  # the route of a caller of `tcrag mcp`


@dataclass(frozen=True)
class Job:
    """A question that has been accepted. Calling it waits for its turn, and answers it."""

    answering: "Answering"
    caller: Caller
    agent: Agent
    ask: Ask
    only: Filter
    options: Options

    async def __call__(self, listener: Listener | None = None) -> Result:
        return await self.answering.answer(self, listener)


class Answering:
    def __init__(
        self, backend: Backend, settings: ServiceSettings, monitoring: Monitoring | None = None
    ) -> None:
        """An audit log that cannot be written fails here."""
        self.backend = backend
        self.monitoring = monitoring or Monitoring(settings.log_questions)
        self.admission = Admission(settings, self.monitoring)
        self._audit_log = AuditLog(settings.audit_log) if settings.audit_log else None

    @contextmanager
    def local_caller(self) -> Iterator[Caller]:
        """Whoever started this process, with a place in the queue. No key binds them."""
        with self.admission.place():
            yield Caller(STDIO)

    async def reach(self, caller: Caller) -> Reach:
        return await reach_of(caller.binding, await self.backend.searches(), self.backend.functions)

    async def search(
        self, caller: Caller, query: str, tool: str | None, k: int, filters: Filters | None = None
    ) -> Sequence[Passage]:
        """With no `tool`, the first that the caller has."""
        only = caller.binding.narrowed(filter_of(filters))
        async with self.admission.turn():
            reach = await self.reach(caller)
            search = await reach.search_named(tool, only)
            return await self.backend.search(search, query, k, only)

    async def prepare(
        self, caller: Caller, ask: Ask, *, temperature: float | None = None, seed: int | None = None
    ) -> Job:
        """Whatever is wrong with a question is raised here, before a stream has begun."""
        caller.record.ask = ask
        with self._failure_on_record(caller):
            only = caller.binding.narrowed(filter_of(ask.filters))
            reach = await self.reach(caller)
            await reach.require_filterable(only)
            options = _options_of(ask, reach)
            Asking(ask.question, history=ask.history, form=ask.form, **options)
            agent = _with_sampling(await self.backend.agent(), temperature, seed)
        return Job(self, caller, agent, ask, only, options)

    async def answer(self, job: Job, listener: Listener | None) -> Result:
        """The answer's line is in the audit log before the answer is returned."""
        record = job.caller.record

        def on_event(event: Event) -> None:
            record.events.append(event)
            if listener:
                listener(event)

        with self._failure_on_record(job.caller):
            async with self.admission.turn():
                record.knowledge_base = self._kb_fingerprint()
                result = await job.agent.ask_async(
                    job.ask.question,
                    history=job.ask.history,
                    on_event=on_event,
                    form=job.ask.form,
                    filters=job.only,
                    **job.options,
                )
        self.monitoring.answered(result)
        if result.error:
            with suppress(AuditFailed):
                self._write(job.caller, "failed", result.error, result)
            raise EngineError(result.error)
        self._write(job.caller, "answered", None, result)
        return result

    def record_no_answer(self, caller: Caller, outcome: Outcome, error: str | None = None) -> None:
        """This does nothing for a request that has its line. If it fails, the log says so."""
        with suppress(AuditFailed):
            self._write(caller, outcome, error, None)

    @contextmanager
    def _failure_on_record(self, caller: Caller) -> Iterator[None]:
        try:
            yield
        except asyncio.CancelledError:
            self.record_no_answer(caller, "left")
            raise
        except TcragError as error:
            outcome: Outcome = "failed" if isinstance(error, EngineError) else "refused"
            self.record_no_answer(caller, outcome, str(error))
            raise
        except Exception as error:
            self.record_no_answer(caller, "failed", f"{type(error).__name__}: {first_line(error)}")
            raise

    def _kb_fingerprint(self) -> str | None:
        return self.backend.kb_fingerprint if self._audit_log else None

    def _write(
        self, caller: Caller, outcome: Outcome, error: str | None, result: Result | None
    ) -> None:
        record = caller.record
        if self._audit_log is None or record.is_written:
            return
        record.is_written = True
        kb_now = self._kb_fingerprint()
        kb_at_first = record.knowledge_base or kb_now
        line = AuditLine(
            time=datetime.now(UTC).isoformat(timespec="milliseconds"),
            request_id=caller.request_id,
            route=caller.route,
            key=caller.key_name,
            outcome=outcome,
            error=error,
            model=self.backend.model_fingerprint,
            knowledge_base=kb_at_first,
            knowledge_base_after=None if kb_now == kb_at_first else kb_now,
            question=record.ask.question if record.ask else None,
            history=plain(record.ask.history) if record.ask else [],
            schema=record.ask.json_schema if record.ask else None,
            max_tokens=record.ask.max_tokens if record.ask else None,
            trace=result.to_dict() if result else None,
            events=[] if result else plain(record.events),
        )
        self._audit_log.append(line)


def _options_of(ask: Ask, reach: Reach) -> Options:
    if ask.json_schema is not None:
        require_schema(ask.json_schema)
    return Options(
        instructions=ask.instructions,
        context=ask.context,
        language=ask.language,
        max_tokens=ask.max_tokens,
        schema=ask.json_schema,
        approve=approver_of(ask.approve, reach.functions),
        tools=reach.names if reach.binding.binds else None,
    )


def _with_sampling(agent: Agent, temperature: float | None, seed: int | None) -> Agent:
    given = {"temperature": temperature, "seed": seed}
    changes = {name: value for name, value in given.items() if value is not None}
    if not changes:
        return agent
    settings = agent.settings.model_copy(update=changes)
    return Agent(agent.engine, agent.tools, settings, verifier=agent.verifier)
