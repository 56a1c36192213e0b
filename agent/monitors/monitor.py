"""What a monitor is, and what it sees."""

import math
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from agent.checking.judges.judge import Cost
from agent.checking.verifier import Verifier
from agent.monitors.relevance import Judge
from agent.result import Action, Check, Form
from agent.stack import Stack
from inference.engine import Engine, Generation
from tcrag_core.errors import TcragError
from tcrag_core.text.language import Language


@dataclass
class Review:
    """The checking of one question's conclusions."""

    verifier: Verifier
    question: str  # This is whole, even if the model has read only its ends.
    cost: Cost = field(default_factory=Cost)
    seconds: float = 0.0
    latest: Check | None = None  # The monitor leaves its findings here, for the stack.
    language: Language | None = None
    history_text: str = ""  # These are the earlier questions.
    searches: Mapping[str, str] = field(default_factory=dict)  # Descriptions go by name.
    lacks_a_call: bool = False  # One that acts on the world was refused, or has failed.


@dataclass(frozen=True)
class Moment:
    """A Thought or a Conclusion that is about to be pushed, and all that a monitor may consult."""

    engine: Engine
    stack: Stack  # `stack.passages` is the evidence, each with a `number`, `text` and `source`.
    body: Generation  # This has the new `text`, and its `tokens`.
    judge: Judge
    form: Form = "sentence"
    # A monitor may note here what it made its value from. The trace keeps that.
    figures: dict[str, float] = field(default_factory=dict)
    action: Action = Action.CONCLUSION
    was_cut: bool = False  # The body ran into the limit of tokens.
    review: Review | None = None
    resample: Callable[[], Awaitable[list[str]]] | None = None  # It gives further conclusions.

    @property
    def logprobs(self) -> list[float]:
        """Of the body's own tokens, as the model gave them. The label is not among them."""
        return logprobs_of(self.body)


def logprobs_of(body: Generation) -> list[float]:
    logprobs = [token.logprob for token in body.tokens]
    if any(math.isnan(logprob) for logprob in logprobs):
        raise TcragError(
            "The monitor needs log-probabilities, and the chat server gave none for this text. "
            "Use agent.monitor=verified, which needs none."
        )
    return logprobs


@runtime_checkable
class Monitor(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def sigma(self) -> float:
        """The threshold to use when the settings name none."""

    @property
    def top_k(self) -> int:
        """How many alternatives it needs at each generated token."""

    async def value(self, moment: Moment) -> float: ...


@dataclass(frozen=True)
class Measure:
    """A monitor that is made from one async function."""

    name: str
    sigma: float
    measure: Callable[[Moment], Awaitable[float]]
    top_k: int = 0
    # An engine that lacks what the monitor needs is refused before the first question.
    needs_logprobs: bool = False  # of the text as the model wrote it
    needs_scoring: bool = False  # of a text in another context than it was written in

    async def value(self, moment: Moment) -> float:
        return await self.measure(moment)
