"""Which actions the model may take next, and the labels by which it chooses one."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.result import Action
from agent.stack import Stack

# A body ends where the model would start another action, or invent an observation.
# The likeliest come first: a server stops early for four, and the rest are cut afterwards.
STOPS = (
    *("\nObservation:", "\nConclusion:", "\nSearch ", "\nQuestion:", "\n问题：", "\nConclusion："),
    "\nObservation：",
    *(f"\n{label}{c}" for label in ("Thought", "Plan", "Backtrack", "Summary") for c in ":："),
)


@dataclass(frozen=True)
class Choice:
    action: Action
    tool: str | None = None

    @property
    def label(self) -> str:
        return f"Search {self.tool}:" if self.tool else f"{self.action}:"


CONCLUDE = Choice(Action.CONCLUSION)


def searches(tools: Sequence[str]) -> list[Choice]:
    return [Choice(Action.OBSERVATION, tool) for tool in tools]


def legal_choices(stack: Stack, tools: Sequence[str]) -> list[Choice]:
    choices = [*searches(tools), Choice(Action.THOUGHT), CONCLUDE]
    if stack.top.action is not Action.PLAN:
        choices.append(Choice(Action.PLAN))
    if len(stack) > 1:
        choices.append(Choice(Action.BACKTRACK))
        if stack.top.action is not Action.SUMMARY:
            choices.append(Choice(Action.SUMMARY))
    return choices
