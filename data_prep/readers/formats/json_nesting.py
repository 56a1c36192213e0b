"""Find the records in a JSON value: in an array, under a wrapper, or keyed by id."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from data_prep.readers.document import Record, Unreadable
from data_prep.readers.fields import (
    QUESTION,
    Fields,
    as_text,
    has_content_key,
    is_deeper_than,
    key_of,
)
from data_prep.readers.formats.fhir.bundles import is_resource
from data_prep.readers.formats.json_stream import FEW_RECORDS, MAX_DEPTH, TOO_DEEP, ItemsOf
from data_prep.readers.formats.json_tables import with_rows_as_objects
from data_prep.readers.formats.openfda import is_download
from data_prep.readers.recognition.turns import are_messages

_BOOKKEEPING = {"v", "version", "count", "total", "page", "status", "meta", "metadata", "schema"}
_HEADS = ("head", "header", "info", "表头", "基本信息")  # What stands there holds for each record.
_MAX_SHARED = 300  # A wrapper's field of up to this many characters is copied into each record.


def nested_records(path: Path, value: Any, items_of: ItemsOf = iter) -> Iterator[Record]:
    """The records in an array, under a wrapper such as {"data": [...]}, or keyed by id."""
    check_depth(path, value)
    if isinstance(value, list):
        for number, item in enumerate(items_of(value), 1):
            yield as_record(f"record {number}", item)
    elif not isinstance(value, dict) or _is_one_record(value):
        yield as_record("", value)
    elif is_download(value):
        yield from nested_records(path, value["results"], items_of)
    elif len(value) > 1 and all(map(_are_questions_by_id, value.values())):
        yield from _subset_records(value)
    elif table := with_rows_as_objects(value):
        yield from _wrapped_records(path, table, ["rows"], items_of)
    elif len(value) == 2 and key_of(next(iter(value))) in _HEADS and _wraps_a_list(value):
        yield from _wrapped_records(path, value, list(value)[1:], items_of)
    elif len(value) > 1 and all(isinstance(item, dict) for item in value.values()):
        for key, item in value.items():
            if _holds_records(item):
                yield from nested_records(path, item, items_of)
            else:
                yield Record(f"record {key}", _named(key, item))
    else:
        yield from _object_records(path, value, items_of)


def _wraps_a_list(value: dict[str, Any]) -> bool:
    """Whether the last field is such as <list> with its <item>s."""
    body = list(value.values())[-1]
    items = next(iter(body.values())) if isinstance(body, dict) and len(body) == 1 else None
    return isinstance(items, list) and _holds_records(items, alone=True)


def _is_one_record(value: dict[str, Any]) -> bool:
    """A case's questions, or the chosen and the rejected dialogue, are not records of their own."""
    if has_content_key(value) or is_resource(value):
        return True
    dialogues = sum(map(are_messages, value.values()))
    fields = Fields(value)
    is_case = fields.has_column("description") and isinstance(fields.get("qapairs"), list)
    return dialogues > 1 or is_case


def _are_questions_by_id(value: Any) -> bool:
    if not isinstance(value, dict) or not value:
        return False
    return all(
        isinstance(item, dict) and Fields(item).has_column(*QUESTION) for item in value.values()
    )


def _subset_records(subsets: dict[str, dict[str, dict[str, Any]]]) -> Iterator[Record]:
    """MIRAGE holds five benchmarks in one file, as {"medqa": {"0000": {"question": ...}}}."""
    for subset, questions in subsets.items():
        for key, question in questions.items():
            yield Record(subset, {"id": key, "subset": subset} | question)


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


def as_record(place: str, value: Any) -> Record:
    return Record(place, value if isinstance(value, dict) else {"text": value})


def check_depth(path: Path, value: Any) -> None:
    if is_deeper_than(MAX_DEPTH, value):
        raise Unreadable(path, TOO_DEEP)
