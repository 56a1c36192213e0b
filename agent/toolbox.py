"""An agent's tools, which are of two kinds: searches, and functions that take arguments."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from agent.tools import FunctionTool, as_tool
from knowledge.tool import Tool
from tcrag_core.errors import TcragError

GivenTool = Tool | FunctionTool | Callable[..., Any]


@dataclass(frozen=True)
class Toolbox:
    tools: tuple[Tool | FunctionTool, ...]

    @property
    def searches(self) -> tuple[Tool, ...]:
        return tuple(tool for tool in self.tools if not isinstance(tool, FunctionTool))

    @property
    def functions(self) -> tuple[FunctionTool, ...]:
        return tuple(tool for tool in self.tools if isinstance(tool, FunctionTool))

    def only(self, names: Collection[str] | None) -> "Toolbox":
        """With no names, all of them."""
        if names is None:
            return self
        known = {tool.name for tool in self.tools}
        for name in names:
            if name not in known:
                offered = ", ".join(sorted(known)) or "none"
                raise TcragError(f"There is no tool {name!r}. The agent has: {offered}.")
        return Toolbox(tuple(tool for tool in self.tools if tool.name in names))


def toolbox_of(given: Sequence[GivenTool]) -> Toolbox:
    tools = tuple(as_tool(each) for each in given)
    names = [tool.name for tool in tools]
    for name in names:
        is_one_word = re.fullmatch(r"\w[\w-]{0,39}", name)
        if not is_one_word or names.count(name) > 1:
            raise TcragError(f"A tool's name must be one word that no other has, not {name!r}.")
    return Toolbox(tools)
