"""Tables in JSON whose rows are not objects, as pandas, R and spreadsheets export them."""

from typing import Any

from data_prep.readers.fields import as_text, find_name
from data_prep.readers.tables import cues
from data_prep.readers.tables.names import distinct_names

_NAMES = ("columns", "header", "headers", "fields", "表头")
_ROWS = ("data", "rows", "values", "数据")


def with_rows_as_objects(value: dict[str, Any]) -> dict[str, Any] | None:
    """The object with its table under `rows` as a list of objects, or None if it has no table."""
    return _from_names_and_rows(value) or _from_columns(value)


def _from_names_and_rows(value: dict[str, Any]) -> dict[str, Any] | None:
    names_key = find_name(value, _NAMES) or ""
    rows_key = find_name(value, _ROWS) or ""
    names = value.get(names_key)
    rows = value.get(rows_key)
    if not _is_flat_list(names) or type(rows) is not list or not rows:
        return None
    assert isinstance(names, list)
    if not all(isinstance(row, list) and len(row) == len(names) for row in rows):
        return None
    columns = distinct_names(map(as_text, names))
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    rest = {key: item for key, item in value.items() if key not in (names_key, rows_key)}
    if _is_flat_list(rest.get("index")) and len(rest["index"]) == len(rows):
        labels = zip(rest.pop("index"), records, strict=True)
        records = [
            each if as_text(label).isdecimal() else {"row": label} | each for label, each in labels
        ]
    return rest | {"rows": records}


def _from_columns(value: dict[str, Any]) -> dict[str, Any] | None:
    """Lists of one length are columns if the first names a subject, and one holds amounts."""
    columns = [_cells(item) for item in value.values()]
    if len(columns) < 2 or len(columns[0]) < 2 or len(set(map(len, columns))) > 1:
        return None
    has_amounts = any(cues.is_value(as_text(cell)) for column in columns for cell in column[:100])
    if not has_amounts or not cues.is_label(next(iter(value))):
        return None
    return {"rows": [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]}


def _cells(column: Any) -> list[Any]:
    """pandas writes a column as an object that is keyed by the numbers of its rows."""
    if isinstance(column, dict) and list(column) == [str(number) for number in range(len(column))]:
        column = list(column.values())
    return list(column) if _is_flat_list(column) else []


def _is_flat_list(value: Any) -> bool:
    return type(value) is list and not any(isinstance(item, dict | list) for item in value)
