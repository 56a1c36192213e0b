"""A proxy in front of vLLM that notes each request. It needs nothing of the agent's code."""

import asyncio
import json
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import aiohttp
import httpx
from aiohttp import web

_OWN_HEADERS = ("host", "content-length", "accept-encoding")
_CACHED = re.compile(rb'"cached_tokens": ?(\d+)')
_GENERATED = re.compile(rb'"completion_tokens": ?(\d+)')


@dataclass
class Trip:
    """One request. Its counts are None if the client hung up before the server gave them."""

    kind: str  # choose, score or write
    prompt_tokens: int
    sent: float
    # When the first bytes came back. A stream goes on, so two may be taken to wait for each other
    # although they overlap, but never the other way round.
    answered: float | None = None
    prefilled_tokens: int | None = None
    generated_tokens: int | None = None


class Totals(NamedTuple):
    prefilled_tokens: int
    generated_tokens: int


def longest_chain(trips: Sequence[Trip]) -> int:
    """The most requests of which each was sent after the one before it was answered."""
    spans = sorted((trip.answered, trip.sent) for trip in trips if trip.answered is not None)
    length = 0
    free_from = float("-inf")
    for answered, sent in spans:
        if sent >= free_from:
            length += 1
            free_from = answered
    return length


def server_totals(url: str) -> Totals:
    """vLLM's own counters. They include the requests that a client has hung up on."""
    metrics = httpx.get(f"{url}/metrics", timeout=60, trust_env=False).text

    def total(name: str) -> int:
        values = re.findall(rf"^vllm:{name}_total\S* (\S+)$", metrics, re.MULTILINE)
        return round(sum(map(float, values)))

    prefilled = total("prompt_tokens") - total("prompt_tokens_cached")
    return Totals(prefilled, total("generation_tokens"))


class Meter:
    """A client that uses `url_for(name)` has its requests noted in `trips[name]`."""

    def __init__(self, server: str, salt: str) -> None:
        """Requests with another `salt` share nothing in vLLM's prefix cache."""
        self._server = server
        self._salt = salt
        self.trips: defaultdict[str, list[Trip]] = defaultdict(list)

    def url_for(self, name: str) -> str:
        return f"http://127.0.0.1:{self._port}/{name}"

    @contextmanager
    def running(self) -> Iterator[None]:
        """It has a thread of its own, since opening an engine blocks."""
        loop = asyncio.new_event_loop()
        runner = loop.run_until_complete(self._start())
        thread = threading.Thread(target=loop.run_forever)
        thread.start()
        try:
            yield
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.run_until_complete(runner.cleanup())
            loop.run_until_complete(self._session.close())
            loop.close()

    async def _start(self) -> web.AppRunner:
        connector = aiohttp.TCPConnector(force_close=True)
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout())
        app = web.Application()
        app.router.add_route("*", "/{name}/{route:.*}", self._forward)
        runner = web.AppRunner(app, handler_cancellation=True, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self._port = runner.addresses[0][1]
        return runner

    async def _forward(self, request: web.Request) -> web.StreamResponse:
        content = await request.read()
        body = json.loads(content or "{}")
        trip = Trip(_kind_of(body), len(body.get("prompt", ())), sent=time.monotonic())
        if trip.prompt_tokens:
            self.trips[request.match_info["name"]].append(trip)
            content = json.dumps(body | {"cache_salt": self._salt}).encode()
        headers = {}
        for name, value in request.headers.items():
            if name.lower() not in _OWN_HEADERS:
                headers[name] = value
        url = f"{self._server}/{request.match_info['route']}"
        received = b""
        async with self._session.request(
            request.method, url, data=content, headers=headers
        ) as reply:
            relayed = web.StreamResponse(status=reply.status)
            relayed.content_type = reply.content_type
            await relayed.prepare(request)
            async for chunk in reply.content.iter_any():
                trip.answered = trip.answered or time.monotonic()
                received += chunk
                _read_counts(trip, received)
                try:
                    await relayed.write(chunk)
                except ConnectionError:  # The client has hung up.
                    break
        return relayed


def _kind_of(body: dict[str, object]) -> str:
    if "allowed_token_ids" in body:
        return "choose"
    return "score" if body.get("echo") else "write"


def _read_counts(trip: Trip, received: bytes) -> None:
    generated = _GENERATED.search(received)
    cached = _CACHED.search(received)
    if generated:
        trip.generated_tokens = int(generated[1])
        trip.prefilled_tokens = trip.prompt_tokens - (int(cached[1]) if cached else 0)
