"""Act on what the `verified` monitor found: withdraw what is contradicted, and look up the rest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from agent.actions import Choice
from agent.checking.checker import wording
from agent.checking.kinds import only_greets
from agent.moves import Move, Search, Stop
from agent.policy import Policy
from agent.result import Action, Check
from agent.run import Run
from agent.stack import Entry
from inference.chat import Span


@dataclass
class FollowVerdict:
    inner: Policy
    search_tools: Collection[str]  # A failed claim may be searched for in these.
    _searched: set[str] = field(default_factory=set, init=False)

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        top = run.stack.top
        check = top.check
        if not top.doubted or check is None:
            return await self.inner.next(run, choices)
        verdicts = {claim.verdict for claim in check.claims}
        searches = [choice for choice in choices if choice.tool in self.search_tools]
        has_looked = bool(run.spent.retrievals) or not searches
        if "unchecked" in verdicts or (check.kind == "abstention" and has_looked):
            return Stop("no_progress")
        if only_greets(run.question):  # Nothing was asked, so no search can mend the reply.
            return Stop("no_progress")

        if "contradicted" in verdicts and Action.BACKTRACK in run.prompt.actions:
            if any(check.answer == earlier.answer for earlier in _withdrawn_checks(run)):
                return Stop("no_progress")
            _withdraw(run, check)
            return await self.inner.next(run, choices)

        wanted = check.open_question or run.prompt.short_question
        if searches and wanted and wanted not in self._searched and not run.is_last_step:
            self._searched.add(wanted)
            move = await self.inner.next(run, [replace(each, given=wanted) for each in searches])
            if isinstance(move, Search) and move.text == wanted:
                return replace(move, by="gate")
            return move
        return await self.inner.next(run, choices)


def _withdraw(run: Run, check: Check) -> None:
    """A note takes the conclusion's place, and tells the model what the sources say."""
    reason = next(claim.reason for claim in check.claims if claim.verdict == "contradicted")
    run.withdrawn.append(run.pop(Action.BACKTRACK, reason=reason, by="gate"))
    text = wording(run.question, run.prompt.language)("withdrawn")
    run.push(Entry(Action.THOUGHT, text, Span(f" {text}"), check=check), by="gate")


def _withdrawn_checks(run: Run) -> list[Check]:
    return [entry.check for entry in run.withdrawn if entry.check]
