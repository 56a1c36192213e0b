"""Which parts of a request a server takes. Each words its refusals differently, so we try them.

This is what happens when a server refuses a part:
- The text of a system message opens the first user message.
- `max_tokens` is sent as `max_completion_tokens`. If that fails too, the reply is cut here.
- `temperature` and `seed` are left out, with a warning.
- Without `logprobs`, the monitors and baselines that need them are refused.
- Without `chat_template_kwargs`, the model may think.
- A request whose JSON schema is refused is sent again without it. The caller validates the reply.

`stop` is never sent, since it would also end a thought. Stop strings are applied here.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from inference.chat_server.client import ChatClient, Refused
from inference.chat_server.replies import Reply
from inference.engine import Sampling
from inference.tokenizer import Message
from tcrag_core.chat.thinking import SWITCHES

_MOST_ALTERNATIVES = 20
_FEW_ALTERNATIVES = 5  # Some hosted APIs give no more.
_SEEDS = 2**31
_TRIAL = (("system", "You are brief."), ("user", "Say hello."))
_TRIAL_SAMPLING = Sampling(max_tokens=512, temperature=0, seed=0, top_k=_MOST_ALTERNATIVES)


@dataclass(frozen=True)
class Dialect:
    limit_field: str | None = "max_tokens"
    system_turn: bool = True
    temperature: bool = True
    seed: bool = True
    thinking_switch: bool = True  # vLLM, SGLang and llama.cpp hand it to the chat template.
    logprobs: bool = True
    alternatives: int = _MOST_ALTERNATIVES

    def request(self, messages: Sequence[Message], sampling: Sampling) -> dict[str, Any]:
        if not self.system_turn:
            messages = _without_system_turn(messages)
        body: dict[str, Any] = {
            "messages": [{"role": role, "content": content} for role, content in messages]
        }
        if self.limit_field:
            body[self.limit_field] = sampling.max_tokens
        if self.temperature:
            body["temperature"] = sampling.temperature
        if self.seed and sampling.seed is not None:
            body["seed"] = sampling.seed % _SEEDS
        if self.thinking_switch:
            body["chat_template_kwargs"] = SWITCHES
        if self.logprobs:
            body["logprobs"] = True
        if self.alternatives:  # With 0, llama.cpp would leave out the token's own too.
            body["top_logprobs"] = min(max(sampling.top_k, 1), self.alternatives)
        if sampling.json_schema:
            schema = {"name": "reply", "schema": sampling.json_schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body


_PLAINEST = Dialect(
    limit_field=None,
    system_turn=False,
    temperature=False,
    seed=False,
    thinking_switch=False,
    logprobs=False,
    alternatives=0,
)
# Where a server takes two values of one field, the later one is used.
_ADDITIONS: tuple[dict[str, Any], ...] = (
    {"system_turn": True},
    {"temperature": True},
    {"seed": True},
    {"thinking_switch": True},
    {"logprobs": True},
    {"logprobs": True, "alternatives": _FEW_ALTERNATIVES},
    {"logprobs": True, "alternatives": _MOST_ALTERNATIVES},
)


async def learn_dialect(client: ChatClient, model: str) -> tuple[Dialect, Reply]:
    """Also gives the reply to a greeting. A server that takes everything is asked only once."""

    async def greet(dialect: Dialect) -> Reply:
        return await client.complete(model, dialect.request(_TRIAL, _TRIAL_SAMPLING))

    async def takes(dialect: Dialect) -> bool:
        try:
            await greet(dialect)
        except Refused:
            return False
        return True

    dialect = Dialect()
    try:
        reply = await greet(dialect)
    except Refused:
        # 1. Find its name for the limit of tokens.
        dialect = _PLAINEST
        for name in ("max_tokens", "max_completion_tokens"):
            if await takes(replace(_PLAINEST, limit_field=name)):
                dialect = replace(_PLAINEST, limit_field=name)
                break
        else:
            await greet(dialect)  # If it refuses even this, its own words say why.

        # 2. Try each other part by itself, and then those that it took together.
        taken = await asyncio.gather(*(takes(replace(dialect, **each)) for each in _ADDITIONS))
        for addition, is_taken in zip(_ADDITIONS, taken, strict=True):
            if is_taken:
                dialect = replace(dialect, **addition)
        reply = await greet(dialect)

    # A server may take the request for log-probabilities, and still give none.
    alternatives = min(dialect.alternatives, reply.alternatives)
    return replace(dialect, logprobs=bool(reply.reported), alternatives=alternatives), reply


def _without_system_turn(messages: Sequence[Message]) -> list[Message]:
    instructions = [content for role, content in messages if role == "system"]
    (role, first), *rest = [message for message in messages if message[0] != "system"]
    return [(role, "\n\n".join([*instructions, first])), *rest]
