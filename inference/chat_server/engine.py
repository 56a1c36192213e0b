"""The engine that asks a chat server, through /v1/models and /v1/chat/completions alone."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from inference.chat_server.client import Busy, ChatClient, Refused
from inference.chat_server.dialect import learn_dialect
from inference.chat_server.listing import ModelCard, Server
from inference.chat_server.openings import asking_for
from inference.chat_server.replies import Reply, generation_of
from inference.chat_server.stand_in import StandInTokenizer
from inference.chat_server.truncation import TruncationWatch
from inference.engine import (
    CANNOT_SCORE,
    Abilities,
    CannotChoose,
    EngineError,
    Generation,
    Sampling,
    Selection,
    Token,
    Unreachable,
)
from inference.patience import Patience
from inference.tokenizer import Message
from tcrag_core.chat.thinking import has_thinking, without_thinking
from tcrag_core.output.progress import say, warn
from tcrag_core.system.tasks import run_to_its_end
from tcrag_core.telemetry import model_span

DEFAULT_CONTEXT = 8192
_COUNTING = Sampling(max_tokens=16, temperature=0)


class ChatServerEngine:
    def __init__(
        self,
        server: Server,
        *,
        served_model: str | None,
        context_length: int | None,
        thinking_tokens: int,
        retry_seconds: float,
    ) -> None:
        self.tokenizer = StandInTokenizer()
        self._server = server
        self._client = ChatClient(server)
        self._patience = Patience(retry_seconds)
        self._served_model = served_model
        self._stated_context = context_length
        self._thinking_tokens = thinking_tokens
        self._stale = False  # whether the server may have changed since it was identified
        self._identifying: asyncio.Task[None] | None = None
        run_to_its_end(self._meet(server.card(served_model)))

    @property
    def context_length(self) -> int:
        """A model that thinks needs a part of its context for that."""
        if self._thinks:
            return self._context - min(self._thinking_tokens, self._context // 4)
        return self._context

    @property
    def fingerprint(self) -> str:
        """A hosted API replies under the name of the version that an alias stands for."""
        name = self._replies_as or self._card.id
        return f"{name}{self._card.build} at {self._server.address}"

    @property
    def parameters(self) -> int | None:
        return self._card.parameters

    @property
    def abilities(self) -> Abilities:
        dialect = self._dialect
        return Abilities(dialect.logprobs, dialect.alternatives, scores=False, continues=False)

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        messages, begun = self.tokenizer.conversation(prompt)
        messages, label = asking_for(begun, messages)
        asked = replace(sampling, max_tokens=sampling.max_tokens + self._label_tokens(label))

        # 1. A model that turns out to think is asked again, with room for that.
        room = self._room_to_think(len(prompt), asked)
        reply = await self._ask(messages, asked, room)
        self._learn_from(reply)
        if reply.truncated and self._room_to_think(len(prompt), asked) > room:
            room = self._room_to_think(len(prompt), asked)
            reply = await self._ask(messages, asked, room)
            self._learn_from(reply)

        # 2. Refuse what cannot be relied on.
        if reply.content:
            await self._watch.require_whole(len(prompt), reply.prompt_tokens)
        if reply.refusal:
            raise EngineError(f"{self._server.url} would not answer: {reply.refusal[:500]}")
        if self._ends_in_thought(reply):
            raise EngineError(
                f"{self._card.id} thought for all of its {asked.max_tokens + room:,} tokens, and "
                "gave no reply. Raise serve.thinking_tokens, give the server a longer context, or "
                "turn thinking off there."
            )

        may_overrun = room > 0 or not self._dialect.limit_field
        generation = generation_of(reply, label, sampling, may_overrun=may_overrun)
        cached_share = min(reply.cached_tokens / max(reply.prompt_tokens, 1), 1)
        return replace(generation, cached_tokens=int(cached_share * len(prompt)))

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        raise CannotChoose("A chat server cannot be held to a list of labels.")

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        raise EngineError(CANNOT_SCORE)

    async def aclose(self) -> None:
        await self._client.aclose()

    def require_healthy(self) -> None:
        self._server.refreshed(seconds=3).card(self._served_model)

    def _label_tokens(self, label: str) -> int:
        return len(self.tokenizer.encode(f"**{label}**")) if label else 0

    def _room_to_think(self, prompt_tokens: int, sampling: Sampling) -> int:
        if not self._thinks:
            return 0
        free = self._context - prompt_tokens - sampling.max_tokens
        return max(min(self._thinking_tokens, free), 0)

    def _learn_from(self, reply: Reply) -> None:
        self._replies_as: str = reply.model or self._replies_as
        self._starts_in_thought |= reply.closes_an_unopened_thought
        self._thinks |= reply.shows_thinking

    def _ends_in_thought(self, reply: Reply) -> bool:
        if not reply.truncated:
            return False
        if self._starts_in_thought and not has_thinking(reply.content):
            return True
        return reply.shows_thinking and not without_thinking(reply.content).strip()

    async def _ask(self, messages: Sequence[Message], sampling: Sampling, room: int) -> Reply:
        sampling = replace(sampling, max_tokens=sampling.max_tokens + room)
        with model_span(
            "chat",
            provider="openai",
            model=self._card.id,
            url=self._server.url,
            max_tokens=sampling.max_tokens,
            temperature=sampling.temperature,
        ) as span:
            reply = await self._patience.run(partial(self._ask_once, messages, sampling))
            span.tokens(
                prompt=reply.prompt_tokens,
                generated=reply.generated_tokens,
                cached=reply.cached_tokens,
            )
            span.finished(truncated=reply.truncated)
        return reply

    async def _ask_once(self, messages: Sequence[Message], sampling: Sampling) -> Reply:
        if self._stale:
            await self._identify_again()
        try:
            request = self._dialect.request(messages, sampling)
            return await self._client.complete(self._card.id, request)
        except Refused:
            if not sampling.json_schema:
                raise
            # Servers differ in the schemas that they take, and the caller validates the reply.
            return await self._ask_once(messages, replace(sampling, json_schema=None))
        except Busy:
            raise
        except Unreachable:
            self._stale = True
            raise

    async def _count(self, text: str) -> int:
        reply = await self._ask([("user", text)], _COUNTING, room=0)
        return reply.prompt_tokens

    async def _meet(self, card: ModelCard) -> None:
        try:
            await self._patience.run(partial(self._identify, card))
        finally:
            await self.aclose()
        url = self._server.url
        if not card.context_length and not self._stated_context:
            say(
                f"{url} does not tell its context length, so {DEFAULT_CONTEXT:,} tokens are "
                "assumed. serve.context_length sets it."
            )
        if self._stated_context and self._stated_context > self._context:
            warn(f"{url} holds {self._context:,} tokens, fewer than serve.context_length")
        if not self._dialect.temperature:
            warn(f"{url} takes no temperature, so it samples at its own")
        if not self._dialect.seed:
            warn(f"{url} takes no seed, so a run cannot be repeated")

    async def _identify(self, card: ModelCard) -> None:
        self._dialect, greeting = await learn_dialect(self._client, card.id)
        self._card = card
        known = [length for length in (card.context_length, self._stated_context) if length]
        self._context: int = min(known, default=DEFAULT_CONTEXT)
        self._watch = TruncationWatch(
            self._server.url, self._context, is_told=bool(card.context_length), count=self._count
        )
        self._replies_as = greeting.model
        self._thinks: bool = greeting.shows_thinking
        self._starts_in_thought: bool = greeting.closes_an_unopened_thought
        self._stale = False

    async def _identify_again(self) -> None:
        """A server that was away may be back with another model. All requests share one look."""

        async def look() -> None:
            server = await asyncio.to_thread(self._server.refreshed)
            await self._identify(server.card(self._served_model))

        task = self._identifying
        if task is None or task.done() or task.get_loop() is not asyncio.get_running_loop():
            task = asyncio.create_task(look())
            self._identifying = task
        await asyncio.shield(task)
