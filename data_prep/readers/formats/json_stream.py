"""Read the long arrays of a JSON file one item at a time, with ijson.

The first pass checks the file and makes its outline: its value, with a short stand-in for each long
array. The second pass gives the items of those arrays.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import ijson

from data_prep.readers.document import Unreadable
from data_prep.readers.files import MAX_LINE_CHARACTERS, read_blocks
from data_prep.readers.formats.json_spelling import respelled
from tcrag_core.errors import first_line

MAX_DEPTH = 64
TOO_DEEP = f"it is nested over {MAX_DEPTH} levels deep"
FEW_RECORDS = 20  # A list of up to this many objects may be a field of one record.
BLOCK_CHARACTERS = 1 << 20  # A file or an array that fits into one block is held whole.
_EVENT_SIZE = 64  # A bracket, key or value takes memory too, and counts as this many characters.

Event = tuple[str, Any]
ItemsOf = Callable[[list[Any]], Iterable[Any]]


class Malformed(Unreadable):
    """The file's first value is not valid JSON, or is nested too deeply."""


class NotStreamed(Unreadable):
    """The file may be valid, but it has to be read whole. The cause says why."""


class LongArray(list[Any]):
    """Stands for an array. It has the first item, and placeholders that tell what the others are.

    So it shows whether all the items are objects, and whether there are more than a few.
    """

    def __init__(self, number: int, items: Iterable[Any]) -> None:
        super().__init__()
        self.number = number  # among the arrays that lie in no other array
        for item in items:
            if not self:
                self.append(item)
                continue
            if len(self) <= FEW_RECORDS:
                self.append({})
            if not isinstance(item, dict):
                self[-1] = None


@dataclass(frozen=True)
class Outline:
    value: Any
    long_arrays: list[int]  # their numbers, in the order of the file


def read_outline(path: Path) -> Outline | None:
    """None if the file is small, or is not one array or object, as JSON Lines are not."""
    blocks = read_blocks(path, BLOCK_CHARACTERS)
    first = next(blocks, "")
    if len(first) < BLOCK_CHARACTERS or not _opening(first).startswith(("[", "{")):
        return None
    return _Pass(path, chain([first], blocks)).outline()


def array_reader(path: Path) -> ItemsOf:
    """Gives the items of an array of the outline. Ask for the long ones in the file's order."""
    return _Pass(path, read_blocks(path, BLOCK_CHARACTERS)).items


def _opening(block: str) -> str:
    """The first block, without a byte order mark or white space of any kind before the value."""
    return block.removeprefix("\ufeff").lstrip()


class _Pass:
    """One pass over a file."""

    def __init__(self, path: Path, blocks: Iterable[str]) -> None:
        self._path = path
        self._events = self._checked_events(blocks)
        self._depth = 0
        self._held = 0  # the size of what was read and is still in memory, in characters
        self._arrays = 0
        self._long_arrays: list[int] = []
        self._record = 0  # the item being read, or 0 outside an array

    def outline(self) -> Outline | None:
        """None if anything follows the first value."""
        value = self._outline(next(self._events))
        try:
            following = next(self._events, None)
        except Malformed:
            return None
        return None if following else Outline(value, self._long_arrays)

    def items(self, array: list[Any]) -> Iterable[Any]:
        if not isinstance(array, LongArray):
            return array
        for kind, _ in self._events:
            if kind != "start_array":
                continue
            self._arrays += 1
            items = self._let_go(self._items())
            if self._arrays == array.number:
                return items
            for _ in items:
                pass
        raise Unreadable(self._path, "it changed while it was being read")

    def _outline(self, event: Event) -> Any:
        kind, value = event
        if kind == "start_array":
            return self._outline_of_array()
        if kind != "start_map":
            return value
        members = {}
        for kind, key in self._events:
            if kind == "end_map":
                break
            members[key] = self._outline(next(self._events))
        return members

    def _outline_of_array(self) -> list[Any]:
        self._arrays += 1
        held_before = self._held
        items = self._items()
        kept: list[Any] = []
        for item in items:
            if not kept:
                held_with_first = self._held
            kept.append(item)
            if self._held - held_before > BLOCK_CHARACTERS:
                self._held = held_with_first
                self._long_arrays.append(self._arrays)
                return LongArray(self._arrays, chain(kept, self._let_go(items)))
        return kept

    def _let_go(self, items: Iterator[Any]) -> Iterator[Any]:
        """Pass on items that are not kept, so that they do not add up against the limit."""
        held_before = self._held
        for item in items:
            self._held = held_before
            yield item

    def _items(self) -> Iterator[Any]:
        """Those of the array that has just opened."""
        depth = self._depth
        self._record = 1
        builder = ijson.ObjectBuilder()
        for kind, value in self._events:
            if self._depth < depth:
                break
            builder.event(kind, value)
            if self._depth == depth:
                yield builder.value
                self._record += 1
        self._record = 0

    def _checked_events(self, blocks: Iterable[str]) -> Iterator[Event]:
        source = ijson.from_iter(respelled(self._counted(blocks)))
        try:
            for event in ijson.basic_parse(source, multiple_values=True):
                kind = event[0]
                if kind in ("end_array", "end_map"):
                    self._depth -= 1
                elif self._depth == MAX_DEPTH:
                    raise Malformed(self._path, TOO_DEEP)
                elif kind in ("start_array", "start_map"):
                    self._depth += 1
                self._held += _EVENT_SIZE
                yield event
        except ijson.JSONError as error:
            place = f" at record {self._record}" if self._record else ""
            raise Malformed(self._path, f"not valid JSON{place}: {first_line(error)}") from None

    def _counted(self, blocks: Iterable[str]) -> Iterator[str]:
        for number, block in enumerate(blocks):
            if self._held > MAX_LINE_CHARACTERS:
                if self._record:
                    raise NotStreamed(self._path, f"record {self._record} is too large")
                raise NotStreamed(self._path, "too much of it lies outside arrays")
            self._held += len(block)
            yield block if number else _opening(block)
