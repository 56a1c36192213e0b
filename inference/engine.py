"""What the agent needs from a language model, in token ids."""

import itertools
import secrets
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from inference.tokenizer import ChatTokenizer
from tcrag_core.errors import TcragError

_NUMBERS = itertools.count(secrets.randbelow(1 << 16))  # so that processes start on any replica
CONVERSATION: ContextVar[int | None] = ContextVar("conversation", default=None)


@contextmanager
def conversation() -> Iterator[None]:
    """The requests made in here share a prefix, so they should meet the same KV cache."""
    token = CONVERSATION.set(next(_NUMBERS))
    try:
        yield
    finally:
        CONVERSATION.reset(token)


class EngineError(TcragError):
    """The model could not be reached, or refused the request."""


class Unreachable(EngineError):
    """The server is down or overloaded, so the same request may succeed later."""


class CannotChoose(EngineError):
    """The server does not constrain decoding, so a choice has to be read from free text."""


@dataclass(frozen=True)
class Sampling:
    """All that shapes a sample. Nothing is inherited from a model's generation_config.json."""

    max_tokens: int = 500
    temperature: float = 0.6
    seed: int | None = None
    stop: tuple[str, ...] = ()
    top_k: int = 0  # how many alternatives to report at each token; it does not limit sampling


@dataclass(frozen=True)
class Token:
    """Log-probabilities are raw: before temperature, and under no constraint."""

    id: int
    logprob: float
    top: tuple[tuple[int, float], ...] = ()  # (id, log-probability), likeliest first


@dataclass(frozen=True)
class Generation:
    text: str
    tokens: tuple[Token, ...]  # those of `text`: no stop string and no end token
    truncated: bool
    cached_tokens: int  # of the prompt
    ending: tuple[Token, ...] = ()  # what followed `tokens`: the stop string or the end token


@dataclass(frozen=True)
class Selection:
    index: int
    prefilled_tokens: int  # what choosing cost: the tokens that were not in the KV cache


@dataclass(frozen=True)
class Capacity:
    """What a server holds at once, over all its replicas."""

    sequences: int
    cache_tokens: int | None  # None where it does not say


class Engine(Protocol):
    @property
    def tokenizer(self) -> ChatTokenizer: ...

    @property
    def context_length(self) -> int: ...

    @property
    def fingerprint(self) -> str:
        """Names the weights. Equal in both engines for one model folder."""

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation: ...

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        """Sample the option that continues `prompt`. None may be a prefix of another."""

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        """Each token of `text`, given `context` and the tokens before it."""

    async def aclose(self) -> None:
        """Release what belongs to the running event loop. The engine can be used again."""


@runtime_checkable
class Attending(Protocol):
    """Only a model in this process can show its attention."""

    async def attention(self, context: Sequence[int], text: Sequence[int]) -> NDArray[np.float32]:
        """[text, context and text]: the last layer's weights, averaged over its heads."""


async def walk_options(
    options: Sequence[Sequence[int]],
    pick: Callable[[list[int], list[int]], Awaitable[tuple[int, int]]],
) -> Selection:
    """Choose token by token, asking only where options part.

    `pick(tokens so far, allowed)` returns the next token, and how many tokens it prefilled.
    """
    alive, depth, prefilled = list(range(len(options))), 0, 0
    while len(alive) > 1:
        assert all(len(options[i]) > depth for i in alive), "an option is a prefix of another"
        allowed = sorted({options[i][depth] for i in alive})
        if len(allowed) > 1:
            token, cost = await pick(list(options[alive[0]][:depth]), allowed)
            alive, prefilled = [i for i in alive if options[i][depth] == token], prefilled + cost
        depth += 1
    return Selection(alive[0], prefilled)


def finish(
    tokenizer: ChatTokenizer, tokens: Sequence[Token], sampling: Sampling, cached_tokens: int
) -> Generation:
    """Cut sampled tokens at the end token or first stop string, alike for both engines."""
    ids = [token.id for token in tokens]
    count = next((i for i, id_ in enumerate(ids) if id_ in tokenizer.end_ids), len(ids))
    text = tokenizer.decode(ids[:count])
    stops = [text.index(stop) for stop in sampling.stop if stop in text]
    truncated = count == len(ids) and not stops
    # The limit may fall inside a Chinese character, whose first bytes decode to U+FFFD.
    kept = text[: min(stops)] if stops else text.rstrip("\ufffd")
    while count and kept != text and tokenizer.decode(ids[: count - 1]).startswith(kept):
        count -= 1
    return Generation(kept, tuple(tokens[:count]), truncated, cached_tokens, tuple(tokens[count:]))
