"""What a monitor is, and what it sees."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from agent.checking.judges.judge import Cost
from agent.checking.verifier import Verifier
from agent.monitors.relevance import Judge
from agent.result import Action, Check, Form
from agent.stack import Stack
from inference.engine import Engine, Generation


@dataclass
class Review:
    """The checking of one question's conclusions."""

    verifier: Verifier
    question: str  # This is whole, even if the model has read only its ends.
    cost: Cost = field(default_factory=Cost)
    seconds: float = 0.0
    latest: Check | None = None  # The monitor leaves its findings here, for the stack.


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
        return [token.logprob for token in self.body.tokens]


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

    async def value(self, moment: Moment) -> float:
        return await self.measure(moment)
