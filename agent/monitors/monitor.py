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
    """What a monitor gets to see of a Thought or a Conclusion that is about to be pushed."""

    engine: Engine
    """The model, for a monitor that makes requests of its own."""

    stack: Stack
    """The memory stack. `stack.passages` is the evidence, as `Citation` objects."""

    body: Generation
    """The new `text`, and its `tokens`."""

    judge: Judge
    """What scores the relevance of a passage to the question."""

    form: Form = "sentence"
    """The kind of answer that was asked for."""

    figures: dict[str, float] = field(default_factory=dict)
    """A monitor may note here what it computed its value from. The trace keeps that."""

    action: Action = Action.CONCLUSION
    """Whether the text is a Thought or a Conclusion."""

    was_cut: bool = False
    """Whether the text was cut off by a token limit."""

    review: Review | None = None
    """The state of the claim check, if there is one."""

    resample: Callable[[], Awaitable[list[str]]] | None = None
    """An async function that samples further conclusions from the same prompt."""

    @property
    def logprobs(self) -> list[float]:
        """The raw log-probability of each token of the text, without the action's label.

        Raises:
            TcragError: The chat server gave no log-probabilities.
        """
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
    """The interface for scoring what the model writes. Give yours as `Agent(monitor=...)`.

    The agent stops at a Conclusion whose score is below the threshold. `Measure` is the short way
    to make one.
    """

    @property
    def name(self) -> str:
        """The name that appears as `Result.monitor`."""

    @property
    def sigma(self) -> float:
        """The threshold to use when the settings name none."""

    @property
    def top_k(self) -> int:
        """How many alternatives it needs at each generated token."""

    async def value(self, moment: Moment) -> float:
        """The score of the text in `moment`, where lower is better."""


@dataclass(frozen=True)
class Measure:
    """A `Monitor` that is made from one async function."""

    name: str
    """The name that appears as `Result.monitor`."""

    sigma: float
    """The threshold to use when the settings name none."""

    measure: Callable[[Moment], Awaitable[float]]
    """An async function that takes a `Moment` and returns its score. Lower is better."""

    top_k: int = 0
    """How many alternatives it needs at each generated token."""

    needs_logprobs: bool = False
    """Whether it needs the log-probabilities of the text as the model wrote it.

    If so, an engine that has none is refused before the first question.
    """

    needs_scoring: bool = False
    """Whether it scores a text in another context than it was written in.

    If so, an engine that cannot do that is refused before the first question.
    """

    async def value(self, moment: Moment) -> float:
        """Call `measure` with `moment`."""
        return await self.measure(moment)
