"""A few requests work, more wait their turn, and the rest are refused at once."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from configs.schema import ServiceSettings
from service.errors import Busy
from service.monitoring import Monitoring


class Admission:
    """A request takes a place first, and then waits for its turn. A stream begins in between."""

    def __init__(self, settings: ServiceSettings, monitoring: Monitoring | None = None) -> None:
        self._turns = asyncio.Semaphore(settings.concurrency)
        self._places = settings.concurrency + settings.queue
        self._monitoring = monitoring
        self._admitted = 0
        self._queued = 0
        self._running = 0

    @property
    def must_wait(self) -> bool:
        """Whether a request that asked for its turn now would have to wait for it."""
        return self._turns.locked()

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._admitted >= self._places:
            raise Busy(f"The service has {self._admitted} requests already. Try again shortly.")
        self._admitted += 1
        try:
            yield
        finally:
            self._admitted -= 1

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        self._count(queued=1)
        try:
            await self._turns.acquire()
        finally:
            self._count(queued=-1)
        self._count(running=1)
        try:
            yield
        finally:
            self._turns.release()
            self._count(running=-1)

    def _count(self, *, queued: int = 0, running: int = 0) -> None:
        self._queued += queued
        self._running += running
        if self._monitoring:
            self._monitoring.load(running=self._running, queued=self._queued)
