"""Draw a reply from a model that may think first. Both engines that work on tokens do it so."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from inference.engine import Generation, Sampling, Token, finish
from inference.tokenizer import ChatTokenizer
from tcrag_core.chat.thinking import has_thinking
from tcrag_core.output.progress import warn

THINKING_TOKENS = 4096


class Drawn(NamedTuple):
    """The tokens as they were sampled, with any thought, stop string and end token."""

    tokens: Sequence[Token]
    cached_tokens: int  # of the prompt
    met_a_limit: bool = False  # The server says so. Its own limit may be below the request's.


@dataclass(frozen=True)
class CutShort(Generation):
    """A reply that a limit has cut, although it has fewer tokens than were asked for.

    A thought took its room, or the server has a lower limit of its own.
    """

    @classmethod
    def of(cls, reply: Generation) -> "CutShort":
        return cls(reply.text, reply.tokens, True, reply.cached_tokens, reply.ending)


async def reply_past_thinking(
    draw: Callable[[Sampling], Awaitable[Drawn]],
    tokenizer: ChatTokenizer,
    sampling: Sampling,
    *,
    room: int,
    thinking_tokens: int,
) -> Generation:
    """Stop strings and `max_tokens` apply to what follows a thought, and not to the thought.

    `room` is the number of tokens that the context holds after the prompt.
    """
    # 1. The prompt asks for no thought, so one request is mostly enough. A model that always
    #    thinks may go on thinking all the same, which only a later closing mark shows.
    drawn = await draw(replace(sampling, stop=()) if tokenizer.always_thinks else sampling)
    reply = finish(tokenizer, drawn.tokens, sampling, drawn.cached_tokens)
    if not reply.truncated or not _has_thought(tokenizer, drawn):
        return _marked_if_cut(reply, drawn, sampling.max_tokens)
    if sampling.until and sampling.until(drawn.tokens):
        return _marked_if_cut(reply, drawn, sampling.max_tokens)

    # 2. A stop string or the limit ended the reply early, so ask again with room to think.
    max_tokens = min(sampling.max_tokens + thinking_tokens, room)
    roomy = await draw(replace(sampling, max_tokens=max_tokens, stop=()))
    reply = finish(tokenizer, roomy.tokens, sampling, drawn.cached_tokens)
    if reply.truncated and not reply.tokens:
        warn(
            f"the model was still thinking after {max_tokens:,} tokens, so its reply is empty. "
            "serve.thinking_tokens and the context's length set that limit."
        )
    if len(reply.tokens) > sampling.max_tokens:
        return finish(tokenizer, reply.tokens[: sampling.max_tokens], sampling, drawn.cached_tokens)
    return _marked_if_cut(reply, roomy, max_tokens)


def _marked_if_cut(reply: Generation, drawn: Drawn, max_tokens: int) -> Generation:
    met_a_limit = drawn.met_a_limit or len(drawn.tokens) >= max_tokens
    is_short = len(reply.tokens) + len(reply.ending) < max_tokens
    return CutShort.of(reply) if reply.truncated and met_a_limit and is_short else reply


def _has_thought(tokenizer: ChatTokenizer, drawn: Drawn) -> bool:
    return has_thinking(tokenizer.decode([token.id for token in drawn.tokens]))
