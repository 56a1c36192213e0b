"""A JSON schema from outside: its limits, its parts, and what a value gets wrong."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn
from urllib.parse import unquote

import jsonschema_rs

from agent.tools.json_text import depth_of, one_line
from tcrag_core.errors import TcragError, first_line

MAX_CHARACTERS = 100_000
MAX_DEPTH = 32
MAX_PARTS = 20_000  # This is the count with each $ref written out.

Node = dict[str, Any]
Place = tuple[str | int, ...]  # These keys and indexes lead to a part of a value.

_ALTERNATIVES = ("allOf", "anyOf", "oneOf", "then", "else")
_HOLD_SCHEMAS = (
    *_ALTERNATIVES,
    *("if", "not", "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
)
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "dependentSchemas", "dependencies")
_HOLD_DEFINITIONS = ("$defs", "definitions")
_KEYWORD_TYPES: dict[str, Any] = {
    **dict.fromkeys(("allOf", "anyOf", "oneOf", "prefixItems", "enum", "required"), list),
    "properties": dict,
    "description": str,
    "type": str | list,
}


class Schema:
    """Making one checks it. Nothing that it names is ever fetched."""

    def __init__(self, root: object, what: str) -> None:
        """Errors call it `what`, such as "The schema"."""
        if not isinstance(root, dict):
            raise TcragError(f'{what} must be a JSON object, such as {{"type": "object"}}.')
        self.root: Node = root
        try:
            _require_small(root)
            if self._size(root, sizes={}) > MAX_PARTS:
                raise ValueError(f"it has over {MAX_PARTS:,} parts with each $ref written out")
            self._validator = jsonschema_rs.validator_for(
                root, validate_formats=True, retriever=_fetch_nothing
            )
        except RecursionError:
            raise TcragError(f"{what} cannot be used: it is nested too deeply.") from None
        except (ValueError, TypeError, jsonschema_rs.ReferencingError) as error:
            raise TcragError(f"{what} cannot be used: {first_line(error)}.") from None

    def errors(self, value: Any) -> Iterator[jsonschema_rs.ValidationError]:
        return self._validator.iter_errors(value)

    def target(self, reference: object) -> Node:
        """What a $ref points to."""
        is_pointer = isinstance(reference, str) and reference.partition("/")[0] == "#"
        if not is_pointer:
            raise ValueError(f"a $ref must start with #/, and {one_line(reference)} does not")
        node: Any = self.root
        try:
            for step in unquote(str(reference)).split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                node = node[int(key)] if isinstance(node, list) else node[key]
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"the $ref {one_line(reference)} points to nothing") from None
        return node if isinstance(node, dict) else {}

    def at(self, place: Sequence[str | int]) -> list[Node]:
        """Each part of the schema that may describe this part of a value, the nearest first."""
        nodes = self._with_alternatives([self.root])
        for step in place:
            inner = [part for node in nodes for part in _describing(node, step)]
            nodes = self._with_alternatives(inner)
        return nodes

    def _with_alternatives(self, nodes: list[Node]) -> list[Node]:
        found: dict[int, Node] = {}
        waiting = list(nodes)
        for node in waiting:  # The list grows on the way.
            if id(node) in found:
                continue
            found[id(node)] = node
            if "$ref" in node:
                waiting.append(self.target(node["$ref"]))
            for keyword in _ALTERNATIVES:
                waiting += _listed(node.get(keyword))
            waiting += _named(node.get("dependentSchemas"))
        return list(found.values())

    def _size(self, node: Node, sizes: dict[int, int]) -> int:
        """Its parts with each $ref written out, which bounds the work of one validation."""
        if id(node) in sizes:
            return sizes[id(node)]
        sizes[id(node)] = 1  # This is what a part counts for within itself.
        _require_known_types(node)
        is_relocated = node is not self.root and "$id" in node
        if is_relocated or "$dynamicRef" in node or "$recursiveRef" in node:
            raise ValueError("$dynamicRef, $recursiveRef and an inner $id are not supported")
        parts = [self.target(node["$ref"])] if "$ref" in node else []
        for keyword in _HOLD_SCHEMAS:
            parts += _listed(node.get(keyword))
        for keyword in _HOLD_NAMED_SCHEMAS:
            parts += _named(node.get(keyword))
        sizes[id(node)] = 1 + sum(self._size(part, sizes) for part in parts)
        for keyword in _HOLD_DEFINITIONS:  # One that nothing uses costs nothing, but is checked.
            for definition in _named(node.get(keyword)):
                self._size(definition, sizes)
        return sizes[id(node)]


def _require_small(root: Node) -> None:
    if len(json.dumps(root, allow_nan=False, ensure_ascii=False)) > MAX_CHARACTERS:
        raise ValueError(f"it is over {MAX_CHARACTERS:,} characters long")
    if depth_of(root) > MAX_DEPTH:
        raise ValueError(f"it is nested over {MAX_DEPTH} deep")


def _require_known_types(node: Node) -> None:
    """The validator lets anything stand under a keyword that the schema's own draft lacks."""
    for keyword, kind in _KEYWORD_TYPES.items():
        if keyword in node and not isinstance(node[keyword], kind):
            raise ValueError(f"{keyword} cannot be {one_line(node[keyword]):.60}")
    if not all(isinstance(key, str) for key in node.get("required", [])):
        raise ValueError("required must list the names of keys")


def _fetch_nothing(address: str) -> NoReturn:
    raise ValueError(f"{address} is outside it")


def _describing(node: Node, step: str | int) -> list[Node]:
    """The schemas that `node` has for one member or item."""
    if isinstance(step, str):
        named = node.get("properties", {})
        return _listed(named.get(step, node.get("additionalProperties")))
    items = node.get("items")
    leading = items if isinstance(items, list) else node.get("prefixItems", [])
    if step < len(leading):
        return _listed(leading[step])
    return [] if leading is items else _listed(items)


def _listed(held: object) -> list[Node]:
    """A keyword holds one schema or a list. `true` and `false` have no parts to look at."""
    schemas = held if isinstance(held, list) else [held]
    return [schema for schema in schemas if isinstance(schema, dict)]


def _named(held: object) -> list[Node]:
    return _listed(list(held.values())) if isinstance(held, dict) else []


def parts_of(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    """The value and all that it holds, in the order in which they are written."""
    yield place, value
    if isinstance(value, dict):
        for key, member in value.items():
            yield from parts_of(member, (*place, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from parts_of(item, (*place, index))


def place_name(place: Sequence[str | int]) -> str:
    """Such as `drugs[0].dose`."""
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in place]
    return "".join(steps).removeprefix(".")
