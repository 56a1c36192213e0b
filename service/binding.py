"""The tools and the filter that a key is bound to. Its caller can only narrow them."""

from dataclasses import dataclass

from agent.tools import FunctionTool
from knowledge.filters import DATE, SUPERSEDED, DateRange, Filter
from knowledge.tool import BlockingTool, Tool
from service.errors import Forbidden

_LIVE_ONLY = frozenset({"false"})
# tcrag gives these keys itself, so their names say nothing of the files outside a filter.
_COMMON_KEYS = frozenset({"date", "edition", "folder", "title"})


@dataclass(frozen=True)
class Binding:
    tools: frozenset[str] | None = None  # None allows all.
    only: Filter | None = None  # None allows every passage, superseded ones too.

    @property
    def binds(self) -> bool:
        return self.tools is not None or self.only is not None

    def allows(self, tool: Tool | FunctionTool) -> bool:
        """Under a filter, a search must be able to keep to it, and a function must be named."""
        is_named = self.tools is not None and tool.name in self.tools
        if self.tools is not None and not is_named:
            return False
        if self.only is None:
            return True
        if isinstance(tool, FunctionTool):
            return is_named
        return isinstance(tool, BlockingTool)

    def can_search(self, keys: set[str]) -> bool:
        """Whether a collection with these metadata keys can hold a passage that it matches."""
        return self.only is None or not self.only.lacking({*keys, SUPERSEDED})

    def shown_keys(self, keys: set[str]) -> list[str]:
        """Those of a tool's metadata keys that the caller may be told of."""
        if self.only is None:
            return sorted(keys)
        return sorted(keys & (_COMMON_KEYS | self.only.keys))

    def narrowed(self, wanted: Filter) -> Filter:
        """A filter that matches only what both the key's and the caller's match."""
        if self.only is None:
            return wanted
        any_of = {**wanted.any_of, **self.only.any_of}
        for key, values in wanted.any_of.items():
            allowed = self.only.any_of.get(key)
            if allowed is None and key == SUPERSEDED:
                allowed = _LIVE_ONLY
            if allowed is not None:
                any_of[key] = self._shared_values(key, allowed, values)
        # A key that may see superseded passages gets them only when it asks, as everyone does.
        if SUPERSEDED not in wanted.any_of and "false" in any_of.get(SUPERSEDED, ()):
            any_of[SUPERSEDED] = _LIVE_ONLY

        dates = {**wanted.dates, **self.only.dates}
        for key in wanted.dates.keys() & self.only.dates.keys():
            dates[key] = self._shared_days(key, self.only.dates[key], wanted.dates[key])
        return Filter(any_of=any_of, dates=dates, hides_the_rest=True)

    def _shared_values(
        self, key: str, allowed: frozenset[str], wanted: frozenset[str]
    ) -> frozenset[str]:
        shared = allowed & wanted
        if key == DATE:  # Here a value is a period, and 2025-03 lies within 2025.
            shared |= _periods_within(wanted, allowed) | _periods_within(allowed, wanted)
        if not shared:
            raise self._outside(key)
        return shared

    def _shared_days(self, key: str, allowed: DateRange, wanted: DateRange) -> DateRange:
        if not allowed.overlaps(wanted):
            raise self._outside(key)
        firsts = [day for day in (allowed.first, wanted.first) if day]
        lasts = [day for day in (allowed.last, wanted.last) if day]
        return DateRange(max(firsts, default=None), min(lasts, default=None))

    def _outside(self, key: str) -> Forbidden:
        assert self.only is not None
        bound = self.only.describe() or "passages that are not superseded"
        return Forbidden(f"The filter on {key!r} lies outside what this key may search: {bound}.")


def _periods_within(periods: frozenset[str], others: frozenset[str]) -> set[str]:
    """Both hold ISO dates, of which a longer one lies within each that it starts with."""
    return {period for period in periods if period[:4] in others or period[:7] in others}
