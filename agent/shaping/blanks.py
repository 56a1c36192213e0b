"""The JSON of a reply that gives no answer. No model writes it, so it holds nothing invented."""

from typing import Any

from agent.shaping.keys import is_generic
from agent.tools.faults import faults_of
from agent.tools.json_schema import Schema


def blank_of(schema: Schema, reply: str) -> Any:
    """Null for each key that must be there, or None if the schema does not allow that.

    A key such as `answer` gets the reply in words. No key gets 0, false or an empty list, since
    each of those is an answer.
    """
    nodes = schema.at(())
    blank: dict[str, Any] = {key: None for node in nodes for key in node.get("required", [])}
    candidates = [blank]
    for key in [key for node in nodes for key in node.get("properties", {})]:
        if reply and is_generic(key):
            candidates.insert(-1, blank | {key: reply})
    for candidate in candidates:
        if not faults_of(candidate, schema):
            return candidate
    return None
