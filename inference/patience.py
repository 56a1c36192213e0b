"""Wait for a model server that is away, by trying a request again."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from inference.engine import Unreachable
from tcrag_core.output.progress import warn

T = TypeVar("T")
_FIRST_PAUSE_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 5


class Patience:
    """All the requests to one server share this, so that an outage is reported once."""

    def __init__(self, retry_seconds: float, has_died: Callable[[], bool] = lambda: False) -> None:
        self._retry_seconds = retry_seconds
        self._has_died = has_died
        self._warned_of_outage = False

    async def run(self, attempt: Callable[[], Awaitable[T]]) -> T:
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
