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
_MAX_RESULT_CHARACTERS = 5000
_PLAIN_WORD = re.compile(r"\w+(?:[-.'’]\w+)*")
# Reading a reply of the wrong shape raises one of these.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, etree.LxmlError)


def plain_query(query: str) -> str:
    """Keep only the words, in lower case, so that `NOT`, `[tiab]` or `!bang` has no effect."""
    return " ".join(_PLAIN_WORD.findall(query.lower()))[:_MAX_QUERY_CHARACTERS]


def ranked_chunks(title: str, text: str, url: str, rank: int) -> list[Passage]:
    """A result's first chunks, scored by the service's own order."""
    document = Document("", title, text[:_MAX_RESULT_CHARACTERS], url)
    passages = []
    for position, chunk in enumerate(chunks(document, word_spans, size=128, overlap=50)):
        score = 0.2 / (1 + rank) - 0.01 * position
        passages.append(Passage(chunk.id, chunk.text, url, score))
    return passages


class Service:
    """One online service, shared by all the searches that use it.

    The pace, the back-off after a failure and a Retry-After header all set the same clock. So a
    wait that one search is told to make also holds back the searches that come after it.
    """

    def __init__(self, name: str, url: str, per_second: float, contact: str | None) -> None:
        self.name = name
        self.url = checked_url(url)
        self._interval = 1 / per_second
        self._next_request_at = 0.0
        self._turn = threading.Lock()
        user_agent = f"tcrag/{version('tcrag')}"
        if contact:
            user_agent += f" ({contact})"
        self._client = httpx.Client(
            headers={"User-Agent": user_agent}, timeout=15, trust_env=uses_proxy(self.url)
        )

    def error(self, cause: str) -> TcragError:
        return TcragError(f"{self.name} at {self.url}: {cause}.")

    @contextmanager
    def parsing(self) -> Iterator[None]:
        try:
            yield
        except _MALFORMED:
            raise self.error(f"its reply is not that of {self.name}'s API") from None

    def json(self, route: str, params: Mapping[str, Any], forbidden_hint: str = "") -> Any:
        return json.loads(self.get(route, params, forbidden_hint))

    def get(self, route: str, params: Mapping[str, Any], forbidden_hint: str = "") -> bytes:
        """`forbidden_hint` explains what a 403 means at this service."""
        if not self._turn.acquire(timeout=3 * _MAX_WAIT_SECONDS):
            raise self.error("too many searches are waiting for its rate limit")
        try:
            return self._get_with_retries(route, params, forbidden_hint)
        finally:
            self._turn.release()

    def _get_with_retries(
        self, route: str, params: Mapping[str, Any], forbidden_hint: str
    ) -> bytes:
        for attempt in range(_ATTEMPTS):
            self._wait_until_allowed()
            try:
                reply, body = self._fetch(route, params)
            except httpx.HTTPError as error:
                cause = first_line(error)
                self._hold_back(self._interval * 2**attempt)
                continue
            if _is_busy(reply):
                cause = f"HTTP {reply.status_code}"
                self._hold_back(_retry_after(reply) or 2.0**attempt)
                continue
            self._hold_back(self._interval)
            if not reply.is_success:
                raise self.error(_refusal(reply, forbidden_hint))
            return body
        raise self.error(f"{cause}, {_ATTEMPTS} times")

    def _hold_back(self, seconds: float) -> None:
        """Allow no request for this long, nor sooner than the service's pace allows."""
        self._next_request_at = time.monotonic() + max(seconds, self._interval)

    def _wait_until_allowed(self) -> None:
        wait = self._next_request_at - time.monotonic()
        if wait > _MAX_WAIT_SECONDS:
            raise self.error(f"it asks for no requests in the next {wait:.0f} s")
        time.sleep(max(0, wait))

    def _fetch(self, route: str, params: Mapping[str, Any]) -> tuple[httpx.Response, bytes]:
        body = bytearray()
        deadline = time.monotonic() + _MAX_REQUEST_SECONDS
        with self._client.stream("GET", self.url + route, params=params) as reply:
            for block in reply.iter_bytes():
                body += block
                if len(body) > _MAX_REPLY_BYTES or time.monotonic() > deadline:
                    raise self.error("its reply is over 16 MiB, or takes over 30 s")
        return reply, bytes(body)


def _is_busy(reply: httpx.Response) -> bool:
    """Whether the same request may succeed later."""
    if reply.is_success:
        # MediaWiki says that it is busy with status 200 and a Retry-After header.
        return "retry-after" in reply.headers
    return reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS


def _refusal(reply: httpx.Response, forbidden_hint: str) -> str:
    status = f"HTTP {reply.status_code}"
    if reply.is_redirect:
        return f"{status}, it redirects, which is not followed: set the final URL"
    if reply.status_code == httpx.codes.FORBIDDEN and forbidden_hint:
        return f"{status}, {forbidden_hint}"
    return status


def _retry_after(reply: httpx.Response) -> float | None:
    """The seconds to wait, from a header that holds either seconds or a date."""
    value = reply.headers.get("retry-after", "")
    try:
        if value.isdecimal():
            return float(value)
        return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return None
