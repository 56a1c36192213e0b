"""What the agent needs from a language model, in token ids."""

import itertools
import secrets
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from inference.spelling import tokens_without_thinking
from inference.tokenizer import ChatTokenizer, Message
from tcrag_core.errors import TcragError

# A conversation's number picks its replica. The first is random, so that processes spread out.
_NUMBERS = itertools.count(secrets.randbelow(1 << 16))
CONVERSATION: ContextVar[int | None] = ContextVar("conversation", default=None)
CANNOT_SCORE = "A chat server gives no log-probabilities of a text that it did not just write."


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
    # The reply should be JSON of this schema. An engine that cannot enforce that ignores it.
    json_schema: dict[str, Any] | None = field(default=None, hash=False)
    # Given the tokens so far, it says that the caller needs no more. An engine may then stop.
    until: "Callable[[Sequence[Token]], bool] | None" = field(default=None, compare=False)


@dataclass(frozen=True)
class Token:
    """Log-probabilities are raw: before temperature, and under no constraint."""

    id: int
    logprob: float  # NaN where a chat server gives none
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


@dataclass(frozen=True)
class Abilities:
    """What an engine can do beside writing a reply. Only a chat server lacks any of these."""

    logprobs: bool = True  # It gives the probability of each token that it writes.
    alternatives: int = sys.maxsize  # It reports at most so many other tokens at each place.
    scores: bool = True  # It gives the probabilities of a text that it did not write.
    continues: bool = True  # It goes on from the middle of a reply that was begun for it.


class Tokenizer(Protocol):
    """A model's `ChatTokenizer`, or what stands in for it with a chat server."""

    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: Sequence[int]) -> str: ...

    def control(self, name: str) -> list[int]: ...

    def chat(self, messages: Sequence[Message], *, open_end: bool = False) -> list[int]: ...

    def turn_marks(self) -> tuple[list[int], list[int]]: ...


class Engine(Protocol):
    @property
    def tokenizer(self) -> Tokenizer: ...

    @property
    def context_length(self) -> int: ...

    @property
    def fingerprint(self) -> str:
        """Names the weights. Equal in process and behind vLLM for one model folder.

        A chat server does not show its weights, so there it names the model and the address.
        """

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
class Sized(Protocol):
    @property
    def parameters(self) -> int | None:
        """About how many the model has. None for a server that does not say."""


@runtime_checkable
class Attending(Protocol):
    """Only a model in this process can show its attention."""

    async def attention(self, context: Sequence[int], text: Sequence[int]) -> NDArray[np.float32]:
        """[text, context and text]: the last layer's weights, averaged over its heads."""


@runtime_checkable
class Served(Protocol):
    def require_healthy(self) -> None:
        """Raise an `EngineError` if the server does not answer. This blocks for a few seconds."""


def abilities_of(engine: Engine) -> Abilities:
    """An engine that lacks something says so in its `abilities`."""
    abilities: Abilities = getattr(engine, "abilities", Abilities())
    return abilities


def can_score(engine: Engine) -> bool:
    return abilities_of(engine).scores


async def walk_options(
    options: Sequence[Sequence[int]],
    pick: Callable[[list[int], list[int]], Awaitable[tuple[int, int]]],
) -> Selection:
    """Choose an option token by token, asking the model only where the options differ.

    `pick(tokens so far, allowed)` returns the next token, and how many tokens it prefilled.
    """
    remaining = list(range(len(options)))  # the options that begin with the tokens so far
    depth = 0
    prefilled = 0
    while len(remaining) > 1:
        assert all(len(options[i]) > depth for i in remaining), "an option is a prefix of another"
        allowed = sorted({options[i][depth] for i in remaining})
        if len(allowed) > 1:
            so_far = list(options[remaining[0]][:depth])
            token, cost = await pick(so_far, allowed)
            remaining = [i for i in remaining if options[i][depth] == token]
            prefilled += cost
        depth += 1
    return Selection(remaining[0], prefilled)


def finish(
    tokenizer: ChatTokenizer, tokens: Sequence[Token], sampling: Sampling, cached_tokens: int
) -> Generation:
    """Cut sampled tokens at the end token or first stop string, alike for both engines."""
    # 1. Keep the tokens before the first end token, but for those of any thought.
    ends = [position for position, token in enumerate(tokens) if token.id in tokenizer.end_ids]
    end = min(ends, default=len(tokens))
    spoken = tokens_without_thinking(tokenizer, tokens[:end])
    tokens = [*spoken, *tokens[end:]]
    ids = [token.id for token in spoken]
    count = len(ids)
    decoded = tokenizer.decode(ids)

    # 2. Keep the text before the first stop string. With none, the token limit may have fallen
    #    inside a Chinese character, whose first bytes decode to U+FFFD.
    stops = [decoded.index(stop) for stop in sampling.stop if stop in decoded]
    text = decoded[: min(stops)] if stops else decoded.rstrip("\ufffd")

    # 3. Drop the last tokens, as long as the others still spell all of that text.
    if text != decoded:
        while count > 0 and tokenizer.decode(ids[: count - 1]).startswith(text):
            count -= 1

    return Generation(
        text=text,
        tokens=tuple(tokens[:count]),
        truncated=not ends and not stops,
        cached_tokens=cached_tokens,
        ending=tuple(tokens[count:]),
    )
