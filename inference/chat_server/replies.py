"""Read a chat completion: its words without the thinking, and the tokens that spell them."""

import math
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import BaseModel, Field

from inference.chat_server.openings import after_label
from inference.chat_server.stand_in import StandInTokenizer, bytes_of, id_of
from inference.engine import Generation, Sampling, Token
from tcrag_core.chat.thinking import MARKS, has_thinking, without_thinking

_TOKENIZER = StandInTokenizer()


class _Alternative(BaseModel):
    token: str
    logprob: float | None  # llama.cpp writes minus infinity as null.
    utf8: list[Annotated[int, Field(ge=0, le=255)]] | None = Field(None, alias="bytes")

    @property
    def spelled(self) -> bytes:
        """Only `bytes` can hold a part of a Chinese character."""
        return bytes(self.utf8) if self.utf8 else self.token.encode(errors="replace")

    @property
    def value(self) -> float:
        return -math.inf if self.logprob is None else self.logprob


class _Reported(_Alternative):
    top_logprobs: list[_Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[_Reported] | None = None


class _Part(BaseModel):
    type: str
    text: str | None = None


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    reasoning_content: Any = None
    reasoning: Any = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Details(BaseModel):
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    completion_tokens_details: _Details | None = None


class _Completion(BaseModel):
    model: str | None = None
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


@dataclass(frozen=True)
class Reply:
    """A count is 0 where the server does not give it."""

    content: str = ""  # This may hold thinking, between tags.
    model: str = ""
    thought_apart: bool = False  # The server took some thinking out of `content`.
    truncated: bool = False
    refusal: str = ""
    reported: tuple[_Reported, ...] = ()
    prompt_tokens: int = 0
    cached_tokens: int = 0
    generated_tokens: int = 0

    @property
    def shows_thinking(self) -> bool:
        """A server that hides the thinking may show only that its tokens went on nothing."""
        spent_on_nothing = self.truncated and not self.content
        return self.thought_apart or has_thinking(self.content) or spent_on_nothing

    @property
    def closes_an_unopened_thought(self) -> bool:
        """Then the chat template opens a thought, as that of DeepSeek-R1 does."""
        is_opened = any(opening in self.content for opening in MARKS)
        return has_thinking(self.content) and not is_opened

    @property
    def alternatives(self) -> int:
        return max((len(token.top_logprobs or ()) for token in self.reported), default=0)


def read_reply(body: object) -> Reply:
    """Raises a ValueError for anything but a chat completion."""
    completion = _Completion.model_validate(body)
    choice = completion.choices[0]
    message = choice.message
    usage = completion.usage or _Usage()
    hidden_tokens = (usage.completion_tokens_details or _Details()).reasoning_tokens
    thought_apart = bool(message.reasoning_content or message.reasoning or hidden_tokens)
    content = message.content or ""
    if isinstance(content, list):
        thought_apart |= any(part.type == "thinking" for part in content)
        content = "".join(part.text or "" for part in content if part.type == "text")
    refusal = message.refusal or ""
    if choice.finish_reason == "content_filter":
        refusal = "its content filter stopped the reply"
    return Reply(
        content=content.encode(errors="replace").decode(),
        model=completion.model or "",
        thought_apart=thought_apart,
        truncated=choice.finish_reason in ("length", "model_length"),
        refusal=refusal,
        reported=tuple((choice.logprobs or _Logprobs()).content or ()),
        prompt_tokens=usage.prompt_tokens or 0,
        cached_tokens=(usage.prompt_tokens_details or _Details()).cached_tokens or 0,
        generated_tokens=usage.completion_tokens or 0,
    )


def generation_of(reply: Reply, label: str, sampling: Sampling, *, may_overrun: bool) -> Generation:
    """What follows `label`, up to a stop string. With `may_overrun`, also to the token limit."""
    # 1. Leave out the thinking, the label and the space after it.
    said = without_thinking(reply.content).strip()
    start = after_label(said, label, sampling.stop)
    text = said[start:].lstrip()
    start = len(said) - len(text)

    # 2. The server was sent no stop string, since one would end the thinking too.
    stops = [text.index(stop) for stop in sampling.stop if stop in text]
    truncated = reply.truncated and not stops
    text = text[: min(stops)] if stops else text.rstrip("\ufffd")
    tokens = _reported_tokens(reply, said, start, text, sampling.top_k)
    if tokens is None:
        tokens = [Token(id_, math.nan) for id_ in _TOKENIZER.encode(text)]

    # 3. What a model did not need for thinking, it may have spent on a longer reply.
    is_known_to_fit = 0 < reply.generated_tokens <= sampling.max_tokens
    if may_overrun and not is_known_to_fit and len(tokens) > sampling.max_tokens:
        tokens = tokens[: sampling.max_tokens]
        text = _TOKENIZER.decode([token.id for token in tokens]).rstrip("\ufffd")
        truncated = True

    if label and tokens:  # A body starts with a space, as it does in the other engines.
        text = f" {text}"
        tokens[0] = replace(tokens[0], id=id_of(b" " + bytes_of(tokens[0].id)))
    return Generation(text, tuple(tokens), truncated=truncated, cached_tokens=0)


def _reported_tokens(
    reply: Reply, said: str, start: int, text: str, top_k: int
) -> list[Token] | None:
    """The server's tokens for `text`, which stands at `start` in `said`. None if it has none.

    Servers list the tokens of the thinking too, and that may hold a draft in the very same words.
    """
    pieces = [token.spelled for token in reply.reported]
    first = b"".join(pieces).rfind(said.rstrip("\ufffd").encode())
    if first < 0 or not pieces:
        return None
    first += len(said[:start].encode())
    last = first + len(text.encode())
    tokens = []
    offset = 0
    for reported, piece in zip(reply.reported, pieces, strict=True):
        inside = piece[max(first - offset, 0) : max(last - offset, 0)]
        offset += len(piece)
        if inside:
            tokens.append(Token(id_of(inside), reported.value, _likeliest(reported, top_k)))
    return tokens


def _likeliest(token: _Reported, top_k: int) -> tuple[tuple[int, float], ...]:
    ordered = sorted(token.top_logprobs or (), key=lambda each: each.value, reverse=True)
    possible = [each for each in ordered[:top_k] if math.isfinite(each.value)]
    return tuple((id_of(each.spelled), each.value) for each in possible)
