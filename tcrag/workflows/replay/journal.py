"""Have the model make attempts until enough are kept. Each is stored at once, to resume from."""

import json
import math
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import asdict, dataclass
from itertools import count, islice
from pathlib import Path

from tcrag.workflows.replay.chats import Outcome, Tally
from tcrag_core.chat.training import TrainingMessage
from tcrag_core.errors import explained
from tcrag_core.output.progress import Progress, waiting
from tcrag_core.storage.atomic import writing_to
from tcrag_core.system.tasks import for_each

Attempt = Callable[[int], Awaitable[Outcome]]  # It takes the attempt's number.

_MOST_EFFORT = 4  # With what is left out, at most so many times the wanted tokens are written.
_FEWEST_ATTEMPTS = 6  # So many are allowed in any case.
_TRIAL_ATTEMPTS = 64  # If none of so many is kept, more would be in vain.


@dataclass(frozen=True)
class Goal:
    tokens: int
    most_attempts: int
    usual_tokens: int  # This is a guess for one attempt, until some have been made.
    fewest_kept: int = 1

    def attempts_to_make(self, tally: Tally, at_once: int) -> int:
        """The size of the next round. It is 0 once the goal is reached, or is out of reach."""
        # 1. Estimate the attempts that would reach the goal.
        each = tally.kept_tokens / tally.tried if tally.kept else self.usual_tokens
        wanted = math.ceil((self.tokens - tally.kept_tokens) / each)
        wanted = max(wanted, self.fewest_kept - tally.kept)

        # 2. Keep within the effort that the goal is worth.
        spent_each = tally.spent_tokens / tally.tried if tally.spent_tokens else self.usual_tokens
        affordable = math.ceil((_MOST_EFFORT * self.tokens - tally.spent_tokens) / spent_each)
        affordable = max(affordable, _FEWEST_ATTEMPTS - tally.tried)
        if not tally.kept:
            affordable = min(affordable, max(_TRIAL_ATTEMPTS, at_once) - tally.tried)
        return max(0, min(wanted, affordable, self.most_attempts - tally.tried))


class Journal:
    """A line for each attempt that has been made."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._made: set[int] = set()
        self.tally = Tally()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        self._drop_torn_line()
        for number, outcome in self._lines():
            self._made.add(number)
            self.tally.add(outcome)

    def outcomes(self) -> Iterator[Outcome]:
        return (outcome for _, outcome in self._lines())

    def is_done(self, goal: Goal) -> bool:
        return goal.attempts_to_make(self.tally, at_once=1) == 0

    async def fill(self, goal: Goal, attempt: Attempt, *, at_once: int, label: str) -> None:
        while size := goal.attempts_to_make(self.tally, at_once):
            await self._round(size, attempt, at_once, label)

    async def _round(self, size: int, attempt: Attempt, at_once: int, label: str) -> None:
        progress = Progress(f"{label} (after {self.tally.tried:,})", size, at_once)

        async def make(number: int) -> None:
            self._add(number, await attempt(number))
            progress.advance()

        unmade = (number for number in count() if number not in self._made)
        with waiting(f"the model writes its {label}"):
            await for_each(make, islice(unmade, size), at_once)

    def _add(self, number: int, outcome: Outcome) -> None:
        line = json.dumps({"number": number, **asdict(outcome)})
        with writing_to(self._path), self._path.open("a", encoding="utf-8") as file:
            file.write(line + "\n")
        self._made.add(number)
        self.tally.add(outcome)

    def _drop_torn_line(self) -> None:
        """A kill may have cut the last line short."""
        with self._path.open("r+b") as file:
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))

    def _lines(self) -> Iterator[tuple[int, Outcome]]:
        remedy = "Delete it, and its chats are written again."
        with (
            explained(f"{self._path} is damaged", remedy, ValueError, KeyError, TypeError),
            self._path.open("rb") as file,
        ):
            for line in file:
                stored = json.loads(line)
                chats = [[TrainingMessage(*each) for each in chat] for chat in stored["chats"]]
                yield stored["number"], Outcome(chats, stored["tokens"], stored["fault"])
