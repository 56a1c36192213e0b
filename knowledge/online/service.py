"""Polite HTTP: one request at a time, at a set pace, waiting when the service says so."""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx
from lxml import etree

from knowledge.online.pace import Pace
from tcrag_core.errors import TcragError, first_line
from tcrag_core.system.proxies import HTTP_ERRORS, route_to

MAX_PAGES = 5
_ATTEMPTS = 3
_MAX_WAIT_SECONDS = 45  # Wikimedia asks for up to 39.
_MAX_REQUEST_SECONDS = 30
_MAX_REPLY_BYTES = 16 << 20
# Reading a reply of the wrong shape raises one of these.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError, etree.LxmlError)


class Service:
    """One online service, shared by all the searches that use it."""

    def __init__(
        self,
        name: str,
        url: str,
        pace: Pace,
        contact: str | None,
        *,
        forbidden_hint: str = "",
        limit_hint: str = "",
        passing_fault: Callable[[bytes], str | None] = lambda body: None,
    ) -> None:
        """The hints say what to do about a 403, and about a rate limit.

        `passing_fault` finds a failure that is worth another try in a reply of status 200.
        """
        route = route_to(url)
        parts = urlsplit(route.url)
        self._proxy_note = route.note
        self.name = name
        self.url = parts._replace(path=parts.path.rstrip("/"), query="", fragment="").geturl()
        self.url_params = dict(parse_qsl(parts.query))  # They go with every request.
        self._pace = pace
        self._forbidden_hint = forbidden_hint
        self._limit_hint = limit_hint
        self._passing_fault = passing_fault
        user_agent = f"tcrag/{version('tcrag')}"
        if contact:
            user_agent += f" ({contact})"
        self._client = httpx.Client(
            headers={"User-Agent": user_agent}, timeout=15, **route.client_options()
        )

    def error(self, cause: str, hint: str = "") -> TcragError:
        return TcragError(f"{self.name} at {self.url}: {cause}. {hint}".strip() + self._proxy_note)

    @contextmanager
    def parsing(self) -> Iterator[None]:
        try:
            yield
        except _MALFORMED:
            raise self.error(f"its reply is not that of {self.name}'s API") from None

    def json(self, route: str, params: Mapping[str, Any]) -> Any:
        return json.loads(self.get(route, params))

    def get(self, route: str, params: Mapping[str, Any]) -> bytes:
        if not self._pace.turn.acquire(timeout=_MAX_WAIT_SECONDS):
            raise self.error("too many searches are waiting for its rate limit", self._limit_hint)
        try:
            return self._get_with_retries(route, {**self.url_params, **params})
        finally:
            self._pace.turn.release()

    def _get_with_retries(self, route: str, params: Mapping[str, Any]) -> bytes:
        for attempt in range(_ATTEMPTS):
            self._wait_until_allowed()
            hint = ""
            try:
                reply, body = self._fetch(route, params)
            except HTTP_ERRORS as error:
                cause = first_line(error)
                self._pace.count_request(back_off=self._pace.interval * 2**attempt)
                continue
            fault = self._passing_fault(body) if reply.is_success else None
            if fault or _is_busy(reply):
                cause = fault or f"HTTP {reply.status_code}"
                if reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
                    hint = self._limit_hint
                self._pace.count_request(back_off=_retry_after(reply) or 2.0**attempt)
                continue
            self._pace.count_request()
            if not reply.is_success:
                raise self._refusal(reply)
            return body
        raise self.error(f"{cause}, {_ATTEMPTS} times", hint)

    def _wait_until_allowed(self) -> None:
        wait = self._pace.seconds_to_wait()
        if wait > _MAX_WAIT_SECONDS:
            raise self.error(f"it allows no request in the next {wait:.0f} s", self._limit_hint)
        time.sleep(wait)

    def _refusal(self, reply: httpx.Response) -> TcragError:
        status = f"HTTP {reply.status_code}"
        if reply.is_redirect:
            return self.error(f"{status}, it redirects, which is not followed: set the final URL")
        is_forbidden = reply.status_code == httpx.codes.FORBIDDEN
        return self.error(status, self._forbidden_hint if is_forbidden else "")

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


def _retry_after(reply: httpx.Response) -> float | None:
    """The seconds to wait, from a header that holds either seconds or a date."""
    value = reply.headers.get("retry-after", "")
    try:
        if value.isdecimal():
            return float(value)
        return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return None
