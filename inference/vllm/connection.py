"""HTTP to a vLLM server: pooled, with its key, and patient while the server is away."""

import json
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx
import pydantic_core

from inference.engine import EngineError, Unreachable
from inference.patience import Patience
from inference.pool import NoReply, Pool, Reply
from inference.vllm.streaming import Stream
from tcrag_core.errors import first_line
from tcrag_core.system.network import MODEL_KEY, api_key, bearer
from tcrag_core.system.proxies import HTTP_ERRORS, route_to
from tcrag_core.telemetry import trace_headers

T = TypeVar("T")
# These are worth another try. 412 says that another model is served, which the client then learns.
_TEMPORARY_STATUSES = (412, 429, 502, 503, 504)


class Connection:
    def __init__(
        self,
        url: str,
        key: str | None,
        retry_seconds: float,
        has_died: Callable[[], bool] = lambda: False,
    ) -> None:
        route = route_to(url)
        self.url = route.url.removesuffix("/v1")
        self.note = route.note  # It names the proxy, and ends the message of any failure.
        has_login = "@" in urlsplit(self.url).netloc  # That takes the header of the key.
        self._headers = {} if has_login else bearer(key or api_key(MODEL_KEY))
        self._options = route.client_options()
        self._pool = Pool(route.proxy, self._options["verify"])
        self._patience = Patience(retry_seconds, has_died)

    def get(self, route: str, seconds: float = 30) -> httpx.Response | None:
        """None if the server has no such route. This blocks, and needs no event loop."""
        try:
            reply = httpx.get(
                self.url + route, headers=self._headers, timeout=seconds, **self._options
            )
        except HTTP_ERRORS as error:
            raise self._unreachable(error) from error
        if reply.status_code == 404:
            return None
        self._require_success(Reply(reply.status_code, reply.content))
        return reply

    async def post(
        self, route: str, body: object, headers: dict[str, str], stream: Stream | None = None
    ) -> Any:
        """A server, or a gateway before it, may answer at once although it was asked to stream."""
        content = pydantic_core.to_json(body)  # It writes token ids several times as fast as json.
        all_headers = (
            {"Content-Type": "application/json"} | self._headers | trace_headers() | headers
        )
        listener = stream.take if stream else None
        try:
            reply = await self._pool.post(self.url + route, content, all_headers, listener)
            self._require_success(reply)
            if stream and reply.was_streamed:
                return self._streamed_reply(stream)
            return json.loads(reply.content)
        except NoReply as error:
            raise self._unreachable(error) from error
        except ValueError as error:
            raise EngineError(f"{self.url} did not answer in JSON.{self.note}") from error

    async def patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        return await self._patience.run(attempt)

    async def aclose(self) -> None:
        await self._pool.aclose()

    def _streamed_reply(self, stream: Stream) -> Any:
        """A stream has its status 200 before anything can go wrong."""
        if stream.error:
            self._require_success(stream.error)
        if not stream.is_complete:
            raise NoReply("its reply broke off")
        return stream.reply()

    def _require_success(self, reply: Reply) -> None:
        if 200 <= reply.status < 300:
            return
        if reply.status == 401:
            raise EngineError(f"{self.url} needs its API key. Set {MODEL_KEY} to it.{self.note}")
        try:
            message = str(json.loads(reply.content)["error"]["message"])
        except (ValueError, LookupError, TypeError):
            message = reply.content.decode(errors="replace")
        complaint = f"{self.url} answered {reply.status}: {message[:500]}{self.note}"
        engine_has_died = "EngineCore" in message
        if reply.status in _TEMPORARY_STATUSES or engine_has_died:
            raise Unreachable(complaint)
        raise EngineError(complaint)

    def _unreachable(self, error: Exception) -> Unreachable:
        return Unreachable(
            f"No model server answers at {self.url} ({first_line(error)}). "
            f"Start one with `make serve`, or check the URL.{self.note}"
        )
