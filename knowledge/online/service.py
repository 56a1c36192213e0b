"""Polite HTTP: one request at a time, at a set pace, waiting when the service says so."""

import json
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any

import httpx
from lxml import etree

from data_prep.readers.document import Document
from knowledge.documents.chunking import chunks, word_spans
from knowledge.tool import Passage
from tcrag_core.errors import TcragError, first_line
from tcrag_core.system.network import checked_url, uses_proxy

MAX_PAGES = 5
_ATTEMPTS = 3
_MAX_WAIT_SECONDS = 20
_MAX_REQUEST_SECONDS = 30
_MAX_REPLY_BYTES = 16 << 20
_MAX_QUERY_CHARACTERS = 300  # MediaWiki's limit
_PLAIN_WORD = re.compile(r"\w+(?:[-.'’]\w+)*")


def plain_query(query: str) -> str:
    """Words alone, in lower case: no `NOT`, `[tiab]`, `insource:` or `!bang` has any effect."""
    return " ".join(_PLAIN_WORD.findall(query.lower()))[:_MAX_QUERY_CHARACTERS]


def ranked_chunks(title: str, text: str, url: str, rank: int) -> list[Passage]:
    """A result's first chunks, scored by the service's own order."""
    found = list(chunks(Document("", title, text[:5000], url), word_spans, 128, 50))
    return [Passage(p.id, p.text, url, 0.2 / (1 + rank) - 0.01 * n) for n, p in enumerate(found)]


class Service:
    def __init__(self, name: str, url: str, per_second: float, contact: str | None) -> None:
        self.name, self.url = name, checked_url(url)
        self._interval, self._next_request = 1 / per_second, 0.0
        self._turn = threading.Lock()
        agent = f"tcrag/{version('tcrag')}" + (f" ({contact})" if contact else "")
        self._client = httpx.Client(
            headers={"User-Agent": agent}, timeout=15, trust_env=uses_proxy(self.url)
        )

    def error(self, cause: str) -> TcragError:
        return TcragError(f"{self.name} at {self.url}: {cause}.")

    @contextmanager
    def parsing(self) -> Iterator[None]:
        try:
            yield
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            RecursionError,
            etree.LxmlError,
        ):
            raise self.error(f"its reply is not that of {self.name}'s API") from None

    def json(self, route: str, params: Mapping[str, Any], forbidden: str = "") -> Any:
        return json.loads(self.get(route, params, forbidden))

    def get(self, route: str, params: Mapping[str, Any], forbidden: str = "") -> bytes:
        """`forbidden` explains what a 403 means at this service."""
        if not self._turn.acquire(timeout=3 * _MAX_WAIT_SECONDS):
            raise self.error("too many searches are waiting for its rate limit")
        try:
            for attempt in range(_ATTEMPTS):
                if (wait := self._next_request - time.monotonic()) > _MAX_WAIT_SECONDS:
                    raise self.error(f"it asks for no requests in the next {wait:.0f} s")
                time.sleep(max(0, wait))
                try:
                    reply, body = self._fetch(route, params)
                except httpx.HTTPError as error:
                    cause, pause = first_line(error), self._interval * 2**attempt
                else:
                    # MediaWiki says that it is busy with status 200 and a Retry-After header.
                    if reply.is_success and "retry-after" not in reply.headers:
                        self._next_request = time.monotonic() + self._interval
                        return body
                    cause = f"HTTP {reply.status_code}"
                    if not (reply.is_success or reply.is_server_error or reply.status_code == 429):
                        self._next_request = time.monotonic() + self._interval
                        moved = "it redirects, which is not followed: set the final URL"
                        hint = (
                            moved if reply.is_redirect else forbidden * (reply.status_code == 403)
                        )
                        raise self.error(f"{cause}, {hint}" if hint else cause)
                    pause = _retry_after(reply) or 2.0**attempt
                self._next_request = time.monotonic() + max(pause, self._interval)
            raise self.error(f"{cause}, {_ATTEMPTS} times")
        finally:
            self._turn.release()

    def _fetch(self, route: str, params: Mapping[str, Any]) -> tuple[httpx.Response, bytes]:
        body, deadline = bytearray(), time.monotonic() + _MAX_REQUEST_SECONDS
        with self._client.stream("GET", self.url + route, params=params) as reply:
            for block in reply.iter_bytes():
                body += block
                if len(body) > _MAX_REPLY_BYTES or time.monotonic() > deadline:
                    raise self.error("its reply is over 16 MiB, or takes over 30 s")
        return reply, bytes(body)


def _retry_after(reply: httpx.Response) -> float | None:
    """The header holds seconds or a date."""
    value = reply.headers.get("retry-after", "")
    try:
        if value.isdecimal():
            return float(value)
        return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return None
