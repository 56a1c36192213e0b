"""Algorithm 1 of the paper, for one question. Comments give its line numbers."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from agent.actions import CONCLUDE, STOPS, Choice, legal_choices, searches
from agent.citations import cite
from agent.monitors import MONITORS
from agent.prompt import Prompt
from agent.result import Action, Change, Citation, Event, Result, Status, Usage
from agent.stack import Entry, Stack
from configs.schema import AgentSettings
from inference.engine import Engine, EngineError, Generation, Sampling, Token
from knowledge.tool import Tool
from tcrag_core.errors import TcragError, first_line

_FRAME_TOKENS = 256  # room for a step's label, turn marks and repeated question
_TOOL_SECONDS = 120


@dataclass
class Run:
    engine: Engine
    tools: Sequence[Tool]
    settings: AgentSettings
    question: str
    on_event: Callable[[Event], None] | None = None

    def __post_init__(self) -> None:
        self._monitor = MONITORS[self.settings.monitor]
        self._stack = Stack(self.question, self.settings.sigma or self._monitor.sigma)  # 3-4
        self._prompt = Prompt(self.engine.tokenizer, self.question, self.tools)
        self._tried: list[Entry] = []  # popped searches, or the model would repeat them
        self._numbers: dict[str, int] = {}  # passage id -> its citation number
        self._trace: list[Event] = []
        self._spent: Counter[str] = Counter()
        self._step = 0

    async def answer(self) -> Result:
        started, error = time.monotonic(), None
        if self._room() < 0:
            raise TcragError(
                f"The question is {-self._room()} tokens too long for the model's context of "
                f"{self.engine.context_length}. Shorten it, or lower agent.max_action_tokens."
            )
        self._record("push", Action.QUERY, self._stack.top)
        try:
            while self._step < self.settings.max_steps and not self._stack.converged:  # 6
                if self._room() < 0:
                    break
                self._step += 1
                await self._apply(*await self._next_action())
        except EngineError as failure:
            error = str(failure)
        return self._result(time.monotonic() - started, error)

    async def _next_action(self) -> tuple[Choice, Generation]:  # 7
        """Choose a legal action, then write its body with no constraint."""
        prompt, choices = self._prompt.tokens(self._stack, self._tried), self._choices()
        seed = None if self.settings.seed is None else self.settings.seed * 1000 + self._step
        sampling = Sampling(self.settings.max_action_tokens, self.settings.temperature, seed, STOPS)
        labels = [self._prompt.label(choice) for choice in choices]
        chosen = await self.engine.choose(prompt, labels, sampling)
        choice, prompt = choices[chosen.index], prompt + labels[chosen.index]
        if (
            self._step == 1
            and self.settings.search_first
            and choice.tool
            and (asked := self._prompt.short_question)
        ):
            # A small model would search for its own guess, and then copy that as the answer.
            self._spent.update(prefilled=chosen.prefilled_tokens)
            tokens = self.engine.tokenizer.encode(f" {' '.join(asked.split())}")
            return choice, Generation(asked, tuple(Token(id_, 0) for id_ in tokens), False, 0)
        if choice.tool:
            sampling = replace(sampling, stop=("\n",))
        body = await self.engine.generate(prompt, sampling)
        prefilled = chosen.prefilled_tokens + len(prompt) - body.cached_tokens
        self._spent.update(prompt=len(prompt), prefilled=prefilled, body=len(body.tokens))
        return choice, body

    def _choices(self) -> list[Choice]:
        names = [tool.name for tool in self.tools]
        step_tokens = self.settings.max_action_tokens + _FRAME_TOKENS
        if self._step == self.settings.max_steps or self._room() < step_tokens:
            return [CONCLUDE]
        if names and self.settings.search_first and self._step == 1:
            return searches(names)
        return legal_choices(self._stack, names)

    async def _apply(self, choice: Choice, body: Generation) -> None:
        ids = tuple(token.id for token in body.tokens)
        entry = Entry(choice.action, body.text.strip(), ids, tool=choice.tool)
        match choice.action:
            case Action.OBSERVATION:  # 23-25
                self._push(await self._observe(entry))
            case Action.BACKTRACK:  # 26-28
                if (popped := self._pop(entry)).tool:
                    self._tried.append(popped)
            case _ if not entry.text:  # an empty body costs its step and changes nothing
                pass
            case Action.CONCLUSION | Action.THOUGHT:  # 8-20
                value = await self._monitor.value(self.engine, self._stack, body)
                self._push(replace(entry, value=value))
            case Action.PLAN:  # 21-22
                self._push(entry)
            case Action.SUMMARY:  # 29-31
                state = self._stack.state
                self._push(replace(entry, passages=self._pop(entry).passages), state)

    async def _observe(self, entry: Entry) -> Entry:
        tool = next(tool for tool in self.tools if tool.name == entry.tool)
        entry = replace(entry, text=entry.text or self.question)
        self._spent.update(retrievals=1)
        try:
            async with asyncio.timeout(_TOOL_SECONDS):
                found = list(await tool.search(entry.text, self.settings.passages))
        except Exception as error:  # any tool, a user's own too, may fail in any way
            return replace(entry, note=first_line(error))
        passages = tuple(
            Citation(self._numbers.setdefault(p.id, len(self._numbers) + 1), p.id, p.text, p.source)
            for p in found[: self.settings.passages]
        )
        return self._prompt.fit(replace(entry, passages=passages), self._room())

    def _room(self) -> int:
        """The tokens that the stack may still grow by, and leave enough for a Conclusion."""
        used = len(self._prompt.tokens(self._stack, self._tried) + self._prompt.label(CONCLUDE))
        return self.engine.context_length - used - self.settings.max_action_tokens

    def _push(self, entry: Entry, state: float | None = None) -> None:
        self._stack.push(entry, state)
        self._record("push", entry.action, self._stack.top)

    def _pop(self, cause: Entry) -> Entry:
        popped = self._stack.pop()
        reason = cause.text if cause.action is Action.BACKTRACK else ""
        self._record("pop", cause.action, replace(popped, note=reason))
        return popped

    def _record(self, kind: Change, cause: Action, entry: Entry) -> None:
        event = Event(
            self._step,
            kind,
            cause,
            entry.action,
            entry.text,
            self._stack.state,
            len(self._stack),
            entry.value,
            entry.tool,
            entry.passages,
            entry.note,
        )
        self._trace.append(event)
        if self.on_event:
            self.on_event(event)

    def _result(self, seconds: float, error: str | None) -> Result:
        """Line 35 returns the top of the stack, which may be a tool's output. This never does."""
        entries, state = self._stack.entries, self._stack.state
        conclusions = [
            (entry.value, -depth)  # of equal values, the latest wins
            for depth, entry in enumerate(entries)
            if entry.value is not None and (entry.doubted or entry.action is Action.CONCLUSION)
        ]
        status: Status = "no_answer" if error is None else "error"
        answer, citations = cite("", ())
        if conclusions and error is None:
            state, back = min(conclusions)
            answer, citations = cite(entries[-back].text, entries[:-back])
            if answer:
                status = "converged" if self._stack.converged else "uncertain"
        counts = (self._spent[name] for name in ("retrievals", "prompt", "prefilled", "body"))
        retrievals, prompt, prefilled, generated = counts
        return Result(
            question=self.question,
            answer=answer,
            status=status,
            state=state,
            monitor=self.settings.monitor,
            sigma=self._stack.sigma,
            citations=citations,
            trace=tuple(self._trace),
            usage=Usage(self._step, retrievals, prompt, prefilled, generated, seconds),
            error=error,
        )
