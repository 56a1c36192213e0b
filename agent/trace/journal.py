"""Push and pop through this, and the trace and the result follow."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from agent.prompt.citations import cite
from agent.result import Action, Actor, Change, Event, Limit, Result, Status, Usage
from agent.stack import Entry, Stack


class Journal:
    def __init__(self, stack: Stack, on_event: Callable[[Event], None] | None) -> None:
        self.stack, self._on_event = stack, on_event
        self.spent: Counter[str] = Counter()
        self.step = 0
        self._trace: list[Event] = []
        self._started = time.monotonic()

    def open(self, note: str) -> None:
        self._record("push", Action.QUERY, replace(self.stack.top, note=note), "model")

    def push(
        self,
        entry: Entry,
        state: float | None = None,
        by: Actor = "model",
        cause: Action | None = None,
    ) -> None:
        self.stack.push(entry, state)
        self._record("push", cause or entry.action, self.stack.top, by)

    def pop(self, cause: Action, reason: str = "", by: Actor = "model") -> Entry:
        popped = self.stack.pop()
        self._record("pop", cause, replace(popped, note=reason), by)
        return popped

    def _record(self, kind: Change, cause: Action, entry: Entry, by: Actor) -> None:
        event = Event(
            step=self.step,
            kind=kind,
            cause=cause,
            action=entry.action,
            text=entry.text,
            state=self.stack.state,
            depth=len(self.stack),
            value=entry.value,
            tool=entry.tool,
            passages=entry.passages,
            note=entry.note,
            by=by,
            figures=dict(entry.figures),
        )
        self._trace.append(event)
        if self._on_event:
            self._on_event(event)

    def result(self, question: str, monitor: str, limit: Limit | None, error: str | None) -> Result:
        """Line 35 returns the top of the stack, which may be a tool's output. This never does."""
        entries, state = self.stack.entries, self.stack.state
        conclusions = [
            (entry.value, -depth)  # of equal values, the latest wins
            for depth, entry in enumerate(entries)
            if entry.value is not None and (entry.doubted or entry.action is Action.CONCLUSION)
        ]
        status: Status = "no_answer" if error is None else "error"
        answer, citations = cite("", ())
        if conclusions and error is None:
            state, back = min(conclusions)
            beneath = [passage for entry in entries[:-back] for passage in entry.passages]
            answer, citations = cite(entries[-back].text, beneath)
            status = "converged" if self.stack.converged else "uncertain"
        usage = Usage(
            steps=self.step,
            retrievals=self.spent["retrievals"],
            prompt_tokens=self.spent["prompt"],
            prefilled_tokens=self.spent["prefilled"],
            generated_tokens=self.spent["generated"],
            seconds=time.monotonic() - self._started,
            malformed=self.spent["malformed"],
            generations=self.spent["generations"],
        )
        trace, sigma = tuple(self._trace), self.stack.sigma
        return Result(
            question, answer, status, state, monitor, sigma, citations, trace, usage, error, limit
        )
