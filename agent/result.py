"""What a question leaves behind: the answer, its sources and every push and pop."""

import math
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Literal

TRACE_VERSION = 1

Status = Literal["converged", "uncertain", "no_answer", "error"]
Change = Literal["push", "pop"]


class Action(StrEnum):
    QUERY = "User_Query"
    THOUGHT = "Thought"
    PLAN = "Plan"
    OBSERVATION = "Tool_Observation"
    BACKTRACK = "Backtrack"
    SUMMARY = "Summary"
    CONCLUSION = "Conclusion"


@dataclass(frozen=True)
class Citation:
    """A passage, under the number by which the answer cites it as [number]."""

    number: int
    id: str
    text: str
    source: str


@dataclass(frozen=True)
class Event:
    """One push or pop of an entry."""

    step: int
    kind: Change
    cause: Action  # what the model chose: a Conclusion may push a Thought, and a Summary pops
    action: Action  # what the entry is
    text: str  # for an observation, the search
    state: float  # after the event; infinite until the first Thought or Conclusion
    depth: int  # of the stack after the event
    value: float | None = None  # the monitor's value of the entry, before any floor
    tool: str | None = None
    passages: tuple[Citation, ...] = ()
    note: str = ""  # why the entry was popped, or how its tool failed


@dataclass(frozen=True)
class Usage:
    steps: int
    retrievals: int
    prompt_tokens: int  # the sum over the steps
    prefilled_tokens: int  # those that the KV cache did not spare; the cppl pass is not counted
    generated_tokens: int
    seconds: float


@dataclass(frozen=True)
class Result:
    question: str
    answer: str
    status: Status
    state: float
    monitor: str
    sigma: float
    citations: tuple[Citation, ...]
    trace: tuple[Event, ...]
    usage: Usage
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values. JSON has no infinity, so an unscored state is null."""
        return {"version": TRACE_VERSION, **_plain(asdict(self))}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Action):
        return value.value
    return None if isinstance(value, float) and not math.isfinite(value) else value
