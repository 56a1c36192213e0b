"""Take away the actions that would bring nothing new."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.actions import Choice, searches_among
from agent.moves import Move
from agent.policy import Policy
from agent.result import Action
from agent.run import Run

_NOT_TWICE_IN_A_ROW = (Action.PLAN, Action.SUMMARY)
_NO_NEW_EVIDENCE = (Action.CONCLUSION, Action.SUMMARY, Action.THOUGHT, Action.PLAN)


@dataclass(frozen=True)
class PruneActions:
    inner: Policy
    insists_on_evidence: bool  # A small model, with the same evidence, only concludes the same.

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        top = run.stack.top
        idle: set[Action] = set()
        if top.action in _NOT_TWICE_IN_A_ROW:
            idle.add(top.action)
        if self.insists_on_evidence and top.doubted and searches_among(choices):
            idle.update(_NO_NEW_EVIDENCE)
        useful = [choice for choice in choices if choice.action not in idle]
        return await self.inner.next(run, useful)
