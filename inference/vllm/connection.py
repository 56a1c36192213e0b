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
_PASSING = (412, 429, 502, 503, 504)  # on 412 the client learns anew what is served
_FIRST_PAUSE, _LONGEST_PAUSE = 0.2, 5


class _Pool:
    """An httpx client for each request under way.

    At every request and reply, one client looks at each of its connections once for each idle one.
    With hundreds of them, that takes longer than the server does.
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
            "verify": httpx.create_ssl_context(),  # takes 20 ms, so once
        }
        self._retry_seconds, self._away = retry_seconds, False
        self._has_died = has_died
        self._pools: WeakKeyDictionary[object, _Pool] = WeakKeyDictionary()

    def get(self, route: str, seconds: float = 30) -> httpx.Response | None:
        """None if the server has no such route."""
        try:
            reply = httpx.get(self.url + route, timeout=seconds, **self._options)
        except httpx.HTTPError as error:
            raise self._unreachable(error) from error
        return None if reply.status_code == 404 else self._checked(reply)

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
        """Try again, with growing and jittered pauses, for as long as `retry_seconds`."""
        deadline, pause = None, _FIRST_PAUSE
        while True:
            try:
                result = await attempt()
            except Unreachable as error:
                deadline = deadline or time.monotonic() + self._retry_seconds
                left = deadline - time.monotonic()
                if left <= 0 or self._has_died():
                    raise
                if pause > _FIRST_PAUSE and not self._away:
                    self._away = True
                    warn(f"{error} Trying again for {left:.0f} s.")
                await asyncio.sleep(min(left, pause * random.uniform(0.5, 1)))
                pause = min(2 * pause, _LONGEST_PAUSE)
            else:
                self._away = False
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
        passing = reply.status_code in _PASSING or "EngineCore" in message  # its engine has died
        kind = Unreachable if passing else EngineError
        raise kind(f"{self.url} answered {reply.status_code}: {message[:500]}")

    def _unreachable(self, error: httpx.HTTPError) -> Unreachable:
        return Unreachable(
            f"No model server answers at {self.url} ({first_line(error)}). "
            "Start one with `make serve`, or check the URL."
        )
