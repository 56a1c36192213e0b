"""After a doubted conclusion, stop if more steps cannot bring a better one."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.actions import Choice
from agent.moves import Move, Stop
from agent.policy import Policy
from agent.prompt.citations import unmarked
from agent.run import Run


@dataclass(frozen=True)
class StopInDoubt:
    inner: Policy

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        if run.stack.top.doubted:
            if run.answer_tokens and run.stack.top.was_cut:
                return Stop("tokens")
            out_of_searches = bool(run.prompt.tools) and not any(each.tool for each in choices)
            if _repeats_itself(run) or out_of_searches or run.is_last_step:
                return Stop("no_progress")
        return await self.inner.next(run, choices)


def _repeats_itself(run: Run) -> bool:
    *earlier, latest = [unmarked(entry.text) for entry in run.stack.entries if entry.doubted]
    return latest in earlier
