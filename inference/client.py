"""The engine that talks to a vLLM server."""

import asyncio
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import httpx

from inference.engine import (
    CannotChoose,
    EngineError,
    Generation,
    Sampling,
    Selection,
    Token,
    finish,
    walk_options,
)
from inference.server_hook.tcrag_vllm_hook import ROUTE
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from tcrag_core import models
from tcrag_core.errors import TcragError, first_line
from tcrag_core.network import checked_url, uses_proxy
from tcrag_core.progress import warn

_TIMEOUT = httpx.Timeout(600, connect=10)
# vLLM would fill each of these from the model's generation_config.json.
_NEUTRAL = {"top_p": 1.0, "top_k": 0, "min_p": 0.0, "repetition_penalty": 1.0}


class VllmEngine:
    def __init__(self, url: str) -> None:
        self._url = checked_url(url).removesuffix("/v1")
        self._clients: WeakKeyDictionary[object, httpx.AsyncClient] = WeakKeyDictionary()
        try:
            card = self._get("/v1/models").raise_for_status().json()["data"][0]
            self._model, self.context_length = card["id"], int(card["max_model_len"])
        except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
            raise EngineError(f"{url} is not a vLLM server ({first_line(error)}).") from error
        self._takes_seeds, self._warned_of_seed = True, False
        files, self.fingerprint = self._describe(card["root"])
        self.tokenizer = ChatTokenizer(files)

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
        if client := self._clients.pop(asyncio.get_running_loop(), None):
            await client.aclose()

    def speculation_counters(self) -> dict[str, int]:
        """vLLM's running totals of `drafts`, `draft_tokens` and `accepted_tokens`."""
        lines = self._get("/metrics").text.splitlines()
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

    def _describe(self, root: str) -> tuple[TokenizerFiles, str]:
        if (described := self._get(ROUTE)).is_success:
            body = described.json()
            self._takes_seeds = body["takes_seeds"]
            return TokenizerFiles(**body["tokenizer"]), body["fingerprint"]
        try:  # a vLLM that `tcrag serve` did not start says only which model it loaded
            return TokenizerFiles.read(models.model_folder(root, weights=False)), root
        except TcragError as error:
            raise EngineError(
                f"{self._url} serves {root}, whose tokenizer is not to be had on this machine. "
                "Start that server with `tcrag serve`, which hands the tokenizer to clients."
            ) from error

    def _get(self, route: str) -> httpx.Response:
        try:
            return httpx.get(self._url + route, timeout=30, trust_env=uses_proxy(self._url))
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error

    async def _complete(self, prompt: Sequence[int], **settings: object) -> Any:
        loop = asyncio.get_running_loop()  # a connection pool belongs to one event loop
        if loop not in self._clients:
            self._clients[loop] = httpx.AsyncClient(
                timeout=_TIMEOUT, trust_env=uses_proxy(self._url)
            )
        body = {"model": self._model, "prompt": list(prompt), "return_tokens_as_token_ids": True}
        try:
            reply = await self._clients[loop].post(
                f"{self._url}/v1/completions", json=body | _NEUTRAL | settings
            )
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        if not reply.is_success:
            raise EngineError(f"{self._url} answered {reply.status_code}: {reply.text[:500]}")
        return reply.json()

    def _unreachable(self, error: httpx.HTTPError) -> EngineError:
        return EngineError(
            f"No model server answers at {self._url} ({first_line(error)}). "
            "Start one with `make serve`, or check the URL."
        )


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
