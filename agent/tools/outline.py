"""A JSON schema on one line that looks like the value, at a third of the tokens of its JSON.

{"age": integer >= 18 (In years), "sex": "female" | "male", "unit"?: string = "mg/dL"}
"""

from typing import Any

from agent.tools.json_schema import Node, Schema
from agent.tools.json_text import one_line

_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}
_SHORT_DEFINITION = 80  # A longer one is written out once, and then called by its name.


def outline(schema: Schema, node: Node | None = None) -> str:
    """Of the whole schema, or of one of its parts. A `?` marks a key that may be left out."""
    return _Outliner(schema).shape(schema.root if node is None else node)


class _Outliner:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._definitions = {"#": "the whole again"}  # This is how each is shown from now on.

    def shape(self, node: Any) -> str:
        if not isinstance(node, dict):
            return "any"
        if "const" in node:
            return one_line(node["const"])
        if "enum" in node:
            return " | ".join(map(one_line, node["enum"]))
        kinds = node.get("type", "object" if "properties" in node else [])
        if isinstance(kinds, str):
            kinds = [kinds]
        demands = [" | ".join(self._of_kind(kind, node) for kind in kinds)]
        if "$ref" in node:
            demands.append(self._definition(node["$ref"]))
        demands += [self.shape(part) for part in node.get("allOf", [])]
        for keyword in ("anyOf", "oneOf"):
            demands.append(" | ".join(self.shape(part) for part in node.get(keyword, [])))
        return " & ".join(filter(None, demands)) or "any"

    def _definition(self, reference: str) -> str:
        if reference in self._definitions:
            return self._definitions[reference]
        name = reference.rpartition("/")[2]
        self._definitions[reference] = name
        shape = self.shape(self._schema.target(reference))
        if len(shape) > _SHORT_DEFINITION or name in shape:
            return f"{name} {shape}"
        self._definitions[reference] = shape
        return shape

    def _of_kind(self, kind: str, node: Node) -> str:
        if kind == "object":
            return self._object(node)
        if kind == "array":
            return self._array(node)
        words = [kind]
        if kind in ("integer", "number"):
            words += [f"{sign} {node[key]}" for key, sign in _BOUNDS.items() if key in node]
        if kind == "string" and "format" in node:
            words.append("as YYYY-MM-DD" if node["format"] == "date" else f"as {node['format']}")
        if kind == "string" and "pattern" in node:
            words.append(f"matching {one_line(node['pattern'])}")
        return " ".join(words)

    def _object(self, node: Node) -> str:
        members = []
        for key, member in node.get("properties", {}).items():
            mark = "" if key in node.get("required", []) else "?"
            members.append(f"{one_line(key)}{mark}: {self._member(member)}")
        others = node.get("additionalProperties", "properties" not in node)
        if others:
            members.append(f"any key: {self.shape(others)}")
        return "{" + ", ".join(members) + "}"

    def _member(self, node: Any) -> str:
        text = self.shape(node)
        if not isinstance(node, dict):
            return text
        if node.get("default") is not None:
            text += f" = {one_line(node['default'])}"
        if node.get("description"):
            text += f" ({' '.join(node['description'].split())})"
        return text

    def _array(self, node: Node) -> str:
        leading = node.get("prefixItems", node.get("items"))
        if isinstance(leading, list):
            return "[" + ", ".join(self._member(item) for item in leading) + "]"
        return f"[{self._member(leading)}, ...]"
