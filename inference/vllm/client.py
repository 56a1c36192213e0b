"""The engine that talks to a vLLM server."""

import asyncio
import re
import threading
from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any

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
    finish,
    walk_options,
)
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.vllm.connection import Connection
from inference.vllm.server_hook.tcrag_vllm_hook import EXPECTED, ROUTE
from tcrag_core import models
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import warn

# vLLM would fill each of these from the model's generation_config.json.
_NEUTRAL = {"top_p": 1.0, "top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0}


class VllmEngine:
    def __init__(
        self,
        url: str,
        api_key: str | None = None,
        retry_seconds: float = 300,
        has_died: Callable[[], bool] = lambda: False,
    ) -> None:
        """Whoever started the server can say that it `has_died`, so that no request waits."""
        self._server = Connection(url, api_key, retry_seconds, has_died)
        self._url, self._warned_of_seed = self._server.url, False
        self._stale, self._meeting = False, threading.Lock()
        self._files = self._meet()
        self.tokenizer = ChatTokenizer(self._files)

    async def generate(self, prompt: Sequence[int], sampling: Sampling) -> Generation:
        reply = await self._complete(
            prompt,
            max_tokens=sampling.max_tokens,
            temperature=sampling.temperature,
            seed=self._seed(sampling),
            stop=list(sampling.stop[:4]),  # vLLM takes four, and `finish` cuts at the others
            stop_token_ids=sorted(self.tokenizer.end_ids),
            logprobs=sampling.top_k,
        )
        return finish(self.tokenizer, _tokens(reply, 0, sampling.top_k), sampling, _cached(reply))

    async def choose(
        self, prompt: Sequence[int], options: Sequence[Sequence[int]], sampling: Sampling
    ) -> Selection:
        async def pick(start: list[int], allowed: list[int]) -> tuple[int, int]:
            settings = {
                "temperature": sampling.temperature,
                "seed": self._seed(sampling),
                "logprobs": 0,
            }
            try:
                reply = await self._complete(
                    [*prompt, *start], max_tokens=1, allowed_token_ids=allowed, **settings
                )
            except EngineError as error:
                if "allowed_token_ids" in str(error):
                    raise CannotChoose(str(error)) from error
                raise
            if (token := _tokens(reply, 0, 0)[0].id) not in allowed:
                raise CannotChoose(f"{self._url} ignores allowed_token_ids.")
            return token, len(prompt) + len(start) - _cached(reply)

        return await walk_options(options, pick)

    async def score(
        self, context: Sequence[int], text: Sequence[int], top_k: int = 0
    ) -> tuple[Token, ...]:
        assert context, "the first token needs something before it"
        reply = await self._complete(
            [*context, *text], max_tokens=0, temperature=0, echo=True, logprobs=top_k
        )
        return _tokens(reply, len(context), top_k)

    async def aclose(self) -> None:
        await self._server.aclose()

    def require_healthy(self) -> None:
        self._server.get("/health", seconds=3)

    def capacity(self) -> Capacity | None:
        """None for a server that does not say how many sequences it runs."""
        if not self._sequences:
            return None
        metrics = self._server.get("/metrics")
        cache = re.search(r'kv_cache_size_tokens="(\d+)"', metrics.text if metrics else "")
        tokens = self._replicas * int(cache[1]) if cache else None
        return Capacity(self._replicas * self._sequences, tokens)

    def speculation_counters(self) -> dict[str, int]:
        """vLLM's running totals of `drafts`, `draft_tokens` and `accepted_tokens`."""
        lines = reply.text.splitlines() if (reply := self._server.get("/metrics")) else []
        return {
            name: sum(
                int(float(line.split()[-1]))
                for line in lines
                if line.startswith(f"vllm:spec_decode_num_{name}_total")
            )
            for name in ("drafts", "draft_tokens", "accepted_tokens")
        }

    def _seed(self, sampling: Sampling) -> int | None:
        if self._takes_seeds:
            return sampling.seed
        if sampling.seed is not None and sampling.temperature and not self._warned_of_seed:
            self._warned_of_seed = True
            warn("the seed is not sent, because it can crash vLLM on a CPU")
        return None

    def _meet(self) -> TokenizerFiles:
        """Learn what the server runs."""
        listed, described = self._server.get("/v1/models"), self._server.get(ROUTE)
        try:
            card = (listed.json() if listed else {})["data"][0]
            self._model, self.context_length = card["id"], int(card["max_model_len"])
            body = described.json() if described else {}
            self.fingerprint = str(body.get("fingerprint", card["root"]))
        except (ValueError, LookupError, TypeError) as error:
            raise EngineError(f"{self._url} is not a vLLM server ({first_line(error)}).") from error
        self._takes_seeds, self._replicas = body.get("takes_seeds", True), body.get("replicas", 1)
        self._sequences: int | None = body.get("sequences")  # of one replica
        self._expected = {EXPECTED: sha256(described.content).hexdigest()} if described else {}
        if described:
            return TokenizerFiles(**body["tokenizer"])
        try:  # a vLLM that `tcrag serve` did not start says only which model it loaded
            return TokenizerFiles.read(models.model_folder(card["root"], weights=False))
        except TcragError as error:
            raise EngineError(
                f"{self._url} serves {card['root']}, whose tokenizer is not to be had on this "
                "machine. Start it with `tcrag serve`, which hands the tokenizer to clients."
            ) from error

    def _meet_again(self) -> None:
        """A server that was away may be back with other weights, or fewer replicas."""
        with self._meeting:
            if self._stale and self._meet() != self._files:
                raise EngineError(f"{self._url} came back with another tokenizer. Restart tcrag.")
            self._stale = False

    async def _complete(self, prompt: Sequence[int], **settings: object) -> Any:
        async def attempt() -> Any:
            if self._stale:
                await asyncio.to_thread(self._meet_again)
            headers = dict(self._expected)
            if self._replicas > 1 and (number := CONVERSATION.get()) is not None:
                headers["X-data-parallel-rank"] = str(number % self._replicas)
            body = {
                "model": self._model,
                "prompt": list(prompt),
                "return_tokens_as_token_ids": True,
            }
            try:
                return await self._server.post(
                    "/v1/completions", body | _NEUTRAL | settings, headers
                )
            except EngineError as error:
                self._stale |= isinstance(error, Unreachable) or " 404: " in str(error)
                raise

        return await self._server.patiently(attempt)


def _cached(reply: Any) -> int:
    return int((reply["usage"].get("prompt_tokens_details") or {}).get("cached_tokens") or 0)


def _tokens(reply: Any, start: int, top_k: int) -> tuple[Token, ...]:
    def token_id(name: str) -> int:
        return int(name.removeprefix("token_id:"))

    found = reply["choices"][0]["logprobs"]
    columns = (found[key][start:] for key in ("tokens", "token_logprobs", "top_logprobs"))
    tokens = []
    for name, logprob, others in zip(*columns, strict=True):
        # The list also holds the actual token when that is not among the likeliest.
        top = sorted((others or {}).items(), key=lambda item: -item[1])[:top_k]
        tokens.append(Token(token_id(name), logprob, tuple((token_id(n), p) for n, p in top)))
    return tuple(tokens)
