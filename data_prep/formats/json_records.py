"""Objects of JSON and JSON Lines files, whichever of the two the file really is."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from data_prep.document import Record, Unreadable
from data_prep.fields import has_content_key
from data_prep.files import file_type, read_lines, read_text

MAX_DEPTH = 64
# Numbers stay as written: a dose of 0.50 is not turned into 0.5.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)


def json_records(path: Path) -> Iterator[Record]:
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


def nested_records(path: Path, value: Any) -> Iterator[Record]:
    """The records in an array, under a wrapper such as {"data": [...]}, or keyed by id."""
    _check_depth(path, value)
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield _record(f"record {number}", item)
    elif not isinstance(value, dict) or has_content_key(value):
        yield _record("", value)
    elif len(value) > 1 and all(isinstance(item, dict) for item in value.values()):
        for key, item in value.items():
            if _holds_records(item):
                yield from nested_records(path, item)
            else:
                yield Record(f"record {key}", item)
    elif lists := [key for key, item in value.items() if _holds_records(item, len(value) == 1)]:
        rest = {key: item for key, item in value.items() if key not in lists}
        if any(map(_is_prose, rest.values())):  # not a wrapper, but one record with a list in it
            yield _record("", value)
            return
        for key in lists:
            for record in nested_records(path, value[key]):
                place = f"{key}, {record.place}" if len(lists) > 1 else record.place
                yield Record(place, record.fields)
    elif len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):
        yield from nested_records(path, inner)
    else:
        yield _record("", value)


def _holds_records(value: Any, alone: bool = False) -> bool:
    """A list of objects. Beside other keys, it must look like content: not a patient's doses."""
    if isinstance(value, dict):
        return not has_content_key(value) and any(map(_holds_records, value.values()))
    if not isinstance(value, list) or not value or not all(isinstance(v, dict) for v in value):
        return False
    return alone or has_content_key(value[0]) or len(value) > 20


def _is_prose(value: Any) -> bool:
    return isinstance(value, str) and len(value) > 300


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
    raise Unreadable(path, f"it is nested over {MAX_DEPTH} levels deep")
