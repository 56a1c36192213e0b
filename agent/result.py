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
    """A passage that the agent read. The answer cites it by its number, as in `[1]`."""

    number: int
    """The number in the answer's citation marks."""

    id: str
    """The passage's identifier, which is the same whenever a search finds it again."""

    text: str
    """The passage's text."""

    source: str
    """Where a reader can look it up, such as a file or a URL."""

    metadata: dict[str, str] = field(default_factory=dict, compare=False)
    """What is known of its file or record, such as its `date` and `edition`."""

    notice: str = ""
    """Warnings about this passage, to show to the reader."""

    origin: Origin = "search"
    """Whether it came from a search, the caller's context or instructions, or a function."""


@dataclass(frozen=True)
class Quote:
    """A sentence of a source that supports or contradicts a claim."""

    number: int
    """The citation number of the passage that holds the sentence."""

    source: str
    """Where a reader can look that passage up."""

    sentence: str
    """The sentence itself."""

    metadata: dict[str, str] = field(default_factory=dict, compare=False)
    """The passage's metadata, such as its `date` and `edition`."""

    origin: Origin = "search"
    """Where the passage came from, as in `Citation.origin`."""


@dataclass(frozen=True)
class ToolCall:
    """A call that the model wants to make. Its arguments have been validated."""

    tool: str
    """The tool's name."""

    arguments: dict[str, Any] = field(hash=False)
    """The arguments by name, as JSON values."""

    @property
    def written_arguments(self) -> str:
        """The arguments as JSON text."""
        return json.dumps(self.arguments, ensure_ascii=False)


@dataclass(frozen=True)
class Claim:
    """One statement of an answer, and whether the sources support it."""

    text: str
    """The statement, which is a sentence of the answer or a part of one."""

    verdict: Verdict
    """What the check found.

    - `supported`: a source says so.
    - `contradicted`: a source says otherwise, or gives another figure.
    - `disputed`: one source says so, and another says otherwise.
    - `not_found`: no source says so, or it is about something else than the question.
    - `unchecked`: the judge is missing or failed.
    """

    risk: float
    """A score from 0 to 1, which is below 0.5 for a supported claim.

    It ranks claims, and is not a probability.
    """

    reason: str = ""
    """Why the claim is not supported, in words for the reader."""

    support: tuple[Quote, ...] = ()
    """The sentences of the sources that support it."""

    against: tuple[Quote, ...] = ()
    """The sentences that contradict it. A disputed claim has both kinds."""


@dataclass(frozen=True)
class Event:
    """One change to the agent's memory stack: an entry was pushed onto it, or popped off it."""

    step: int
    """The number of the step. The question is pushed at step 0."""

    kind: Change
    """Whether the entry was pushed or popped."""

    cause: Action
    """The move that made the change.

    It can differ from `action`: a Conclusion that does not pass is pushed as a Thought, and a
    Summary pops the entry that it replaces.
    """

    action: Action
    """What kind of entry it is. This and `cause` are members of a string enum."""

    text: str
    """The entry's text. For an observation it is the search query, or a call's arguments."""

    state: float
    """The stack's state value after the event. It is infinite until an entry has been scored."""

    depth: int
    """The number of entries on the stack after the event."""

    value: float | None = None
    """The monitor's own score of the entry, if it was scored.

    A Thought's `state` is raised to the threshold, and its `value` is not.
    """

    tool: str | None = None
    """The tool that was searched or called, if any."""

    passages: tuple[Citation, ...] = ()
    """The passages that the entry holds."""

    note: str = ""
    """Why the entry was popped, how its tool failed, or what was cut from it."""

    by: Actor = "model"
    """Who made the change: `model`, or `gate` for the evidence gate and the other aids."""

    figures: dict[str, float] = field(default_factory=dict, hash=False)
    """The figures from which the monitor computed `value`."""

    claims: tuple[Claim, ...] = ()
    """A conclusion's claims, if the `verified` monitor has checked it."""

    is_call: bool = False
    """Whether the observation is the result of a function, and not of a search."""


@dataclass(frozen=True)
class Usage:
    """What answering one question cost."""

    steps: int
    """The number of steps."""

    retrievals: int
    """The number of searches."""

    prompt_tokens: int
    """The length of the prompts, summed over the steps."""

    prefilled_tokens: int
    """The prompt tokens that were not in the KV cache. A monitor's requests are not counted."""

    generated_tokens: int
    """The tokens that the model wrote."""

    seconds: float
    """How long the work took."""

    malformed: int = 0
    """The number of replies in which no legal action could be read."""

    generations: int = 0
    """How many times the model wrote text. Some steps need no writing."""

    check_requests: int = 0
    """The requests to the model that `verified` made. The counts above leave them out."""

    check_tokens: int = 0
    """The tokens that the model prefilled or wrote for those requests."""

    check_seconds: float = 0.0
    """The part of `seconds` that went into checking."""

    calls: int = 0
    """The number of functions that were run."""


@dataclass(frozen=True)
class Result:
    """The answer to a question, with its sources, its check and every step that led to it.

    Read `status` and `notices` before you show `answer`.
    """

    question: str
    """The question that was asked."""

    answer: str
    """The answer's text, with citation marks such as `[1]`.

    An `uncertain` result has one too, which may be the very answer that the check refused.
    """

    status: Status
    """How the work ended.

    - `converged`: the answer passed the monitor's threshold. By default this means that each claim
      was found in the sources. It does not prove the answer right.
    - `uncertain`: no answer passed. `answer` is the best one, and `claims` says what failed.
    - `no_answer`: the model wrote no conclusion, or said that it cannot answer.
    - `error`: the work failed, and `error` says why.
    """

    state: float
    """The monitor's score of the answer, where lower is better.

    For `verified` it is the risk of the weakest claim. It is infinite if nothing was scored.
    """

    monitor: str
    """The name of the monitor that gave that score."""

    sigma: float
    """The threshold that `state` had to be below."""

    citations: tuple[Citation, ...]
    """The passages that the answer cites."""

    trace: tuple[Event, ...]
    """Every push and pop, in order. It includes the context, so treat it as patient data."""

    usage: Usage
    """The steps, tokens and seconds that the question took."""

    error: str | None = None
    """What went wrong, if `status` is `error`."""

    limit: Limit | None = None
    """What ended a run that did not converge.

    `context` means that the model's context was full. `no_progress` means that more steps would not
    help, as when the same answer failed twice.
    """

    calibrated: bool = False
    """Whether a file of `tcrag calibrate` applied to this question.

    If so, `converged` has the error rate that the file states.
    """

    form: Form = "sentence"
    """The kind of answer that was asked for.

    `sentence` is a brief answer, `phrase` a few words, and `text` a full answer with reasons.
    `option` and `options` are the letters of one or several choices.
    """

    tools: dict[str, str] = field(default_factory=dict, hash=False)
    """The description of each search that the model was offered, by its name."""

    kind: Kind = "answer"
    """What sort of reply this is.

    - `answer`: it makes claims.
    - `abstention`: it declines to answer.
    - `clarification`: it asks the user a question.
    - `chat`: it is a greeting or the like.

    The last two can be `converged` with no citation.
    """

    claims: tuple[Claim, ...] = ()
    """Each statement of the answer with its verdict. Only the `verified` monitor gives these."""

    notices: tuple[str, ...] = ()
    """All that was cut or failed on the way, and any warnings about the sources.

    Show them with the answer.
    """

    profile: str = "small"
    """The profile that the agent ran with: `strong` or `small`."""

    filters: tuple[str, ...] = ()
    """The filters that applied to the searches, written as `--filter` takes them."""

    language: Language = "en"
    """The language that the answer was asked for in. The notices are in it too."""

    whole_question: str = ""
    """For a follow-up, the complete question that was searched for and checked against."""

    truncated: bool = False
    """Whether the answer was cut off by a token limit."""

    data: Any = field(default=None, hash=False)
    """With a `schema`, the answer as a Python value.

    `answer` is then its JSON text. A value that failed the check stays in it, so read `status`
    first.
    """

    functions: dict[str, str] = field(default_factory=dict, hash=False)
    """The description of each function that the model was offered, by its name."""

    unapproved: tuple[ToolCall, ...] = ()
    """The calls that needed approval, did not get it, and so were not made."""

    @property
    def conclusions(self) -> list[Event]:
        """The event of each conclusion that the monitor scored, in order, passed or not."""
        valued = (event for event in self.trace if event.kind == "push" and event.value is not None)
        return [event for event in valued if event.cause is Action.CONCLUSION]

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON values, as `tcrag ask --json` prints it.

        An infinite state becomes `None`, since JSON has no infinity.
        """
        return {"version": TRACE_VERSION, **plain(self)}


_RESULT = TypeAdapter(Result)


@dataclass(frozen=True)
class Check:
    """The outcome of checking one answer against its passages. `Verifier.verify` returns it."""

    answer: str
    """The answer with corrected citation marks. Each claim cites just what supports it."""

    risk: float
    """The risk of the weakest claim, from 0 to 1. An answer passes below 0.5."""

    kind: Kind = "answer"
    """What sort of reply this is, as in `Result.kind`."""

    claims: tuple[Claim, ...] = ()
    """Each statement of the answer with its verdict."""

    citations: tuple[Citation, ...] = ()
    """The passages that `answer` cites."""

    notices: tuple[str, ...] = ()
    """Warnings to show with the answer, such as that the judge failed."""

    judge: str = ""
    """The name of the model that judged, if one was needed."""

    open_question: str = ""
    """A search query that could settle what failed."""

    @property
    def supported(self) -> bool:
        """Whether the answer makes claims, and the sources support every one."""
        return self.kind == "answer" and self.risk < RISK_LIMIT

    def to_dict(self) -> dict[str, Any]:
        """The check as JSON values, as `tcrag verify --json` prints it."""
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
