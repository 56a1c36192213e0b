"""A search that was popped is named in the prompt, and is never made again.

After the paper's Backtrack the prompt is as it was before, so the model would repeat the search.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from agent.actions import Choice
from agent.moves import Backtrack, Move, Search
from agent.policy import Policy
from agent.result import Action
from agent.run import Run
from agent.searching import Retriever
from agent.stack import Entry
from knowledge.words import words

REPEATED = "discarded before"
_MOST_REPEATS = 2


@dataclass(frozen=True)
class RememberDiscards:
    """It also withdraws a tool once the model has twice repeated a discarded search of it."""

    inner: Policy
    repeats: Counter[str | None]  # `RefuseDiscards` counts these, by tool.

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        offered = [choice for choice in choices if self.repeats[choice.tool] < _MOST_REPEATS]
        move = await self.inner.next(run, offered)
        if isinstance(move, Backtrack):
            popped = reversed(run.stack.entries[-move.pops :])
            run.discarded += [entry for entry in popped if entry.tool and not entry.is_call]
        return move


@dataclass(frozen=True)
class RefuseDiscards:
    inner: Retriever
    repeats: Counter[str | None]

    async def observe(self, run: Run, search: Search) -> Entry:
        entry = search.entry()
        if not any(_key(entry) == _key(discarded) for discarded in run.discarded):
            return await self.inner.observe(run, search)
        self.repeats[search.tool] += 1
        run.push(entry)
        run.pop(Action.BACKTRACK, reason=REPEATED, by="gate")
        return entry


def _key(search: Entry) -> tuple[str | None, ...]:
    """Equal for searches that differ only in case, punctuation or the order of their words."""
    return (search.tool, *sorted(word.key for word in words(search.text)))
