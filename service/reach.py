"""The tools that one caller has. No message here names a tool or a key that is hidden from them."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.tools import FunctionTool
from knowledge.filters import SUPERSEDED, Filter, require_known_keys
from knowledge.scope import require_filterable, scope_of
from knowledge.tool import BlockingTool, Tool
from service.binding import Binding
from service.errors import NoSuchTool
from service.schemas import ToolCard
from tcrag_core.errors import TcragError
from tcrag_core.system.threads import in_thread


@dataclass(frozen=True)
class Reach:
    binding: Binding
    searches: tuple[Tool, ...]
    functions: tuple[FunctionTool, ...]

    @property
    def names(self) -> list[str]:
        return [search.name for search in self.searches] + [each.name for each in self.functions]

    async def cards(self) -> list[ToolCard]:
        cards = []
        for search in self.searches:
            keys = self.binding.shown_keys(await _keys_of(search))
            cards.append(
                ToolCard(name=search.name, description=search.description, filter_keys=keys)
            )
        for function in self.functions:
            card = ToolCard(
                name=function.name,
                description=function.description,
                kind="function",
                json_schema=function.schema,
                needs_approval=function.needs_approval,
            )
            cards.append(card)
        return cards

    async def search_named(self, name: str | None, only: Filter) -> Tool:
        """With no name, the first. It is refused if it cannot be held to the filter."""
        for search in self.searches:
            if name in (None, search.name):
                if self.binding.only is None:
                    await require_filterable(search, only)
                else:
                    await self._require_known_keys(only, [search], tool=search.name)
                return search
        if any(function.name == name for function in self.functions):
            raise TcragError(f"The tool {name} is a function, which only the agent calls.")
        offered = ", ".join(search.name for search in self.searches)
        if not offered:
            offered = "none to this key" if self.binding.binds else "none (start with --kb)"
        raise NoSuchTool(f"There is no such tool. On offer: {offered}.")

    async def require_filterable(self, only: Filter) -> None:
        """For a question, which searches whichever of the tools have the filter's keys."""
        if self.binding.only is not None:
            await self._require_known_keys(only, self.searches)
        await scope_of(self.searches, only)

    async def _require_known_keys(
        self, only: Filter, searches: Sequence[Tool], tool: str = ""
    ) -> None:
        """A tool's own refusal would list the keys of the files outside the caller's filter."""
        keys = {SUPERSEDED}
        for search in searches:
            keys |= await _keys_of(search)
        asked_for = keys & only.keys
        require_known_keys(only, {*self.binding.shown_keys(keys), *asked_for}, tool)


async def reach_of(
    binding: Binding, searches: Sequence[Tool], functions: Sequence[FunctionTool]
) -> Reach:
    """A collection that lacks a key of the binding's filter has nothing for this caller."""
    allowed = []
    for search in filter(binding.allows, searches):
        if binding.only is None or binding.can_search(await _keys_of(search)):
            allowed.append(search)
    return Reach(binding, tuple(allowed), tuple(filter(binding.allows, functions)))


async def _keys_of(search: Tool) -> set[str]:
    if isinstance(search, BlockingTool):
        return await in_thread(search.metadata_keys)
    return set()
