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
    values, position = [], 0
    try:
        while position < len(text):  # jq and some loggers write one indented value after another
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
    elif lists := [key for key, item in value.items() if _holds_records(item, len(value) == 1)]:
        rest = {key: item for key, item in value.items() if key not in lists}
        if len(as_text(rest)) > 300 and sum(len(value[key]) for key in lists) <= FEW_RECORDS:
            # Not a wrapper, but one record with a list in it.
            yield _record("", value)
            return
        # What the wrapper says holds for each record: a drug's name over its sections.
        shared = [(k, v) for k, v in rest.items() if key_of(k) not in _BOOKKEEPING]
        shared = [(k, v) for k, v in shared if len(as_text(v)) <= 300]
        if long := {k: v for k, v in rest.items() if len(as_text(v)) > 300}:
            yield Record("", long)
        for key in lists:
            for record in nested_records(path, value[key], items_of):
                place = f"{key}, {record.place}" if len(lists) > 1 else record.place
                yield Record(
                    place, record.fields | {k: v for k, v in shared if k not in record.fields}
                )
    elif len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):
        if any(isinstance(item, dict | list) for item in inner.values()):
            yield from nested_records(path, inner, items_of)
        else:
            yield Record("", _named(next(iter(value)), inner))
    else:
        yield _record("", value)


def _holds_records(value: Any, alone: bool = False) -> bool:
    """A list of objects. Beside other keys, it must look like content: not a patient's doses."""
    if isinstance(value, dict):
        return not has_content_key(value) and any(map(_holds_records, value.values()))
    if not isinstance(value, list) or not value or not all(isinstance(v, dict) for v in value):
        return False
    return alone or has_content_key(value[0]) or len(value) > FEW_RECORDS


def _named(key: str, fields: dict[str, Any]) -> dict[str, Any]:
    """In {"warfarin": {"dose": ...}} the key is content. One with three digits is an id."""
    is_id = key.isdecimal() or sum(map(str.isdigit, key)) > 2
    return fields if is_id else {"entry" if "name" in fields else "name": key} | fields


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
    broken, first = 0, ""
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            value = _DECODER.decode(line)
            _check_depth(path, value)
        except (json.JSONDecodeError, RecursionError, Unreadable) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else "nested too deeply"
            broken, first = broken + 1, first or f"line {number}: {cause}"
        else:
            yield _record(f"line {number}", value)
    if broken:
        raise Unreadable(path, f"{broken} line(s) are not valid JSON and were left out ({first})")


def _check_depth(path: Path, value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        inner = (v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list))
        if not (level := [item for items in inner for item in items]):
            return
    raise Unreadable(path, TOO_DEEP)
