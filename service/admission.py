"""A few requests work, more wait their turn, and the rest are refused at once."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from configs.schema import ServiceSettings
from tcrag_core.errors import TcragError


class Busy(TcragError):
    """Every place at work and in the queue is taken."""


class Admission:
    def __init__(self, settings: ServiceSettings) -> None:
        self._turns = asyncio.Semaphore(settings.concurrency)
        self._places = settings.concurrency + settings.queue
        self.admitted = 0
        self.running = 0

    @property
    def queued(self) -> int:
        return self.admitted - self.running

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        if self.admitted >= self._places:
            raise Busy(f"The service has {self.admitted} requests already. Try again shortly.")
        self.admitted += 1
        try:
            async with self._turns:
                self.running += 1
                try:
                    yield
                finally:
                    self.running -= 1
        finally:
            self.admitted -= 1
