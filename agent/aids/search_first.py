"""The first step is a search, and for the question itself where that can stand alone.

A small model would search for its own guess, and then copy that as the answer. It would
also search for a greeting, so that is answered at once.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from agent.actions import CONCLUDE, SEARCH_TOKENS, Choice, searches_among
from agent.checking.kinds import needs_no_search, only_greets
from agent.moves import Move
from agent.policy import Policy
from agent.run import Run


@dataclass(frozen=True)
class SearchFirst:
    inner: Policy
    search_tools: Collection[str]  # Any other tool may be a calculator, which takes no question.

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        if CONCLUDE in choices and run.step == 1 and only_greets(run.prompt.question):
            return await self.inner.next(run, [CONCLUDE])
        searches = searches_among(choices)
        may_search = run.step == 1 and searches and _can_afford_a_search(run)
        if may_search and not needs_no_search(run.prompt.question, run.prompt.has_history):
            choices = self._first_choices(run, choices)
        return await self.inner.next(run, choices)

    def _first_choices(self, run: Run, choices: Sequence[Choice]) -> list[Choice]:
        """The model still writes the search for a long question, or one that may lean on others."""
        stands_alone = run.whole_question or not run.prompt.has_history
        given = run.prompt.short_question if stands_alone else ""
        searches = []
        others = []
        for choice in choices:
            if choice.tool in self.search_tools:
                searches.append(replace(choice, given=given))
            elif choice.tool:
                others.append(choice)
        return [*searches, *others]


def _can_afford_a_search(run: Run) -> bool:
    has_another_step = run.step < run.settings.max_steps
    tokens = min(run.room - run.prompt.overhead, run.tokens_left)
    return has_another_step and tokens > SEARCH_TOKENS
