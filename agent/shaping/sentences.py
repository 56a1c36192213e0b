"""Word each value of a JSON answer as a sentence that can be checked.

{"drugs": [{"name": "digoxin", "dose_mg": 0.15}]}  ->  drugs, digoxin, dose: 0.15 mg
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from agent.prompt.templating import Templates
from agent.shaping.keys import is_a_time, is_generic, label_of, measure_of, unit_described, words_of
from agent.tools.json_schema import Place, Schema

_LONGEST_SUBJECT = 60
_MOST_SUBJECTS = 5
_LONGEST_MEANING = 80
_FIGURE = re.compile(r"[<>≤≥~]? ?[\d.,]+(?: ?(?:-|–|~|to) ?[\d.,]+)?")
_OPAQUE_KEY = re.compile(r"[A-Za-z]\d*|\d+")
_UNIT_WORDS = {"unit", "units", "uom", "单位"}
_NAMING = {"name", "drug", "medicine", "medication", "名称", "药物", "药名", "药品"}
_IDENTIFYING = _NAMING | {
    *("route", "population", "group", "indication", "condition"),
    *("途径", "给药途径", "人群", "适应证", "适应症"),
}
_CITING = {"source", "sources", "citation", "citations", "reference", "references", "来源", "引用"}
_ASKING = re.compile(r"^(?:is|are) |是否")  # `is_safe` and `是否安全` claim `safe`.
_TIMES_IN_CHINESE = re.compile("(每[日天周月])(?:给药|用药|服药)?次数")
_INTERVALS = {"interval", "every", "frequency"}


@dataclass(frozen=True)
class Worded:
    place: Place
    key: str  # This is the innermost key, also for an item of a list.
    value: Any
    sentence: str
    is_subject: bool = False  # It is a name, and also stands in the sentences of some figures.

    @property
    def cites(self) -> bool:
        return _ends_in(self.key, _CITING)


@dataclass(frozen=True)
class _Setting:
    """What the objects and lists around a value say of it."""

    place: Place = ()
    about: tuple[str, ...] = ()  # These are the labels of outer keys, and whom a record is about.
    key: str = ""
    unit: str = ""  # An outer key, or a member beside the value, names this.


def sentences_of(data: Any, schema: Schema, text: Templates) -> list[Worded]:
    """Null and an empty string claim nothing, and nor does a constant that the schema sets."""
    return list(_Wording(schema, text).of(data, _Setting()))


class _Wording:
    def __init__(self, schema: Schema, text: Templates) -> None:
        self._schema = schema
        self._text = text

    def of(self, value: Any, setting: _Setting) -> Iterator[Worded]:
        if isinstance(value, dict):
            yield from self._of_object(value, setting)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                yield from self.of(item, replace(setting, place=(*setting.place, index)))
        elif not _is_blank(value) and not self._is_fixed(value, setting.place):
            yield Worded(setting.place, setting.key, value, self._sentence(value, setting))

    def _of_object(self, record: dict[str, Any], setting: _Setting) -> Iterator[Worded]:
        outer = measure_of(setting.key)
        about = (*setting.about, outer.label)
        is_an_item = bool(setting.place) and isinstance(setting.place[-1], int)
        subjects = _subjects(record, is_an_item)
        units = [key for key, value in record.items() if _names_a_unit(key, value)]
        unit_keys = {key: _unit_key(key, units) for key in record if _is_a_figure(record[key])}
        worded: dict[str, list[Worded]] = {}
        for key, value in record.items():
            if key in unit_keys.values():  # It is checked with its number.
                continue
            # A dose is checked with the name of its drug, wherever in the record that stands.
            earlier = subjects[: subjects.index(key)] if key in subjects else subjects
            unit_key = unit_keys.get(key)
            inner = _Setting(
                place=(*setting.place, key),
                about=(*about, *(_plain(record[subject]) for subject in earlier)),
                key=key,
                unit=_plain(record[unit_key]) if unit_key else outer.unit or setting.unit,
            )
            worded[key] = list(self.of(value, inner))

        stated = [each for values in worded.values() for each in values if not each.cites]
        has_figures = any(
            re.search(r"\d", str(each.value)) for each in stated if each.key not in subjects
        )
        for key, values in worded.items():
            is_their_subject = key in subjects[:1] and _ends_in(key, _NAMING) and has_figures
            for each in values:
                yield replace(each, is_subject=True) if is_their_subject else each

    def _sentence(self, value: Any, setting: _Setting) -> str:
        meanings = self._meanings(setting.place)
        key = setting.key
        says_little = is_generic(key) or _OPAQUE_KEY.fullmatch(key)
        is_prose = isinstance(value, str) and not _is_a_figure(value)
        if says_little and not is_prose and meanings and len(meanings[0]) <= _LONGEST_MEANING:
            key = meanings[0]
        label = label_of(key)
        if isinstance(value, bool):
            label = _ASKING.sub("", label)
            name = "flag" if label or any(setting.about) else "bare_flag"
            return self._text(name, about=_given(setting.about), label=label, holds=value)

        written = _plain(value)
        if _is_a_figure(value):
            label, unit = measure_of(key)
            unit = unit or setting.unit or next(filter(None, map(unit_described, meanings)), "")
            written = f"{written} {unit}".strip()
            if is_a_time(unit) and not _INTERVALS.isdisjoint(words_of(key)):
                written = f"every {written}"
            period = _TIMES_IN_CHINESE.fullmatch(key)
            if period:
                label = ""
                written = f"{period[1]}{_plain(value)}次"
        return self._text("value", about=_given((*setting.about, label)), value=written)

    def _meanings(self, place: Place) -> list[str]:
        """The schema's descriptions of a value, or of the list that it is in."""
        nodes = self._schema.at(place)
        if place and isinstance(place[-1], int):
            nodes += self._schema.at(place[:-1])
        return [node["description"] for node in nodes if node.get("description")]

    def _is_fixed(self, value: Any, place: Place) -> bool:
        """A tag such as `"type": "dose"` is the caller's word. A figure or a flag never is."""
        nodes = self._schema.at(place)
        has_no_choice = len(nodes) == 1 and "const" in nodes[0]
        return has_no_choice and isinstance(value, str) and not re.search(r"\d", value)


def _subjects(record: dict[str, Any], is_an_item: bool) -> list[str]:
    """The keys of the short texts that say what the record is about."""
    short = []
    for key, value in record.items():
        is_short = isinstance(value, str) and 0 < len(value.strip()) <= _LONGEST_SUBJECT
        if (
            is_short
            and not _is_a_figure(value)
            and not is_generic(key)
            and not _names_a_unit(key, value)
        ):
            short.append(key)
    named = [key for key in short if _ends_in(key, _IDENTIFYING)]
    named.sort(key=lambda key: not _ends_in(key, _NAMING))
    return named[:_MOST_SUBJECTS] or (short[:1] if is_an_item else [])


def _ends_in(key: str, words: set[str]) -> bool:
    return not words.isdisjoint(words_of(key)[-1:])


def _names_a_unit(key: str, value: Any) -> bool:
    is_its_key = _ends_in(key, _UNIT_WORDS) or key.endswith("单位")
    return (
        is_its_key and isinstance(value, str) and not _is_blank(value) and not _is_a_figure(value)
    )


def _unit_key(key: str, units: list[str]) -> str | None:
    """The member that gives a number its unit: `dose_unit` for `dose`, or else `unit`."""
    if measure_of(key).unit:
        return None
    words = set(words_of(key))
    fitting = []
    for other in units:
        stem = set(words_of(other.removesuffix("单位"))) - _UNIT_WORDS
        if stem <= words:
            fitting.append((len(stem), other))
    return max(fitting)[1] if fitting else None


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _is_a_figure(value: Any) -> bool:
    if isinstance(value, str):
        return bool(_FIGURE.fullmatch(value.strip()))
    return isinstance(value, int | float) and not isinstance(value, bool)


def _plain(value: str | float) -> str:
    """1e-05 as 0.00001, 15.0 as 15, and a choice such as `twice_daily` in words."""
    if not isinstance(value, str):
        written = format(Decimal(repr(value)), "f")
        return written.removesuffix(".0")
    text = value.strip()
    return text.replace("_", " ") if re.fullmatch(r"\w+", text) else text


def _given(labels: tuple[str, ...]) -> list[str]:
    return list(dict.fromkeys(label for label in labels if label))
