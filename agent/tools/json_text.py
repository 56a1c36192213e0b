"""Read the JSON in a model's text, and write a tool's JSON so that it can be cut by lines."""

import json
import math
import re
from typing import Any

MAX_CHARACTERS = 100_000
MAX_DEPTH = 32
_LONGEST_LINE = 400
_OPENING = re.compile(r"[{\[]")
_FENCE = re.compile(r"^```[A-Za-z]*|```$")
_SECOND_OBJECT = re.compile(r"[\s,;`]*(json\s*)?\{")


class BadJson(ValueError):
    """The message tells a model what to mend."""


def read_object(text: str) -> dict[str, Any]:
    """The object in `text`. A code fence, and words before or after it, do no harm."""
    start = text.find("{")
    if start < 0:
        raise BadJson("there is no JSON object")
    if text[:start].rstrip().endswith("["):
        raise BadJson("this is a list, not one JSON object")
    value: dict[str, Any] = _read_at(text, start)
    return value


def read_value(text: str) -> Any:
    """Like `read_object`, for a value of any type. One that is no object or list stands alone."""
    bare = _FENCE.sub("", text.strip()).strip()
    opening = _OPENING.search(bare)
    if opening and not bare.startswith('"'):
        return _read_at(bare, opening.start())
    return _read_at(bare, 0, alone=True)


def _read_at(text: str, start: int, *, alone: bool = False) -> Any:
    if len(text) > MAX_CHARACTERS:
        raise BadJson(f"the JSON is over {MAX_CHARACTERS:,} characters long")
    decoder = json.JSONDecoder(
        object_pairs_hook=_without_repeats,
        parse_constant=_finite,
        parse_float=_finite,
        parse_int=_whole,
        strict=False,  # A string may run over several lines.
    )
    try:
        value, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        rest = " ".join(text[error.pos : error.pos + 20].split())
        place = f"at `{rest}`" if rest else "at its end"
        raise BadJson(f"the JSON is not valid {place}: {error.msg.removesuffix(' at')}") from None
    except RecursionError:
        raise BadJson(f"the JSON is nested over {MAX_DEPTH} deep") from None
    if alone and text[end:].strip():
        raise BadJson("text follows the JSON value")
    if _SECOND_OBJECT.match(text, end):
        raise BadJson("there are several JSON objects, and only one is taken at a time")
    if depth_of(value) > MAX_DEPTH:
        raise BadJson(f"the JSON is nested over {MAX_DEPTH} deep")
    try:
        one_line(value).encode()
    except UnicodeEncodeError:
        raise BadJson("a string holds half of a surrogate pair") from None
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Python would keep the last of two doses, and say nothing."""
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise BadJson(f"the key {json.dumps(key[:80])} is given twice")
        members[key] = value
    return members


def _finite(written: str) -> float:
    number = float(written)
    if not math.isfinite(number):
        raise BadJson(f"{written[:20]} is not a finite number")
    return number


def _whole(written: str) -> int:
    _finite(written)
    return int(written)


def depth_of(value: Any) -> int:
    """How many objects and lists lie around its innermost part."""
    depth = 0
    level = [value]
    while containers := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = []
        for container in containers:
            level += container.values() if isinstance(container, dict) else container
    return depth


def one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def in_lines(value: Any, label: str = "") -> str:
    """A short value as one line of JSON, and a long one with a line for each member or item.

    A long passage is cut by whole lines, so an item then keeps its fields and the name of its list.
    """
    line = one_line(value)
    if len(line) <= _LONGEST_LINE or not isinstance(value, dict | list):
        return f"{label}: {line}" if label else line
    if isinstance(value, list):
        prefix = f"{label}: " if label else ""
        return "\n".join(prefix + one_line(item) for item in value)
    lines = []
    for key, member in value.items():
        lines.append(in_lines(member, f"{label}.{key}" if label else key))
    return "\n".join(lines)
