"""Open the tools that a recipe names. A knowledge base can name none."""

import importlib
import importlib.util
import sys
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from agent.tools.function_tool import FunctionTool
from agent.tools.functions import tool
from configs.schema import McpServerSettings, ToolSettings
from tcrag_core.errors import TcragError, explained, require_extra
from tcrag_core.text.given import user_path

if TYPE_CHECKING:
    from agent.tools.mcp_client.tools import McpTool

_SEARCHES = ("documents", "graph", "records", "encyclopedia", "web")  # `open_tools` gives these.


def open_recipe_tools(settings: ToolSettings) -> list[FunctionTool]:
    """Imports each function, and connects to each MCP server until the process ends."""
    tools = [_function_at(address) for address in settings.functions]
    taken = [each.name for each in tools]
    tools += _open_servers(settings.mcp, taken)
    names = [each.name for each in tools]
    for name in settings.needs_approval:
        if name not in names:
            raise TcragError(
                f"tools.needs_approval names {name!r}, which is no function and no MCP tool. "
                f"These are: {', '.join(names) or 'none'}."
            )
        index = names.index(name)
        tools[index] = copy(tools[index])  # The tool's own module may use it without approval.
        tools[index].needs_approval = True
    return tools


def mcp_tools(
    *,
    command: Sequence[str] = (),
    url: str | None = None,
    name: str = "mcp",
    env: Mapping[str, str] | None = None,
    key_variable: str | None = None,
    tools: Sequence[str] | None = None,
    read_only: Sequence[str] = (),
) -> "list[McpTool]":
    """Connect to one MCP server, and return its tools for `Agent`.

    The connection lasts until the process ends. A tool needs approval unless the server marks it as
    read-only, or `read_only` names it. See docs/tools.md.

    Args:
        command: The program to start and its arguments. Give either this or `url`.
        url: A server to reach over HTTP. The arguments that the model writes are sent there,
            including any patient text in them.
        name: The server's name in messages. It is put before a tool's name that is taken.
        env: Environment variables for the program.
        key_variable: The environment variable that holds the server's key.
        tools: Which of the server's tools to return. By default, all.
        read_only: Tools that change nothing, though the server does not say so.

    Raises:
        TcragError: An argument is wrong, the server cannot be reached, or the `service` extra is
            not installed.
    """
    given = {
        "command": command,
        "url": url,
        "env": env or {},
        "key_variable": key_variable,
        "tools": tools,
        "read_only": read_only,
    }
    with explained("mcp_tools has a wrong argument", "See docs/tools.md.", ValidationError):
        settings = McpServerSettings.model_validate(given)
    return _open_servers({name: settings}, taken=())


def _open_servers(
    servers: Mapping[str, McpServerSettings], taken: Collection[str]
) -> "list[McpTool]":
    if not servers:
        return []
    require_extra("service", "An MCP server as a tool", "mcp")
    from agent.tools.mcp_client.tools import open_servers

    return open_servers(servers, taken={*_SEARCHES, *taken})


def _function_at(address: str) -> FunctionTool:
    where, _, attributes = address.rpartition(":")
    if not where or not attributes:
        raise TcragError(
            f"tools.functions has {address!r}. Write module:function or file.py:function."
        )
    with explained(f"tools.functions: {address} cannot be loaded", "Check its name.", Exception):
        is_a_file = where.endswith(".py")
        found: Any = _module_in(user_path(where)) if is_a_file else importlib.import_module(where)
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
    if isinstance(found, FunctionTool):
        return found
    return tool(found, name=attribute)


def _module_in(path: Path) -> ModuleType:
    """A file runs once, however many of its functions are named."""
    name = f"tcrag_tools:{path.resolve(strict=True)}"
    if name not in sys.modules:
        specification = importlib.util.spec_from_file_location(name, path)
        assert specification and specification.loader
        module = importlib.util.module_from_spec(specification)
        sys.modules[name] = module  # Dataclasses and pydantic look their module up here.
        try:
            specification.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
