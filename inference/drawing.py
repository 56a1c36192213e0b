"""Draw a reply from a model that may think first. Both engines that work on tokens do it so."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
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
        return reply
    if sampling.until and sampling.until(drawn.tokens):
        return reply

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
    return reply


def _has_thought(tokenizer: ChatTokenizer, drawn: Drawn) -> bool:
    return has_thinking(tokenizer.decode([token.id for token in drawn.tokens]))
