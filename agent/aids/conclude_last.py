"""The last step concludes. Otherwise the steps could run out at any action, with no answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.actions import Choice
from agent.moves import Move
from agent.policy import Policy
from agent.result import Action
from agent.run import Run


@dataclass(frozen=True)
class ConcludeLast:
    inner: Policy

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        conclusions = [choice for choice in choices if choice.action is Action.CONCLUSION]
        if conclusions and run.is_last_step:
            choices = conclusions
        return await self.inner.next(run, choices)
