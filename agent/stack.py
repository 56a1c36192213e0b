"""The memory stack and its state value (sections 3, 5.1 and 5.2.1)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from agent.result import Action, Check, Citation
from inference.chat import Span

_NOTHING = Span("")


@dataclass(frozen=True)
class Entry:
    action: Action
    text: str
    written: Span = _NOTHING  # This is how `text` stands in later prompts.
    value: float | None = None
    tool: str | None = None
    passages: tuple[Citation, ...] = ()
    note: str = ""
    doubted: bool = False  # It was a Conclusion, and did not pass the threshold.
    figures: Mapping[str, float] = field(default_factory=dict, compare=False)  # These made `value`.
    check: Check | None = None  # This is what `verified` found. The model is told what failed.
    was_cut: bool = False  # Its text or its passages met a limit of tokens.
    is_call: bool = False  # Its `tool` is a function, and its `text` the arguments.


class _Frame(NamedTuple):
    entry: Entry
    state: float


class Stack:
    """Each entry stands with the state value that held after it, so a pop restores the last."""

    def __init__(self, query: str, sigma: float, given: tuple[Citation, ...] = ()) -> None:
        """The instructions and the context are `given` with the query, and stay as it does."""
        self.sigma = sigma
        bottom = Entry(Action.QUERY, query, passages=given)
        self._frames = [_Frame(bottom, state=math.inf)]  # Lines 3 and 4.

    def __len__(self) -> int:
        return len(self._frames)

    @property
    def entries(self) -> list[Entry]:
        return [frame.entry for frame in self._frames]

    @property
    def top(self) -> Entry:
        return self._frames[-1].entry

    @property
    def state(self) -> float:
        return self._frames[-1].state

    @property
    def converged(self) -> bool:
        return self.state < self.sigma

    @property
    def passages(self) -> list[Citation]:
        return [passage for entry in self.entries for passage in entry.passages]

    @property
    def found(self) -> list[Citation]:
        """The passages that searches have brought."""
        return [passage for passage in self.passages if passage.origin == "search"]

    def push(self, entry: Entry, state: float | None = None) -> None:
        """With no `state`, the state value stays as it is."""
        self._frames.append(_Frame(entry, self.state if state is None else state))

    def pop(self) -> Entry:
        assert len(self) > 1, "the query is never popped"
        return self._frames.pop().entry
