"""One MCP server, reached through the official SDK, and reached again after it has gone away.

`Agent.ask` makes a new event loop for each question, and the SDK's client belongs to one loop. So
the client lives in a thread of its own, for as long as the process does.

A server that is missing at the start, or silent for 60 s, is an error that shows the last lines of
its standard error. At any other time those are not shown, since they may quote a patient. Each call
first asks for the list of tools. If the server has died, or is silent for 10 s with no other call
under way, the call connects again, and restarts a program.
"""

import asyncio
import atexit
import threading
from typing import Any

from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types import CallToolResult, Tool

from agent.tools.function_tool import ToolFailure
from agent.tools.mcp_client.session import Session
from agent.tools.mcp_client.transport import Transport
from configs.schema import McpServerSettings
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn
from tcrag_core.telemetry import unrecorded

START_SECONDS = 60.0
PROBE_SECONDS = 10.0
MAX_PAGES = 100


class Connection:
    def __init__(self, name: str, settings: McpServerSettings) -> None:
        self.name = name
        self._transport = Transport(name, settings)
        self._session: Session | None = None
        self._holders: set[asyncio.Task[None]] = set()
        self._is_closing = False
        self._calls = 0  # The server is working on so many.
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def tools(self) -> list[Tool]:
        """Connects for the first time. A server that is not there is the user's to mend."""
        try:
            return asyncio.run_coroutine_threadsafe(self._tools(), self._loop).result()
        except Exception as error:
            self.close()
            cause = self._transport.cause(error)
            advice = self._transport.advice()
            raise TcragError(
                f"The MCP server {self.name} did not list its tools ({cause}). {advice}"
            ) from None

    async def call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        """From any event loop. To cancel this cancels the request."""
        if self._loop.is_closed():
            raise ToolFailure(f"the MCP server {self.name} has been closed")
        work = asyncio.run_coroutine_threadsafe(self._call(name, arguments), self._loop)
        return await asyncio.wrap_future(work)

    def close(self) -> None:
        """Stop the server, if we started it. This is done at exit in any case."""
        if self._loop.is_closed():
            return
        atexit.unregister(self.close)
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _tools(self) -> list[Tool]:
        client = await self._current_session().client()
        tools = []
        cursor = None
        async with asyncio.timeout(START_SECONDS):
            for _ in range(MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += page.tools
                cursor = page.next_cursor
                if cursor is None:
                    return tools
        raise TcragError(f"its list has over {MAX_PAGES} pages")

    async def _call(self, name: str, arguments: dict[str, Any]) -> CallToolResult:
        """A call may change something, so it is sent once only, to a server that is known alive."""
        try:
            client = await self._live_client()
        except Exception as error:
            cause = self._transport.cause(error)
            note = self._transport.proxy_note
            raise ToolFailure(
                f"the MCP server {self.name} cannot be reached ({cause}).{note}"
            ) from None
        self._calls += 1
        try:
            # The SDK's span would hold an error's message, and so the arguments.
            with unrecorded():
                return await client.call_tool(name, arguments)
        except ConnectionClosedError:
            raise ToolFailure(
                f"the MCP server {self.name} went away during the call, which may have taken effect"
            ) from None
        except Exception as error:  # A server may answer with anything.
            raise ToolFailure(self._transport.cause(error)) from None
        finally:
            self._calls -= 1

    async def _live_client(self) -> Client:
        is_new = self._session is None or self._session.has_ended
        session = self._current_session()
        client = await session.client()
        if is_new:
            return client
        try:
            async with asyncio.timeout(PROBE_SECONDS):
                await client.list_tools()  # The newest protocol has no ping.
        except Exception:
            if self._calls:  # It may only be busy with another call, which must not be broken off.
                return client
            session.end()
        return await self._current_session().client()

    def _current_session(self) -> Session:
        if self._is_closing:
            raise ConnectionError("it has been closed")
        if self._session and not self._session.has_ended:
            return self._session
        if self._session:
            warn(f"the MCP server {self.name} has stopped answering; connecting again")
        self._session = Session(self._transport.open(), START_SECONDS)
        self._holders.add(self._session.holder)
        self._session.holder.add_done_callback(self._holders.discard)
        return self._session

    async def _close(self) -> None:
        self._is_closing = True
        if self._session:
            self._session.end()
        await asyncio.gather(*self._holders, return_exceptions=True)
