"""Tools that the model calls with arguments: Python functions, and the tools of MCP servers.

Start at `function_tool.py`, which says what the loop needs from one. A search is no such tool; see
`knowledge/tool.py`.
"""

from agent.tools.function_tool import BadCall, FunctionTool, Output, ToolFailure
from agent.tools.functions import as_tool, tool
from agent.tools.opening import mcp_tools, open_recipe_tools

__all__ = [
    "BadCall",
    "FunctionTool",
    "Output",
    "ToolFailure",
    "as_tool",
    "mcp_tools",
    "open_recipe_tools",
    "tool",
]
