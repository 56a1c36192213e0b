"""What a question leaves behind: the answer, its sources and every push and pop."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from tcrag_core.errors import TcragError, first_line
from tcrag_core.text.language import Language, language_of

TRACE_VERSION = 1
RISK_LIMIT = 0.5  # A claim is supported if its risk is below this.
NOT_APPROVED = "not approved"  # This is the note of a call that was not made.
_MAX_TRACE_BYTES = 64 << 20

Form = Literal["sentence", "phrase", "list", "yes_no", "yes_no_maybe", "option", "options", "text"]
Status = Literal["converged", "uncertain", "no_answer", "error"]
Limit = Literal["steps", "tokens", "seconds", "context", "no_progress"]
Kind = Literal["answer", "abstention", "clarification", "chat"]
Verdict = Literal["supported", "contradicted", "disputed", "not_found", "unchecked"]
Actor = Literal["model", "gate"]
Change = Literal["push", "pop"]
Origin = Literal["search", "context", "instructions", "tool"]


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
    metadata: dict[str, str] = field(default_factory=dict, compare=False)  # Such as its `date`.
    notice: str = ""  # This is its tool's warning for the reader.
    origin: Origin = "search"


@dataclass(frozen=True)
class Quote:
    """One sentence of the passage with this number."""

    number: int
    source: str
    sentence: str
    metadata: dict[str, str] = field(default_factory=dict, compare=False)  # This is the passage's.
    origin: Origin = "search"


@dataclass(frozen=True)
class ToolCall:
    """A tool, and the valid arguments that the model has written for it."""

    tool: str
    arguments: dict[str, Any] = field(hash=False)

    @property
    def written_arguments(self) -> str:
        return json.dumps(self.arguments, ensure_ascii=False)


@dataclass(frozen=True)
class Claim:
    """One statement of an answer, and what the sources make of it."""

    text: str
    verdict: Verdict
    risk: float  # This is from 0 to 1, and below one half for a supported claim.
    reason: str = ""  # This says why it is not supported, in the language of the question.
    support: tuple[Quote, ...] = ()
    against: tuple[Quote, ...] = ()  # A disputed claim has both.


@dataclass(frozen=True)
class Event:
    """One push or pop of an entry."""

    step: int
    kind: Change
    cause: Action  # This was the move. A Conclusion may push a Thought, and a Summary pops.
    action: Action  # This is what the entry is.
    text: str  # For an observation, this is the search, or a call's arguments.
    state: float  # This holds after the event. It is infinite until something has been valued.
    depth: int  # The stack has so many entries after the event.
    value: float | None = None  # This is the monitor's value of the entry, before any floor.
    tool: str | None = None
    passages: tuple[Citation, ...] = ()
    note: str = ""  # This says why it was popped, how its tool failed, or what was cut from it.
    by: Actor = "model"
    figures: dict[str, float] = field(default_factory=dict, hash=False)  # These made `value`.
    claims: tuple[Claim, ...] = ()  # A conclusion has these, once `verified` has checked it.
    is_call: bool = False  # The observation is a function's result, and no search's.


@dataclass(frozen=True)
class Usage:
    steps: int
    retrievals: int
    prompt_tokens: int  # This is the sum over the steps.
    prefilled_tokens: int  # The KV cache did not spare these. A monitor's requests are not counted.
    generated_tokens: int
    seconds: float
    malformed: int = 0  # No legal action could be read in so many replies.
    generations: int = 0  # The model wrote so many times. Some steps need no writing.
    check_requests: int = 0  # `verified` made so many requests to the model, beside the above.
    check_tokens: int = 0  # The model prefilled or wrote so many tokens for those.
    check_seconds: float = 0.0  # Checking took so much of `seconds`.
    calls: int = 0  # So many functions were run.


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
    limit: Limit | None = None  # This ended a run that did not converge.
    calibrated: bool = False  # If so, `converged` has the error rate of a threshold file.
    form: Form = "sentence"
    tools: dict[str, str] = field(default_factory=dict, hash=False)  # Descriptions go by name.
    kind: Kind = "answer"
    claims: tuple[Claim, ...] = ()  # Only the `verified` monitor gives these.
    notices: tuple[str, ...] = ()  # These say what was cut or failed.
    profile: str = "small"  # This is the `agent.profile` that the run had.
    filters: tuple[str, ...] = ()  # These held for its searches, as `--filter` takes them.
    language: Language = "en"  # The answer was asked for in this, and the notices are in it.
    whole_question: str = ""  # A follow-up was searched and checked as this.
    truncated: bool = False  # The answer ran into a limit of tokens.
    data: Any = field(default=None, hash=False)  # With a schema, `answer` is this as JSON.
    functions: dict[str, str] = field(default_factory=dict, hash=False)  # This is like `tools`.
    unapproved: tuple[ToolCall, ...] = ()  # These calls needed an approval, and were not made.

    @property
    def conclusions(self) -> list[Event]:
        """Each that the monitor valued, in order, whether it passed or not."""
        valued = (event for event in self.trace if event.kind == "push" and event.value is not None)
        return [event for event in valued if event.cause is Action.CONCLUSION]

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON values. JSON has no infinity, so an unscored state is null."""
        return {"version": TRACE_VERSION, **plain(self)}


_RESULT = TypeAdapter(Result)


@dataclass(frozen=True)
class Check:
    """What came of checking one answer."""

    answer: str  # This has the citation marks that its claims have earned, and no others.
    risk: float  # This is that of the weakest claim.
    kind: Kind = "answer"
    claims: tuple[Claim, ...] = ()
    citations: tuple[Citation, ...] = ()
    notices: tuple[str, ...] = ()
    judge: str = ""  # This names the model that judged, if one was needed.
    open_question: str = ""  # A search for this could settle what failed.

    @property
    def supported(self) -> bool:
        """Whether it makes claims, and the sources bear out every one."""
        return self.kind == "answer" and self.risk < RISK_LIMIT

    def to_dict(self) -> dict[str, Any]:
        shown = ("risk", "kind", "answer", "claims", "notices", "judge")
        return {"supported": self.supported} | {name: plain(getattr(self, name)) for name in shown}


def result_of(stored: dict[str, Any]) -> Result:
    """The inverse of `Result.to_dict`."""

    def scored(holder: dict[str, Any]) -> dict[str, Any]:
        return holder | {"state": math.inf if holder["state"] is None else holder["state"]}

    trace = [scored(event) for event in stored["trace"]]
    language = stored.get("language") or language_of(stored["question"])
    return _RESULT.validate_python(scored(stored) | {"trace": trace, "language": language})


def stored_trace(stored: Any, name: object) -> Result:
    """`result_of` for JSON from outside, which errors call `name`."""
    try:
        if isinstance(stored, bytes):
            stored = json.loads(stored)
        version = stored["version"]
        if version > TRACE_VERSION:
            raise TcragError(f"{name} is a trace of version {version}. Upgrade tcrag to read it.")
        return result_of(stored)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise TcragError(
            f"{name} is not a trace ({first_line(error)}). `tcrag ask --json` writes one."
        ) from None


def read_trace(path: Path) -> Result:
    """The result that `to_dict` wrote to a JSON file."""
    if path.stat().st_size > _MAX_TRACE_BYTES:
        raise TcragError(f"{path} is over 64 MiB, too large for a trace.")
    return stored_trace(path.read_bytes(), path)


def plain(value: Any) -> Any:
    """A result, or any part of one, in JSON's values."""
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, Action):
        return value.value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
