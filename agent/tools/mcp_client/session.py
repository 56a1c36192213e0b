"""One connection of the SDK's client, from its start to its end."""

import asyncio
import math
from typing import Any

import anyio
from mcp import Client


class Session:
    """The SDK wants one task to open and close its client, and `holder` is that task."""

    def __init__(self, transport: Any, start_seconds: float) -> None:
        self.has_ended = False
        self._client: Client | None = None
        self._failure: Exception = ConnectionError("the connection was closed")
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + start_seconds)
        self.holder = asyncio.create_task(self._hold(transport))

    async def client(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise self._failure
        return self._client

    def end(self) -> None:
        self.has_ended = True
        self._scope.cancel()

    async def _hold(self, transport: Any) -> None:
        try:
            with self._scope:  # Only anyio's cancellation lets the SDK stop its process.
                async with Client(transport, cache=None) as client:
                    self._scope.deadline = math.inf
                    self._client = client
                    self._settled.set()
                    await anyio.sleep_forever()
            if not self.has_ended:
                self._failure = TimeoutError()
        except Exception as error:
            self._failure = error
        finally:
            self.has_ended = True
            self._settled.set()
