"""Train, serve and question a medical model, after the TC-RAG paper.

This file has the public Python names. The command line starts at `cli.py`: each of `commands/`
parses, calls and prints, and `workflows/` has the work that joins several packages.
"""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent import Agent, Check, Citation, Claim, Event, Result, ToolCall, Verifier, tool
    from agent.tools import mcp_tools
    from configs import load_recipe
    from configs.schema import AgentSettings, KnowledgeSettings
    from inference.opening import open_engine
    from knowledge.base import open_tools
    from knowledge.tool import Passage, Tool
    from tcrag_core.errors import TcragError

__version__ = "0.2.0"
__all__ = [
    "Agent",
    "AgentSettings",
    "Check",
    "Citation",
    "Claim",
    "Event",
    "KnowledgeSettings",
    "Passage",
    "Result",
    "TcragError",
    "Tool",
    "ToolCall",
    "Verifier",
    "load_recipe",
    "mcp_tools",
    "open_engine",
    "open_tools",
    "tool",
]

# Imported on first use, so that `tcrag --help` loads none of them.
_HOMES = {
    **dict.fromkeys(("Agent", "Citation", "Event", "Result"), "agent"),
    **dict.fromkeys(("Check", "Claim", "ToolCall", "Verifier", "tool"), "agent"),
    **dict.fromkeys(("Passage", "Tool"), "knowledge.tool"),
    **dict.fromkeys(("AgentSettings", "KnowledgeSettings"), "configs.schema"),
    "TcragError": "tcrag_core.errors",
    "load_recipe": "configs",
    "mcp_tools": "agent.tools",
    "open_engine": "inference.opening",
    "open_tools": "knowledge.base",
}
_PACKAGES = (
    "agent",
    "configs",
    "data_prep",
    "draft_model",
    "evaluation",
    "inference",
    "knowledge",
    "pretrain",
    "service",
)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tcrag' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def _refuse_shadowing() -> None:
    """Our packages have everyday names, and a user's own agent.py comes first on sys.path."""
    ours = Path(__file__).resolve().parents[1]
    for package in _PACKAGES:
        spec = find_spec(package)
        if spec and spec.origin and Path(spec.origin).resolve().parent != ours / package:
            raise ImportError(
                f"{spec.origin} hides tcrag's own package `{package}`. Give it another name."
            )


_refuse_shadowing()
