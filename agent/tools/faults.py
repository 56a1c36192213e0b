"""What a value gets wrong, in words from which a model can mend it."""

from collections.abc import Sequence
from typing import Any

from jsonschema_rs import ValidationError

from agent.tools.json_schema import Schema, parts_of, place_name
from agent.tools.json_text import one_line
from agent.tools.outline import outline

_MOST_FAULTS = 6
_LONGEST_FAULT = 240
_OPENERS = ("additionalProperties", "patternProperties", "unevaluatedProperties")
_NEED_THE_OUTLINE = ("anyOf", "oneOf", "enum")  # Their own messages do not list what is allowed.


def faults_of(value: Any, schema: Schema) -> list[str]:
    faults = []
    for error in schema.errors(value):
        faults.append(fault(error.instance_path, _message(error, schema)))
    return faults


def _message(error: ValidationError, schema: Schema) -> str:
    described = schema.at(error.instance_path)
    if error.schema_path and error.schema_path[-1] in _NEED_THE_OUTLINE and described:
        return f"{_shortened(one_line(error.instance), 60)} is not {outline(schema, described[0])}"
    return error.message


def unknown_keys(value: Any, schema: Schema) -> list[str]:
    """Most schemas allow a key that they do not name, and most tools then ignore it.

    A misspelt `weight` would leave its default in force, so it is a fault here.
    """
    faults = []
    for place, part in parts_of(value):
        if not isinstance(part, dict):
            continue
        nodes = schema.at(place)
        known = [key for node in nodes for key in node.get("properties", {})]
        is_open = any(
            node.get(keyword) not in (None, False) for node in nodes for keyword in _OPENERS
        )
        lists_its_keys = any("properties" in node for node in nodes) and (known or not place)
        if is_open or not lists_its_keys:
            continue
        for key in part:
            if key not in known:
                keys = ", ".join(dict.fromkeys(known)) or "none"
                faults.append(fault(place, f"{one_line(key)} is no key here (the keys: {keys})"))
    return faults


def fault(place: Sequence[str | int], message: str) -> str:
    text = f"{place_name(place)}: {message}" if place else message
    return _shortened(" ".join(text.split()), _LONGEST_FAULT)


def summary(faults: Sequence[str]) -> str:
    """The first few, on one line."""
    text = "; ".join(faults[:_MOST_FAULTS])
    if len(faults) > _MOST_FAULTS:
        text += f"; and {len(faults) - _MOST_FAULTS} more"
    return text


def _shortened(text: str, limit: int) -> str:
    """Without its middle, since a message has the wrong value first and the reason last."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]} … {text[-limit // 2 :]}"
