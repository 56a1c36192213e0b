"""The way to an MCP server: a program of its own over stdio, or a URL over streamable HTTP."""

import logging
import os
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Thread
from typing import Any

import httpx2
from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import MCPError

from configs.schema import McpServerSettings
from tcrag_core.errors import TcragError, first_line
from tcrag_core.system.network import api_key, bearer
from tcrag_core.system.proxies import Route, route_to

_CONNECT_SECONDS = 10.0
_LAST_LINES = 5

# The SDK logs a traceback, with the text, for each line that a server prints beside the protocol.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())


class Transport:
    def __init__(self, name: str, settings: McpServerSettings) -> None:
        self._settings = settings
        self._route = route_to(settings.url) if settings.url else None
        self._key = api_key(settings.key_variable) if settings.key_variable else None
        if settings.key_variable and not self._key:
            raise TcragError(f"The MCP server {name} needs {settings.key_variable} to be set.")
        self._last_lines: deque[str] = deque(maxlen=_LAST_LINES)  # These are from its stderr.
        self._refusal = ""  # This is the last HTTP error, which the SDK's own message leaves out.
        self._reader: Thread | None = None

    def open(self) -> Any:
        self._refusal = ""
        return self._over_http(self._route) if self._route else self._over_stdio()

    @asynccontextmanager
    async def _over_http(self, route: Route) -> AsyncIterator[Any]:
        async def note_refusal(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._refusal = f"HTTP {response.status_code}" if response.is_error else ""

        http = httpx2.AsyncClient(
            headers=bearer(self._key),
            # The caller has the time limit.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            event_hooks={"response": [note_refusal]},
            **route.client_options(),
        )
        # A route has no closing slash, but to an MCP server /mcp/ is another path than /mcp.
        url = route.url + "/" if str(self._settings.url).endswith("/") else route.url
        transport = streamable_http_client(url, http_client=http, keep_open_on_network_error=True)
        async with http, transport as streams:
            yield streams

    @asynccontextmanager
    async def _over_stdio(self) -> AsyncIterator[Any]:
        """The SDK passes on PATH, HOME and a few like them, and none of our keys."""
        program, *arguments = self._settings.command
        environment = dict(self._settings.env)
        if self._settings.key_variable and self._key:
            environment[self._settings.key_variable] = self._key
        parameters = StdioServerParameters(command=program, args=arguments, env=environment)
        reading_end, writing_end = os.pipe()
        self._reader = Thread(target=self._keep_last_lines, args=[reading_end], daemon=True)
        self._reader.start()
        with os.fdopen(writing_end, "w") as errors:
            async with stdio_client(parameters, errlog=errors) as streams:
                yield streams

    def _keep_last_lines(self, descriptor: int) -> None:
        """Its stderr may quote a patient's values, so it stays out of our log and our answers."""
        with os.fdopen(descriptor, errors="replace") as lines:
            while line := lines.readline(300):
                if line.strip():
                    self._last_lines.append(line.strip())

    def cause(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return "it did not reply in time"
        cause = first_line(error)
        if self._refusal and isinstance(error, MCPError):
            return f"{self._refusal}: {cause}"
        return cause

    @property
    def proxy_note(self) -> str:
        return self._route.note if self._route else ""

    def advice(self) -> str:
        """For the operator, after a server that never started has been stopped."""
        if self._settings.url:
            return f"Check its url, which often ends in /mcp, and its key.{self.proxy_note}"
        if self._reader:
            self._reader.join(timeout=1)
        said = f" It said: {' | '.join(self._last_lines)}" if self._last_lines else ""
        return f"Check its command, which is a list: the program, and then each argument.{said}"
