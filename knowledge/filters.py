"""Which passages a search may return, by their metadata."""

import calendar
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import date

from data_prep.readers.metadata import items_of
from tcrag_core.errors import TcragError

DATE = "date"
SUPERSEDED = "superseded"  # This key is "true" on a retired file, and absent on a live one.
_KEYS_LISTED = 100
_ISO_DATE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2}))?)?")


def folded(value: str) -> str:
    """A value as it is compared: letter case, character width and runs of space do not count."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split())


@dataclass(frozen=True)
class DateRange:
    """Both days belong to the range. None leaves that end open."""

    first: date | None = None
    last: date | None = None

    def overlaps(self, other: "DateRange") -> bool:
        starts = max(self.first or date.min, other.first or date.min)
        ends = min(self.last or date.max, other.last or date.max)
        return starts <= ends


def days_of(iso: str) -> DateRange | None:
    """The days of 2025, 2025-03 or 2025-03-14. None for any other text."""
    match = _ISO_DATE.fullmatch(iso.strip())
    if match is None:
        return None
    year, month, day = match.groups()
    try:
        first = date(int(year), int(month or 1), int(day or 1))
        last_month = int(month or 12)
        days_in_month = calendar.monthrange(first.year, last_month)[1]
        last = date(first.year, last_month, int(day or days_in_month))
    except ValueError:
        return None
    return DateRange(first, last)


@dataclass(frozen=True)
class Filter:
    """A passage must meet the condition of every key. One that lacks a key does not meet it.

    Superseded passages are left out, unless `any_of` names `superseded`.
    """

    any_of: Mapping[str, frozenset[str]] = field(default_factory=dict, hash=False)  # Folded.
    dates: Mapping[str, DateRange] = field(default_factory=dict, hash=False)
    # The searcher may not see the other files. So no alias is taken from them, and none is named.
    hides_the_rest: bool = False

    @property
    def keys(self) -> set[str]:
        """Every key that decides a match, which `superseded` always does."""
        return {SUPERSEDED, *self.any_of, *self.dates}

    def matches(self, metadata: Mapping[str, str]) -> bool:
        return all(self.accepts(key, metadata.get(key)) for key in self.keys)

    def accepts(self, key: str, value: str | None) -> bool:
        """Whether this value of one key passes. None stands for a passage without the key."""
        if key == SUPERSEDED:
            return folded(value or "false") in self.any_of.get(SUPERSEDED, {"false"})
        if value is None:
            return key not in self.keys
        items = items_of(value)  # Of a list, such as the wards that share a file, any item will do.
        if key in self.any_of and not any(self._is_listed(key, item) for item in items):
            return False
        return key not in self.dates or any(_may_lie_in(item, self.dates[key]) for item in items)

    def _is_listed(self, key: str, value: str) -> bool:
        """`date=2025` stands for every day of that year."""
        if folded(value) in self.any_of[key]:
            return True
        if key != DATE:
            return False
        periods = [days_of(listed) for listed in self.any_of[key]]
        return any(_may_lie_in(value, period) for period in periods if period)

    def lacking(self, keys: Collection[str]) -> list[str]:
        """The keys that a match needs, and that a collection with only these keys does not have."""
        needed = {key for key in self.keys if not self.accepts(key, None)}
        return sorted(needed.difference(keys))

    def conditions(self) -> list[str]:
        """As `--filter` takes them."""
        conditions = []
        for key, values in self.any_of.items():
            conditions += [f"{key}={value}" for value in sorted(values)]
        for key, days in self.dates.items():
            conditions.append(f"{key}={days.first or ''}..{days.last or ''}")
        return conditions

    def describe(self) -> str:
        return ", ".join(self.conditions())


LIVE = Filter()


def require_known_keys(only: Filter, keys: Collection[str], tool: str = "") -> None:
    """`keys` are those of the tool that is named, or else of all the tools."""
    known = sorted({*keys, SUPERSEDED})
    unknown = only.lacking(known)
    if not unknown:
        return
    listed = ", ".join(known[:_KEYS_LISTED])
    if len(known) > _KEYS_LISTED:
        listed += f" and {len(known) - _KEYS_LISTED:,} more, which `tcrag kb list` shows"
    place = f" in {tool}" if tool else ""
    raise TcragError(
        f"The filter's key {unknown[0][:80]!r} is unknown{place}. The known keys are: {listed}."
    )


def _may_lie_in(value: str, wanted: DateRange) -> bool:
    """A file that is dated only 2025 may be of any day of that year, so an overlap is enough."""
    days = days_of(value)
    return days is not None and days.overlaps(wanted)
