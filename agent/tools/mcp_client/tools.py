"""Each tool that a server lists, under a name that the model can write."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from mcp.types import Tool

from agent.tools.function_tool import MAX_NAME_CHARACTERS, FunctionTool
from agent.tools.mcp_client.connection import Connection
from agent.tools.mcp_client.results import read_result
from configs.schema import McpServerSettings
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn

MAX_TOOLS = 64  # Each tool of a server takes room in every prompt.


class _Offer(NamedTuple):
    server: Connection
    settings: McpServerSettings
    listed: Tool


class McpTool(FunctionTool):
    def __init__(self, name: str, offer: _Offer) -> None:
        listed = offer.listed
        says_read_only = bool(listed.annotations and listed.annotations.read_only_hint)
        is_read_only = says_read_only or listed.name in offer.settings.read_only
        super().__init__(
            name=name,
            description=listed.description or listed.title or listed.name,
            schema=listed.input_schema,
            needs_approval=not is_read_only,
        )
        self.server = offer.server
        self.name_on_server = listed.name

    async def _run(self, arguments: dict[str, Any]) -> tuple[str, str]:
        result = await self.server.call(self.name_on_server, arguments)
        return read_result(result, self.name)


def open_servers(servers: Mapping[str, McpServerSettings], taken: Collection[str]) -> list[McpTool]:
    """No tool gets a name that is `taken`. If one server fails, the others are stopped."""
    connections = []
    try:
        offers = []
        for name, settings in servers.items():
            connection = Connection(name, settings)
            connections.append(connection)
            offers += [_Offer(connection, settings, each) for each in _chosen(connection, settings)]
        return _usable(offers, _names(offers, taken))
    except BaseException:
        for connection in connections:
            connection.close()
        raise


def _chosen(server: Connection, settings: McpServerSettings) -> list[Tool]:
    listed = {each.name: each for each in server.tools()}
    for name in (*(settings.tools or ()), *settings.read_only):
        if name not in listed:
            raise TcragError(
                f"The MCP server {server.name} has no tool {name!r}. It has {list(listed)!r:.2000}."
            )
    chosen = list(listed) if settings.tools is None else list(dict.fromkeys(settings.tools))
    if len(chosen) > MAX_TOOLS:
        raise TcragError(
            f"The MCP server {server.name} gives {len(chosen)} tools, and the limit is "
            f"{MAX_TOOLS}. Name those that you need in its setting `tools`."
        )
    if not chosen:
        warn(f"the MCP server {server.name} gives no tools")
    return [listed[name] for name in chosen]


def _names(offers: list[_Offer], taken: Collection[str]) -> list[str]:
    """Each tool's own name as one word. In a clash the server's name comes first.

    A name that is too long, or that still clashes, ends in a digest of both names. So no name
    depends on the order in which servers list their tools.
    """
    own_names = [_one_word(offer.listed.name) for offer in offers]
    uses = Counter([*taken, *own_names])
    wanted = []
    for offer, name in zip(offers, own_names, strict=True):
        wanted.append(name if uses[name] == 1 else _one_word(f"{offer.server.name}_{name}"))

    uses = Counter([*taken, *wanted])
    names = []
    for offer, name in zip(offers, wanted, strict=True):
        if uses[name] > 1 or len(name) > MAX_NAME_CHARACTERS:
            both = ascii((offer.server.name, offer.listed.name))
            ending = "_" + hashlib.sha256(both.encode()).hexdigest()[:6]
            name = name[: MAX_NAME_CHARACTERS - len(ending)] + ending
        names.append(name)
    return names


def _one_word(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name).lstrip("-") or "tool"


def _usable(offers: list[_Offer], names: list[str]) -> list[McpTool]:
    """One tool with a broken schema does not cost the others, unless it was asked for by name."""
    tools = []
    for offer, name in zip(offers, names, strict=True):
        try:
            tools.append(McpTool(name, offer))
        except TcragError as error:
            if offer.settings.tools is not None:
                raise
            warn(f"leaving out a tool of the MCP server {offer.server.name}. {error}")
    return tools
