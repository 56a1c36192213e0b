"""What the gate asks beside its own probes.

`evaluation` makes these, and pretraining may not import it. So they are handed to the worker.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol


class ExamQuestion(Protocol):
    @property
    def name(self) -> str:
        """Two checks are compared on the questions whose names they share."""

    @property
    def prompt(self) -> list[int]: ...

    @property
    def options(self) -> list[list[int]]: ...

    @property
    def right(self) -> int: ...

    @property
    def lists_options(self) -> bool: ...


class Trial(Protocol):
    """One attempt at the cases of the agent's protocol."""

    def prompts(self) -> list[list[int]]: ...

    def hear(self, replies: Sequence[Sequence[int]]) -> None: ...

    def outcomes(self) -> dict[str, dict[str, bool]]: ...

    def samples(self) -> list[tuple[str, str, bool]]: ...


@dataclass(frozen=True)
class Questions:
    exam: Sequence[ExamQuestion] = ()
    exam_is_excluded: bool = True  # whether the corpus was packed without the exam
    new_trial: Callable[[], Trial] | None = None
