"""The open connections to one server, through aiohttp.

httpx takes several times the CPU for a request, and that grows with the size of its pool.
"""

import asyncio
import ssl
from collections.abc import AsyncGenerator, Callable, Mapping
from typing import NamedTuple

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError

from tcrag_core.errors import first_line
from tcrag_core.system.hardware import allow_open_files

# A SOCKS proxy that hangs up raises an EOFError, and a time-out is an OSError.
_ERRORS = (
    aiohttp.ClientError,
    EOFError,
    OSError,
    ProxyConnectionError,
    ProxyError,
    ProxyTimeoutError,
)
_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=600)
# uvicorn closes an idle connection after 5 s, and a request that crosses that would fail.
_KEEP_ALIVE_SECONDS = 4
_MOST_CONNECTIONS = 4096
_OTHER_FILES = 512  # that the process may need beside its connections


class NoReply(Exception):
    """The request or its reply did not get through. The message names no password."""


class Reply(NamedTuple):
    status: int
    content: bytes
    was_streamed: bool = False  # Its events have gone to the listener, so it has no content.


class _Opened(NamedTuple):
    session: aiohttp.ClientSession
    closer: AsyncGenerator[None, None]


class Pool:
    """A connection belongs to one event loop, so each loop gets a session of its own."""

    def __init__(self, proxy: str | None, tls: ssl.SSLContext) -> None:
        is_socks = proxy is not None and proxy.startswith("socks")
        self._socks_proxy = proxy if is_socks else None
        self._http_proxy = None if is_socks else proxy
        self._tls = tls
        self._opened: dict[asyncio.AbstractEventLoop, _Opened] = {}

    async def post(
        self,
        url: str,
        body: bytes,
        headers: Mapping[str, str],
        listener: Callable[[bytes], bool] | None = None,
    ) -> Reply:
        """If the reply is a stream, `listener` gets each event's data, and says when to hang up."""
        session = await self._session()
        try:
            async with session.post(
                url, data=body, headers=headers, proxy=self._http_proxy, allow_redirects=False
            ) as reply:
                if listener and reply.ok and reply.content_type == "text/event-stream":
                    await _listen(reply, listener)
                    return Reply(reply.status, b"", was_streamed=True)
                return Reply(reply.status, await reply.read())
        except _ERRORS as error:
            raise NoReply(_cause(error)) from None

    async def aclose(self) -> None:
        opened = self._opened.get(asyncio.get_running_loop())
        if opened:
            await opened.closer.aclose()

    async def _session(self) -> aiohttp.ClientSession:
        loop = asyncio.get_running_loop()
        if loop not in self._opened:
            session = aiohttp.ClientSession(
                connector=self._connector(), timeout=_TIMEOUT, cookie_jar=aiohttp.DummyCookieJar()
            )
            closer = self._closer(loop)
            self._opened[loop] = _Opened(session, closer)
            await anext(closer)
        return self._opened[loop].session

    async def _closer(self, loop: asyncio.AbstractEventLoop) -> AsyncGenerator[None, None]:
        """`asyncio.run` closes its generators as it ends, also if nobody has called `aclose`."""
        try:
            yield
        finally:
            await self._opened.pop(loop).session.close()

    def _connector(self) -> aiohttp.TCPConnector:
        files = allow_open_files(_MOST_CONNECTIONS + _OTHER_FILES)
        limit = max(files - _OTHER_FILES, files // 2)
        if self._socks_proxy:
            return ProxyConnector.from_url(
                self._socks_proxy.replace("socks5h://", "socks5://", 1),
                rdns=True,  # The proxy looks up the server's name.
                limit=limit,
                keepalive_timeout=_KEEP_ALIVE_SECONDS,
                ssl=self._tls,
            )
        return aiohttp.TCPConnector(
            limit=limit, keepalive_timeout=_KEEP_ALIVE_SECONDS, ssl=self._tls
        )


async def _listen(reply: aiohttp.ClientResponse, listener: Callable[[bytes], bool]) -> None:
    """aiohttp's own reading by lines refuses a long one, which a busy client may be sent."""
    unfinished = b""
    async for piece in reply.content.iter_any():
        *lines, unfinished = (unfinished + piece).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and listener(line.removeprefix(b"data:").strip()):
                reply.close()
                return


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientResponseError):  # Its text may have a proxy's password.
        return " ".join(f"{error.status} {error.message[:200]}".split())
    if isinstance(error, aiohttp.ClientConnectorError):  # Its text prints the TLS context.
        return first_line(error.os_error)
    return first_line(error)
