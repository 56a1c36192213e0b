"""Play a trace through the loop again, to rebuild the prompts in which the model acted."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from agent.actions import Choice
from agent.aids.conclude_last import ConcludeLast
from agent.aids.discards import REPEATED
from agent.aids.pruning import PruneActions
from agent.aids.search_first import SearchFirst
from agent.monitors import Moment
from agent.moves import Backtrack, Call, Conclusion, Move, Plan, Search, Stop, Summary, Thought
from agent.policy import Policy
from agent.requesting import StepRequest, first_request
from agent.result import Action, Check, Event, Result
from agent.run import Run
from agent.stack import Entry
from configs.schema import AgentSettings
from inference.chat import Chat

_NO_EVENT = Event(0, "push", Action.QUERY, Action.QUERY, text="", state=math.inf, depth=1)


@dataclass(frozen=True)
class Aids:
    """What the replay of a trace has to know of the aids that shaped it."""

    are_on: bool
    searches_first: bool


@dataclass(frozen=True)
class Step:
    """One action of the model, and the prompt in which it chose that."""

    chat: Chat
    choice: Choice
    request: StepRequest
    place: int  # The action's first event has this index in the trace.
    body_was_given: bool  # The model chose a search, and the question was filled in as its text.


@dataclass
class Offer:
    """A policy that makes no move, and notes which choices the aids around it have left."""

    choices: Sequence[Choice] = ()

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        self.choices = choices
        return Stop()


@dataclass
class Replay:
    """The policy, the monitor, the retriever and the caller of a replay. All read the trace.

    Each event is one move, so the pops and pushes of the aids are replayed without the aids.
    """

    result: Result
    settings: AgentSettings
    aids: Aids
    top_k: int = 0

    def __post_init__(self) -> None:
        self.name = self.result.monitor
        self.sigma = self.result.sigma
        self.steps: list[Step] = []
        self._events = deque(self.result.trace[1:])
        self.event = _NO_EVENT  # This event is being replayed.
        self._step_opener = _NO_EVENT

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        if not self._events:
            return Stop()
        is_a_new_step = self._events[0].step != self._step_opener.step
        if is_a_new_step or self._has_withdrawn:
            self._step_opener = self._events[0]
            await self._note_step(run, choices)
        self.event = self._events.popleft()
        if self.event.kind == "pop":
            return self._popping(run)
        return self._pushing()

    async def value(self, moment: Moment) -> float:
        if moment.review and self.event.claims:  # Later prompts name the claims that failed.
            moment.review.latest = Check(self.event.text, risk=1.0, claims=self.event.claims)
        if self.event.value is None:  # JSON has no infinity, and an echo is never valued.
            return math.inf
        return self.event.value

    async def observe(self, run: Run, search: Search) -> Entry:
        found = replace(search.entry(), passages=self.event.passages, note=self.event.note)
        run.push(found, by=search.by)
        return found

    async def call(self, run: Run, call: Call) -> None:
        run.push(replace(call.entry(), passages=self.event.passages, note=self.event.note))

    @property
    def _has_withdrawn(self) -> bool:
        """The gate has just replaced a conclusion, and the model goes on in the same step."""
        return self.event.by == "gate" and self.event.cause is Action.THOUGHT

    async def _note_step(self, run: Run, choices: Sequence[Choice]) -> None:
        """Note what the model was asked in the step that begins, if that step was the model's."""
        opener = self._step_opener
        if opener.by != "model" or run.room < 0:
            return
        if opener.cause is Action.BACKTRACK:
            pops = takewhile(lambda event: event.step == opener.step, self._events)
            choice = Choice(opener.cause, pops=len(list(pops)))
        elif opener.kind == "push":
            choice = Choice(opener.cause, opener.tool, is_call=opener.is_call)
        else:
            choice = Choice(opener.cause)
        is_the_question = opener.step == 1 and opener.text == run.prompt.short_question
        step = Step(
            chat=run.chat(),
            choice=choice,
            request=first_request(run, await self._offered(run, choices), choice),
            place=len(self.result.trace) - len(self._events),
            body_was_given=is_the_question and self.aids.searches_first,
        )
        self.steps.append(step)

    async def _offered(self, run: Run, choices: Sequence[Choice]) -> Sequence[Choice]:
        """What the model could choose among. That decides whether it wrote the label itself."""
        settings = self.settings
        if not self.aids.are_on:
            return choices
        offer = Offer()
        policy: Policy = PruneActions(offer, insists_on_evidence=settings.aids_a_small_model)
        policy = ConcludeLast(policy)
        if self.aids.searches_first:
            policy = SearchFirst(policy, run.prompt.tools)
        run.step = self._step_opener.step  # The loop has counted every event as a step.
        await policy.next(run, choices)
        return offer.choices

    def _popping(self, run: Run) -> Move:
        event = self.event
        if len(run.stack) == 1:  # Only an edited trace pops the query.
            return Backtrack(pops=0)
        if event.cause is Action.SUMMARY and event.by == "model" and self._events:
            summary = self._events.popleft()  # The push that follows is the same move.
            return Summary(summary.text)
        top = run.stack.top
        searched = top.tool and not top.is_call and self._step_opener.by == "model"
        discarded = searched and event.cause is Action.BACKTRACK and event.note != REPEATED
        if discarded and self.aids.are_on:
            run.discarded.append(top)
        return Backtrack(event.note)

    def _pushing(self) -> Move:
        event = self.event
        if event.tool and event.is_call:
            return Call(event.tool, event.text)
        if event.tool:
            return Search(event.tool, event.text, by=event.by)
        if event.cause is Action.CONCLUSION:
            return Conclusion(event.text)
        if event.cause is Action.PLAN:
            return Plan(event.text)
        return Thought(event.text)
