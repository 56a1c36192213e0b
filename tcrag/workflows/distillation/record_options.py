"""The fields that a record may have beside its question. They are those of the service's routes."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agent.shaping import require_schema
from data_prep.readers.fields import Fields, as_text, strings, unpacked
from knowledge.filter_parsing import filter_of
from tcrag.workflows.distillation.question import Question
from tcrag_core.errors import TcragError

_PATIENT = ("patient", "patientcontext", "患者信息")
_LANGUAGES = {"en": "en", "english": "en", "英文": "en", "zh": "zh", "chinese": "zh", "中文": "zh"}
_BOUNDS = {
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minLength", "maxLength", "minItems", "maxItems", "minContains", "maxContains"),
    *("minProperties", "maxProperties"),
}
_VALUES = {"enum", "const", "default"}


def with_options(question: Question, fields: Fields, *, has_patient: bool) -> Question:
    """`has_patient` says that the record's `context` describes the patient."""
    asking = question.asking
    patient = fields.get(*_PATIENT)
    if has_patient:
        patient = fields.get("context") or patient
    language, _, _ = as_text(fields.get("language")).casefold().replace("_", "-").partition("-")
    changes: dict[str, Any] = {
        "form": _form(fields) or asking.form,
        "instructions": as_text([asking.instructions, fields.get("instructions")]),
        "context": list(strings(unpacked(patient))),
        "language": _LANGUAGES.get(language),
        "max_tokens": _max_tokens(fields),
        "schema": _schema(fields),
    }
    only = filter_of(unpacked(fields.get("filters")))
    return replace(question, asking=replace(asking, **changes), only=only)


def _form(fields: Fields) -> str:
    """People write `Yes/No` for `yes_no`."""
    return re.sub(r"[\s/-]+", "_", as_text(fields.get("form")).casefold())


def _max_tokens(fields: Fields) -> int | None:
    """Clients send 0 or -1 for no limit."""
    given = as_text(fields.get("maxcompletiontokens", "maxtokens"))
    try:
        limit = int(float(given or 0))
    except (ValueError, OverflowError):
        raise TcragError("its `max_tokens` is no number") from None
    return limit if limit > 0 else None


def _schema(fields: Fields) -> dict[str, Any] | None:
    schema = fields.get("schema")
    match unpacked(fields.get("responseformat")):
        case {"type": "json_schema", "json_schema": {"schema": dict(named)}}:
            schema = named
        case {"type": "json_schema" | "json_object"}:
            schema = {"type": "object"}
    if schema is None:
        return None
    try:
        loaded = json.loads(schema) if isinstance(schema, str) else _with_numbers(schema)
    except (ValueError, RecursionError):
        raise TcragError("its `schema` is not JSON") from None
    require_schema(loaded)
    return dict(loaded)


def _with_numbers(node: Any) -> Any:
    """The readers keep every number as it was written, and a schema needs its own as numbers."""
    if isinstance(node, list):
        return [_with_numbers(item) for item in node]
    if not isinstance(node, dict):
        return node
    types = set(strings(node.get("type")))
    is_numeric = bool(types & {"number", "integer"}) and "string" not in types
    restored = {}
    for key, value in node.items():
        holds_numbers = key in _BOUNDS or (is_numeric and key in _VALUES)
        restored[key] = _as_number(value) if holds_numbers else _with_numbers(value)
    return restored


def _as_number(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_number(item) for item in value]
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value)
    return _with_numbers(value)  # A property may be called `minimum`.
