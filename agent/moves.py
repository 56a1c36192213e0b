"""What a policy can answer with: one class for each of the paper's actions, and three more."""

from dataclasses import dataclass, field
from typing import ClassVar

from agent.result import Action, Actor, Limit
from agent.stack import Entry
from inference.chat import Span
from inference.engine import Generation


@dataclass(frozen=True)
class Writing:
    """A move that puts text on the stack. `body` is that text with the model's probabilities."""

    action: ClassVar[Action]
    text: str
    body: Generation | None = None
    was_cut: bool = field(default=False, kw_only=True)  # It ran into the limit of tokens.

    def entry(self) -> Entry:
        written = Span.of(self.body) if self.body else Span(f" {self.text}")
        return Entry(self.action, self.text, written, was_cut=self.was_cut)


class Thought(Writing):
    action = Action.THOUGHT


class Plan(Writing):
    action = Action.PLAN


class Summary(Writing):
    action = Action.SUMMARY


class Conclusion(Writing):
    action = Action.CONCLUSION


@dataclass(frozen=True)
class Search:
    tool: str
    text: str
    written: Span | None = field(default=None, kw_only=True)
    by: Actor = field(default="model", kw_only=True)
    # The passages with these citation numbers are left out of the observation.
    leave_out: frozenset[int] = field(default=frozenset(), kw_only=True)

    def entry(self) -> Entry:
        written = self.written or Span(f" {self.text}")
        return Entry(Action.OBSERVATION, self.text, written, tool=self.tool)


@dataclass(frozen=True)
class Call:
    tool: str
    text: str  # These are the arguments, as a JSON object.
    written: Span | None = field(default=None, kw_only=True)

    def entry(self) -> Entry:
        written = self.written or Span(f" {self.text}")
        return Entry(Action.OBSERVATION, self.text, written, tool=self.tool, is_call=True)


@dataclass(frozen=True)
class Backtrack:
    text: str = ""  # This says why the entries were useless.
    pops: int = 1


@dataclass(frozen=True)
class Pass:
    """The reply was empty or unreadable. It costs its step, and changes nothing."""


@dataclass(frozen=True)
class Stop:
    """Give up. The result is then the best conclusion on the stack, if there is one."""

    limit: Limit = "no_progress"


Move = Thought | Plan | Summary | Conclusion | Search | Call | Backtrack | Pass | Stop
WRITINGS: dict[Action, type[Thought | Plan | Summary | Conclusion]] = {
    Action.THOUGHT: Thought,
    Action.PLAN: Plan,
    Action.SUMMARY: Summary,
    Action.CONCLUSION: Conclusion,
}
