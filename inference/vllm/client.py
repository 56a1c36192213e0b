"""The engine that talks to a vLLM server."""

import asyncio
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from inference.drawing import THINKING_TOKENS, Drawn, reply_past_thinking
from inference.engine import (
    CONVERSATION,
    CannotChoose,
    Capacity,
    EngineError,
    Generation,
    Sampling,
    Selection,
    Token,
    Unreachable,
    walk_options,
)
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.vllm.connection import Connection
from inference.vllm.identity import NotOurVllm, identify
from inference.vllm.replies import cached_tokens_of, tokens_of
from inference.vllm.streaming import STREAMED, Stream
from tcrag_core.output.progress import warn
from tcrag_core.telemetry import model_span

__all__ = ["NotOurVllm", "VllmEngine"]

# vLLM would fill each of these from the model's generation_config.json.
_NEUTRAL = {"top_p": 1.0, "top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0}
_MOST_STOPS = 4  # vLLM takes no more stop strings. `finish` cuts at the others.
_STUCK_CHARACTERS = 32
_BROKEN_OFF = ("abort", "error")
_Until = Callable[[Sequence[Token]], bool] | None


class VllmEngine:
    def __init__(
        self,
        url: str,
        api_key: str | None = None,
        retry_seconds: float = 300,
        has_died: Callable[[], bool] = lambda: False,
        served_model: str | None = None,
        thinking_tokens: int = THINKING_TOKENS,
    ) -> None:
        """Whoever started the server can give `has_died`, so that no request waits in vain.

        `served_model` chooses among the models that the server lists. The default is the first.
        """
        self._served_model = served_model
        self._thinking_tokens = thinking_tokens
        self._server = Connection(url, api_key, retry_seconds, has_died)
        self._url = self._server.url
        self._warned_of_seed = False
        self._stale = False  # whether the server may have changed since it was identified
        self._identifying = threading.Lock()
        self._files = self._identify()
        self.tokenizer = ChatTokenizer(self._files)

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        """Where a schema cannot be enforced, the reply is free. The caller checks it anyway."""
        if sampling.json_schema is None:
            return await self._reply(prompt, sampling)
        try:
            reply = await self._reply(prompt, sampling)
            # JSON allows endless white space, and a model that is held to it may write only that.
            is_stuck = reply.truncated and reply.text[-_STUCK_CHARACTERS:].isspace()
            if not is_stuck:
                return reply
        except EngineError as error:
            # vLLM's grammars lack some keywords, such as `uniqueItems`.
            if " 400: " not in str(error):
                raise
        return await self._reply(prompt, replace(sampling, json_schema=None))

    async def _reply(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        return await reply_past_thinking(
            partial(self._draw, prompt),
            self.tokenizer,
            sampling,
            room=self.context_length - len(prompt),
            thinking_tokens=self._thinking_tokens,
        )

    async def _draw(self, prompt: Sequence[int], sampling: Sampling) -> Drawn:
        constraint = {}
        if sampling.json_schema is not None:
            constraint["structured_outputs"] = {"json": sampling.json_schema}
        reply = await self._complete(
            prompt,
            until=sampling.until,
            max_tokens=sampling.max_tokens,
            temperature=sampling.temperature,
            seed=self._seed(sampling),
            stop=list(sampling.stop[:_MOST_STOPS]),
            stop_token_ids=sorted(self.tokenizer.end_ids),
            logprobs=sampling.top_k,
            **constraint,
        )
        tokens = tokens_of(reply, top_k=sampling.top_k)
        return Drawn(tokens, cached_tokens_of(reply), met_a_limit=_ending_of(reply) == "length")

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        async def pick(start: list[int], allowed: list[int]) -> tuple[int, int]:
            try:
                reply = await self._complete(
                    [*prompt, *start],
                    max_tokens=1,
                    allowed_token_ids=allowed,
                    temperature=sampling.temperature,
                    seed=self._seed(sampling),
                    logprobs=0,
                )
            except EngineError as error:
                if "allowed_token_ids" in str(error):
                    raise CannotChoose(str(error)) from error
                raise
            token_id = tokens_of(reply)[0].id
            if token_id not in allowed:
                raise CannotChoose(f"{self._url} ignores allowed_token_ids.")
            return token_id, len(prompt) + len(start) - cached_tokens_of(reply)

        return await walk_options(options, pick)

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        assert context, "the first token needs something before it"
        reply = await self._complete(
            [*context, *text], max_tokens=0, temperature=0, echo=True, logprobs=top_k
        )
        return tokens_of(reply, start=len(context), top_k=top_k)

    async def aclose(self) -> None:
        await self._server.aclose()

    def require_healthy(self) -> None:
        self._server.get("/health", seconds=3)

    def capacity(self) -> Capacity | None:
        """None for a server that does not say how many sequences it runs."""
        if not self._sequences:
            return None
        cache = re.search(r'kv_cache_size_tokens="(\d+)"', self.metrics())
        cache_tokens = self._replicas * int(cache[1]) if cache else None
        return Capacity(sequences=self._replicas * self._sequences, cache_tokens=cache_tokens)

    def speculation_counters(self) -> dict[str, int]:
        """vLLM's running totals of `drafts`, `draft_tokens` and `accepted_tokens`."""
        metrics = self.metrics()
        names = ("drafts", "draft_tokens", "accepted_tokens")
        return {name: _total(metrics, f"vllm:spec_decode_num_{name}_total") for name in names}

    def metrics(self) -> str:
        """The text of vLLM's /metrics. It is empty if the server has none."""
        reply = self._server.get("/metrics")
        return reply.text if reply else ""

    def _seed(self, sampling: Sampling) -> int | None:
        if self._takes_seeds:
            return sampling.seed
        seed_matters = sampling.seed is not None and sampling.temperature != 0
        if seed_matters and not self._warned_of_seed:
            self._warned_of_seed = True
            warn("the seed is not sent, because it can crash vLLM on a CPU")
        return None

    def _identify(self) -> TokenizerFiles:
        identity = identify(self._server, self._served_model)
        self._model = identity.model
        self._expected = identity.headers
        self.context_length = identity.context_length
        self.fingerprint = identity.fingerprint
        description = identity.description
        self.parameters: int | None = description.get("parameters")
        self._takes_seeds = description.get("takes_seeds", True)
        self._replicas: int = description.get("replicas", 1)
        self._sequences: int | None = description.get("sequences")  # of one replica
        return identity.files

    def _identify_again(self) -> None:
        """A server that was away may be back with other weights, or fewer replicas."""
        with self._identifying:
            if not self._stale:
                return  # Another request has done it meanwhile.
            if self._identify() != self._files:
                raise EngineError(f"{self._url} came back with another tokenizer. Restart tcrag.")
            self._stale = False

    async def _complete(self, prompt: Sequence[int], until: _Until = None, **settings: Any) -> Any:
        with model_span(
            "text_completion",
            provider="vllm",
            model=self._model,
            url=self._url,
            max_tokens=settings["max_tokens"],
            temperature=settings["temperature"],
        ) as span:
            reply = await self._server.patiently(
                lambda: self._complete_once(prompt, settings, until)
            )
            generated = int(reply["usage"].get("completion_tokens") or 0)
            span.tokens(prompt=len(prompt), generated=generated, cached=cached_tokens_of(reply))
            span.finished(truncated=_ending_of(reply) == "length")
        return reply

    async def _complete_once(
        self, prompt: Sequence[int], settings: dict[str, object], until: _Until
    ) -> Any:
        if self._stale:
            await asyncio.to_thread(self._identify_again)
        body = {
            "model": self._model,
            "prompt": list(prompt),
            "return_tokens_as_token_ids": True,
            **_NEUTRAL,
            **settings,
        }
        stream = None
        if until:
            body |= STREAMED
            stream = Stream(until)
        try:
            reply = await self._server.post("/v1/completions", body, self._headers(), stream)
            # A server that shuts down or pauses ends its replies where they are, with status 200.
            if _ending_of(reply) in _BROKEN_OFF:
                raise Unreachable(f"{self._url} broke off its reply ({_ending_of(reply)}).")
            return reply
        except EngineError as error:
            model_is_unknown = " 404: " in str(error)
            if isinstance(error, Unreachable) or model_is_unknown:
                self._stale = True
            raise

    def _headers(self) -> dict[str, str]:
        """They name the model that this client expects, and keep a conversation on one replica."""
        headers = dict(self._expected)
        conversation = CONVERSATION.get()
        if self._replicas > 1 and conversation is not None:
            headers["X-data-parallel-rank"] = str(conversation % self._replicas)
        return headers


def _ending_of(reply: Any) -> str | None:
    reason: str | None = reply["choices"][0].get("finish_reason")
    return reason


def _total(metrics: str, name: str) -> int:
    """The sum of a Prometheus counter, which has a line for each replica."""
    lines = [line for line in metrics.splitlines() if line.startswith(name)]
    return sum(int(float(line.split()[-1])) for line in lines)
