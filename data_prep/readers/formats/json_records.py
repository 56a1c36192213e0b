"""Objects of JSON and JSON Lines files, whichever of the two the file really is."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from data_prep.readers.document import Record, Unreadable
from data_prep.readers.fields import as_text, has_content_key, key_of
from data_prep.readers.files import TooLarge, file_type, read_lines, read_text
from data_prep.readers.formats.json_stream import (
    FEW_RECORDS,
    MAX_DEPTH,
    TOO_DEEP,
    ItemsOf,
    LongArray,
    Malformed,
    NotStreamed,
    Outline,
    array_reader,
    read_outline,
)

_BOOKKEEPING = {"v", "version", "count", "total", "page", "status", "meta", "metadata", "schema"}
_MAX_SHARED = 300  # A wrapper's field of up to this many characters is copied into each record.
_OPENING_LINES = 5
# Numbers stay as written: a dose of 0.50 is not turned into 0.5.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)


def json_records(path: Path) -> Iterator[Record]:
    """Long arrays of records are streamed. Any other file is read whole, or a line at a time."""
    why_whole = ""
    try:
        outline = read_outline(path)
        if outline:
            _require_arrays_of_records(path, outline)
    except NotStreamed as error:
        outline = None
        why_whole = f"it cannot be streamed, as {error.cause}, and "
    except Malformed:
        if file_type(path) == ".json":
            raise
        yield from _line_records(path)  # It may be JSON Lines whose first line is broken.
        return
    if outline:
        yield from nested_records(path, outline.value, array_reader(path))
        return
    try:
        yield from _whole_or_line_records(path)
    except TooLarge as error:
        raise TooLarge(path, why_whole + error.cause) from None


def holds_json_lines(path: Path) -> bool:
    """Whether a text file holds an object a line: most of its first lines do, if one is broken."""
    lines = (line for line in read_lines(path) if line.strip())
    opening = list(islice(lines, _OPENING_LINES))
    objects = sum(map(_is_object, opening))
    return 2 * objects > len(opening)


def _is_object(line: str) -> bool:
    try:
        return isinstance(_DECODER.decode(line), dict)
    except (json.JSONDecodeError, RecursionError):
        return False


def _require_arrays_of_records(path: Path, outline: Outline) -> None:
    """A long array that is a field of a record cannot be streamed, since a record is held whole."""
    opened = []

    def note(array: list[Any]) -> list[Any]:
        if isinstance(array, LongArray):
            opened.append(array.number)
        return []

    for _ in nested_records(path, outline.value, note):
        pass
    if opened != outline.long_arrays:
        raise NotStreamed(path, "a long array in it is not a list of records")


def _whole_or_line_records(path: Path) -> Iterator[Record]:
    if _has_a_value_a_line(path):
        yield from _line_records(path)
        return
    text = read_text(path).strip()
    values = []
    position = 0
    try:
        while position < len(text):  # jq and some loggers write one indented value after another.
            value, position = _DECODER.raw_decode(text, position)
            values.append(value)
            while text[position : position + 1].isspace():
                position += 1
    except json.JSONDecodeError as error:
        if file_type(path) == ".json":
            raise Unreadable(path, f"not valid JSON at line {error.lineno}: {error.msg}") from None
        yield from _line_records(path)
    else:
        yield from nested_records(path, values[0] if len(values) == 1 else values)


def nested_records(path: Path, value: Any, items_of: ItemsOf = iter) -> Iterator[Record]:
    """The records in an array, under a wrapper such as {"data": [...]}, or keyed by id."""
    _check_depth(path, value)
    if isinstance(value, list):
        for number, item in enumerate(items_of(value), 1):
            yield _record(f"record {number}", item)
    elif not isinstance(value, dict) or has_content_key(value):
        yield _record("", value)
    elif len(value) > 1 and all(isinstance(item, dict) for item in value.values()):
        for key, item in value.items():
            if _holds_records(item):
                yield from nested_records(path, item, items_of)
            else:
                yield Record(f"record {key}", _named(key, item))
    else:
        yield from _object_records(path, value, items_of)


def _object_records(path: Path, value: dict[str, Any], items_of: ItemsOf) -> Iterator[Record]:
    """An object may wrap lists of records, or wrap one other object, or be a record itself."""
    has_one_key = len(value) == 1
    lists = [key for key, item in value.items() if _holds_records(item, alone=has_one_key)]
    if lists:
        yield from _wrapped_records(path, value, lists, items_of)
        return
    key = next(iter(value), "")
    if not has_one_key or not isinstance(value[key], dict):
        yield Record("", value)
    elif any(isinstance(item, dict | list) for item in value[key].values()):
        yield from nested_records(path, value[key], items_of)
    else:
        yield Record("", _named(key, value[key]))


def _wrapped_records(
    path: Path, wrapper: dict[str, Any], lists: list[str], items_of: ItemsOf
) -> Iterator[Record]:
    """The records under the keys in `lists`."""
    # 1. Much text beside a few items is no wrapper, but one record with a list in it.
    rest = {key: item for key, item in wrapper.items() if key not in lists}
    item_count = sum(len(wrapper[key]) for key in lists)
    if len(as_text(rest)) > _MAX_SHARED and item_count <= FEW_RECORDS:
        yield Record("", wrapper)
        return

    # 2. The wrapper's short fields hold for each record, as a drug's name does for its sections.
    # Its long fields make a record of their own.
    shared = {}
    long_fields = {}
    for key, item in rest.items():
        if len(as_text(item)) > _MAX_SHARED:
            long_fields[key] = item
        elif key_of(key) not in _BOOKKEEPING:
            shared[key] = item
    if long_fields:
        yield Record("", long_fields)

    # 3. Give each record the shared fields that it lacks.
    for key in lists:
        for record in nested_records(path, wrapper[key], items_of):
            place = f"{key}, {record.place}" if len(lists) > 1 else record.place
            lacking = {name: item for name, item in shared.items() if name not in record.fields}
            yield Record(place, record.fields | lacking)


def _holds_records(value: Any, alone: bool = False) -> bool:
    """Whether this is a list of objects, or wraps one.

    Unless it is `alone` in its object, the list must look like content, which a patient's list of
    doses does not.
    """
    if isinstance(value, dict):
        return not has_content_key(value) and any(map(_holds_records, value.values()))
    if not isinstance(value, list) or not value:
        return False
    if not all(isinstance(item, dict) for item in value):
        return False
    return alone or has_content_key(value[0]) or len(value) > FEW_RECORDS


def _named(key: str, fields: dict[str, Any]) -> dict[str, Any]:
    """In {"warfarin": {"dose": ...}} the key is content. One with three digits is an id."""
    is_id = key.isdecimal() or sum(map(str.isdigit, key)) > 2
    if is_id:
        return fields
    label = "entry" if "name" in fields else "name"
    return {label: key} | fields


def _record(place: str, value: Any) -> Record:
    return Record(place, value if isinstance(value, dict) else {"text": value})


def _has_a_value_a_line(path: Path) -> bool:
    opening = list(islice((line for line in read_lines(path) if line.strip()), 2))
    if len(opening) < 2:
        return False
    try:
        _DECODER.decode(opening[0])
    except json.JSONDecodeError:
        return False
    return True


def _line_records(path: Path) -> Iterator[Record]:
    broken = 0
    first = ""  # the first broken line, and its fault
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            value = _DECODER.decode(line)
            _check_depth(path, value)
        except (json.JSONDecodeError, RecursionError, Unreadable) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "nested too deeply"
            broken += 1
            first = first or f"line {number}: {cause}"
        else:
            yield _record(f"line {number}", value)
    if broken:
        raise Unreadable(path, f"{broken} line(s) are not valid JSON and were not read ({first})")


def _check_depth(path: Path, value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        deeper: list[Any] = []
        for item in level:
            if type(item) is dict:
                deeper += item.values()
            elif type(item) is list:
                deeper += item
        if not deeper:
            return
        level = deeper
    raise Unreadable(path, TOO_DEEP)
