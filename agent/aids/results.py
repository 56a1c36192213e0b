"""A fact about the patient stays on the stack, as the context does.

The check reads only the stack. A model that backtracked over an allergy, or over a low eGFR, could
then give the drug that it rules out, and converge.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from agent.actions import Choice
from agent.moves import Move
from agent.policy import Policy
from agent.result import Action
from agent.run import Run
from agent.stack import Entry


@dataclass(frozen=True)
class KeepResults:
    inner: Policy
    patient_searches: Collection[str]  # What these find is kept, as any function's result is.

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        harmless = [choice for choice in choices if not self._loses_a_result(run, choice)]
        return await self.inner.next(run, harmless)

    def _loses_a_result(self, run: Run, choice: Choice) -> bool:
        if choice.action is Action.SUMMARY:
            # A summary keeps its passages, but only those of a function still say whose they are.
            return self._is_a_record(run.stack.top)
        if choice.action is Action.BACKTRACK:
            popped = run.stack.entries[-choice.pops :]
            return any(self._is_a_record(entry) or _has_a_result(entry) for entry in popped)
        return False

    def _is_a_record(self, entry: Entry) -> bool:
        return entry.tool in self.patient_searches and bool(entry.passages)


def _has_a_result(entry: Entry) -> bool:
    return any(passage.origin == "tool" for passage in entry.passages)
