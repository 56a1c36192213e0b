"""HTTP to a vLLM server: pooled, with its key, and patient while the server is away."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import httpx

from inference.engine import EngineError, Unreachable
from tcrag_core.errors import first_line
from tcrag_core.output.progress import warn
from tcrag_core.system.hardware import allow_open_files
from tcrag_core.system.network import MODEL_KEY, api_key, bearer, checked_url, uses_proxy

T = TypeVar("T")
_TIMEOUT = httpx.Timeout(600, connect=10)
# uvicorn closes an idle connection after 5 s, and a request that crosses that would fail.
_ONE_CONNECTION = httpx.Limits(max_connections=1, keepalive_expiry=4)
_MOST_CONNECTIONS = 4096
_OTHER_FILES = 512  # that the process may need beside its connections
# These are worth another try. 412 says that another model is served, which the client then learns.
_TEMPORARY_STATUSES = (412, 429, 502, 503, 504)
_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 5


class _Pool:
    """An httpx client for each request under way.

    A single client would not do: the time that it takes for each request grows with the square of
    its connections. With hundreds of them, it takes longer than the server does.
    """

    def __init__(self, options: dict[str, Any]) -> None:
        files = allow_open_files(_MOST_CONNECTIONS + _OTHER_FILES)
        self._places = asyncio.Semaphore(max(files - _OTHER_FILES, files // 2))
        self._options = options
        self._clients: list[httpx.AsyncClient] = []
        self._idle: list[httpx.AsyncClient] = []

    @asynccontextmanager
    async def client(self) -> AsyncIterator[httpx.AsyncClient]:
        async with self._places:
            client = self._idle.pop() if self._idle else self._new_client()
            try:
                yield client
            finally:
                self._idle.append(client)

    async def aclose(self) -> None:
        for client in self._clients:
            await client.aclose()

    def _new_client(self) -> httpx.AsyncClient:
        client = httpx.AsyncClient(timeout=_TIMEOUT, limits=_ONE_CONNECTION, **self._options)
        self._clients.append(client)
        return client


class Connection:
    def __init__(
        self,
        url: str,
        key: str | None,
        retry_seconds: float,
        has_died: Callable[[], bool] = lambda: False,
    ) -> None:
        self.url = checked_url(url).removesuffix("/v1")
        self._options: dict[str, Any] = {
            "headers": bearer(key or api_key(MODEL_KEY)),
            "trust_env": uses_proxy(self.url),
            "verify": httpx.create_ssl_context(),  # This takes 20 ms, so all clients share it.
        }
        self._retry_seconds = retry_seconds
        self._has_died = has_died
        self._warned_of_outage = False
        self._pools: WeakKeyDictionary[object, _Pool] = WeakKeyDictionary()

    def get(self, route: str, seconds: float = 30) -> httpx.Response | None:
        """None if the server has no such route."""
        try:
            reply = httpx.get(self.url + route, timeout=seconds, **self._options)
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        if reply.status_code == 404:
            return None
        return self._checked(reply)

    async def post(self, route: str, body: object, headers: dict[str, str]) -> Any:
        loop = asyncio.get_running_loop()  # a connection pool belongs to one event loop
        if loop not in self._pools:
            self._pools[loop] = _Pool(self._options)
        try:
            async with self._pools[loop].client() as client:
                reply = await client.post(self.url + route, json=body, headers=headers)
            return self._checked(reply).json()
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        except ValueError as error:
            raise EngineError(f"{self.url} did not answer in JSON.") from error

    async def patiently(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Try again, with growing and jittered pauses, while the server is unreachable.

        `retry_seconds` count from the first failure, since a request may run for longer than that
        before it fails. The last pause is cut short, so that the last try falls on the deadline.
        """
        deadline = None
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                result = await attempt()
            except Unreachable as error:
                is_first_failure = deadline is None
                if deadline is None:
                    deadline = time.monotonic() + self._retry_seconds
                seconds_left = deadline - time.monotonic()
                if seconds_left <= 0 or self._has_died():
                    raise
                if not is_first_failure and not self._warned_of_outage:
                    self._warned_of_outage = True
                    warn(f"{error} Trying again for {seconds_left:.0f} s.")
                jittered = pause * random.uniform(0.5, 1)
                await asyncio.sleep(min(jittered, seconds_left))
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                self._warned_of_outage = False
                return result

    async def aclose(self) -> None:
        pool = self._pools.pop(asyncio.get_running_loop(), None)
        if pool:
            await pool.aclose()

    def _checked(self, reply: httpx.Response) -> httpx.Response:
        if reply.is_success:
            return reply
        if reply.status_code == 401:
            raise EngineError(f"{self.url} needs its API key. Set {MODEL_KEY} to it.")
        try:
            message = str(reply.json()["error"]["message"])
        except (ValueError, LookupError, TypeError):
            message = reply.text
        complaint = f"{self.url} answered {reply.status_code}: {message[:500]}"
        engine_has_died = "EngineCore" in message
        if reply.status_code in _TEMPORARY_STATUSES or engine_has_died:
            raise Unreachable(complaint)
        raise EngineError(complaint)

    def _unreachable(self, error: httpx.HTTPError) -> Unreachable:
        return Unreachable(
            f"No model server answers at {self.url} ({first_line(error)}). "
            "Start one with `make serve`, or check the URL."
        )
