"""What a policy can answer with: one class for each of the paper's actions, and three more."""

from dataclasses import dataclass, field
from typing import ClassVar

from agent.result import Action, Actor, Limit
from agent.stack import Entry
from inference.chat import Span
from inference.engine import Generation


@dataclass(frozen=True)
class Writing:
    """A move that puts text on the stack."""

    action: ClassVar[Action]
    text: str
    """The text to put on the stack."""

    body: Generation | None = None
    """That text with the model's token probabilities. Leave it out for a text of your own."""

    was_cut: bool = field(default=False, kw_only=True)
    """Whether the text was cut off by a token limit."""

    def entry(self) -> Entry:
        """The stack entry that this move pushes."""
        written = Span.of(self.body) if self.body else Span(f" {self.text}")
        return Entry(self.action, self.text, written, was_cut=self.was_cut)


class Thought(Writing):
    """A move that pushes a step of reasoning. The monitor scores it, but it never ends the run."""

    action = Action.THOUGHT


class Plan(Writing):
    """A move that pushes a plan. The state value stays as it is."""

    action = Action.PLAN


class Summary(Writing):
    """A move that replaces the top entry by a summary, and keeps that entry's sources."""

    action = Action.SUMMARY


class Conclusion(Writing):
    """A move that gives an answer.

    The run ends if the monitor scores it below the threshold. Otherwise it is pushed as a Thought.
    """

    action = Action.CONCLUSION


@dataclass(frozen=True)
class Search:
    """A move that searches with a tool, and pushes the passages found."""

    tool: str
    """The name of the search tool, such as `documents`."""

    text: str
    """The query."""

    written: Span | None = field(default=None, kw_only=True)
    """The query as the model wrote it, with its tokens. Leave it out for a query of your own."""

    by: Actor = field(default="model", kw_only=True)
    """Whether the trace credits the search to the model or to the evidence gate."""

    leave_out: frozenset[int] = field(default=frozenset(), kw_only=True)
    """The citation numbers of passages to leave out of the result."""

    def entry(self) -> Entry:
        """The stack entry for this search, before it has any passages."""
        written = self.written or Span(f" {self.text}")
        return Entry(Action.OBSERVATION, self.text, written, tool=self.tool)


@dataclass(frozen=True)
class Call:
    """A move that calls a function, and pushes its result or its error."""

    tool: str
    """The name of the function."""

    text: str
    """The arguments, as the text of a JSON object."""

    written: Span | None = field(default=None, kw_only=True)
    """That text as the model wrote it, with its tokens. Leave it out for a call of your own."""

    def entry(self) -> Entry:
        """The stack entry for this call, before it has a result."""
        written = self.written or Span(f" {self.text}")
        return Entry(Action.OBSERVATION, self.text, written, tool=self.tool, is_call=True)


@dataclass(frozen=True)
class Backtrack:
    """A move that pops entries off the stack, and restores the state value from before them."""

    text: str = ""
    """Why the entries were useless."""

    pops: int = 1
    """How many entries to pop. The question itself is never popped."""


@dataclass(frozen=True)
class Pass:
    """The reply was empty or unreadable. It costs its step, and changes nothing."""


@dataclass(frozen=True)
class Stop:
    """A move that gives up. The result is then the best conclusion so far, if there is one."""

    limit: Limit = "no_progress"
    """The reason, which becomes `Result.limit`."""


Move = Thought | Plan | Summary | Conclusion | Search | Call | Backtrack | Pass | Stop
"""Anything that a policy may return. `Pass` uses up a step and changes nothing."""

WRITINGS: dict[Action, type[Thought | Plan | Summary | Conclusion]] = {
    Action.THOUGHT: Thought,
    Action.PLAN: Plan,
    Action.SUMMARY: Summary,
    Action.CONCLUSION: Conclusion,
}
