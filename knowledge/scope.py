"""Decide what a filter means for each tool, before anything is searched."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from knowledge.filters import LIVE, SUPERSEDED, Filter, require_known_keys
from knowledge.tool import BlockingTool, Passage, Tool
from tcrag_core.errors import TcragError
from tcrag_core.system.threads import in_thread
from tcrag_core.telemetry import retrieval_span


@dataclass(frozen=True)
class Scope:
    """The tools of one question, and the filter that holds for it."""

    tools: tuple[Tool, ...]
    only: Filter = LIVE
    left_out: dict[str, list[str]] = field(default_factory=dict)  # The keys that each tool lacks.
    unfiltered: tuple[str, ...] = ()  # These are the user's own tools, which take no filter.


async def scope_of(tools: Sequence[Tool], only: Filter) -> Scope:
    """A tool of ours that lacks one of the keys has no match, and so is left out.

    A user's own tool stays as it is, because it may be a calculator or the patient's chart.
    """
    if only == LIVE:
        return Scope(tuple(tools))
    keys_of = {}
    for tool in tools:
        if isinstance(tool, BlockingTool):
            keys_of[tool.name] = await in_thread(tool.metadata_keys)
    require_known_keys(only, {key for keys in keys_of.values() for key in keys})

    left_out = {}
    for name, keys in keys_of.items():
        lacking = only.lacking({*keys, SUPERSEDED})
        if lacking:
            left_out[name] = lacking
    if left_out and len(left_out) == len(keys_of):
        causes = "; ".join(f"{name} has no {', '.join(keys)}" for name, keys in left_out.items())
        raise TcragError(f"No collection has all the keys of the filter: {causes}.")
    return Scope(
        tools=tuple(tool for tool in tools if tool.name not in left_out),
        only=only,
        left_out=left_out,
        unfiltered=tuple(tool.name for tool in tools if tool.name not in keys_of),
    )


async def require_filterable(tool: Tool, only: Filter) -> None:
    """For a search of one tool, which is refused if it cannot be held to the filter."""
    if only == LIVE:
        return
    if not isinstance(tool, BlockingTool):
        raise TcragError(f"The tool {tool.name} takes no filter. Search it without one.")
    require_known_keys(only, await in_thread(tool.metadata_keys), tool=tool.name)


async def search_within(tool: Tool, query: str, k: int, only: Filter) -> Sequence[Passage]:
    """A user's own tool is called without the filter."""
    with retrieval_span(tool.name, k) as span:
        passages: Sequence[Passage]
        if isinstance(tool, BlockingTool) and only != LIVE:
            passages = await tool.search(query, k, filters=only)
        else:
            # A user's own tool may give any iterable.
            passages = list(await tool.search(query, k))
        span.found(len(passages))
    return passages
