"""FHIR's data types in words.

JSON does not name an element's type, so each is told by its keys. Each `take_` function removes the
keys that it has written out, and the caller writes out whatever is left.
"""

from typing import Any

from data_prep.readers.fields import as_text

Element = dict[str, Any]

_CODE_SYSTEMS = {
    "snomed": "SNOMED CT",
    "loinc": "LOINC",
    "rxnorm": "RxNorm",
    "icd-10": "ICD-10",
    "icd-9": "ICD-9",
    "icd/release/11": "ICD-11",
    "/atc": "ATC",
    "/ndc": "NDC",
    "/cvx": "CVX",
}
_TIME_UNITS = {
    "s": "second",
    "min": "minute",
    "h": "hour",
    "d": "day",
    "wk": "week",
    "mo": "month",
    "a": "year",
}
_EVENTS = {
    "MORN": "in the morning",
    "AFT": "in the afternoon",
    "EVE": "in the evening",
    "NIGHT": "at night",
    "NOON": "at noon",
    "HS": "before sleep",
    "PHS": "after sleep",
    "WAKE": "after waking",
    "C": "at a meal",
    "CM": "at breakfast",
    "CD": "at lunch",
    "CV": "at dinner",
    "AC": "before a meal",
    "ACM": "before breakfast",
    "ACD": "before lunch",
    "ACV": "before dinner",
    "PC": "after a meal",
    "PCM": "after breakfast",
    "PCD": "after lunch",
    "PCV": "after dinner",
}


def listed(value: Any) -> list[Any]:
    """Some elements repeat in one version of FHIR, and not in another."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def elements(value: Any) -> list[Element]:
    return [item for item in listed(value) if isinstance(item, dict)]


def codes(value: Any) -> list[str]:
    """The codes of a status, which is a plain code in some resources and a concept in others."""
    if isinstance(value, str):
        return [value]
    found = []
    for concept in elements(value):
        found += [as_text(coding.get("code")) for coding in elements(concept.get("coding"))]
        found.append(as_text(concept.get("text")))
    return [code for code in found if code]


def concept_name(concept: Element) -> str:
    """What a CodeableConcept or a Coding is called, or else its code."""
    codings = elements(concept.get("coding")) or [concept]
    names = [concept.get("text"), *(coding.get("display") for coding in codings)]
    names += [_code(coding) for coding in codings]
    return next(filter(None, map(as_text, names)), "")


def concept_text(concept: Element) -> str:
    """Its name, and then its other names and its codes: `Gout (ICD-10 M10.9)`."""
    name = concept_name(concept)
    others: dict[str, None] = {}
    for coding in elements(concept.get("coding")) or [concept]:
        for other in (as_text(coding.get("display")), _code(coding)):
            if other and _folded(other) != _folded(name):
                others[other] = None
    return f"{name} ({', '.join(others)})" if others else name


def _code(coding: Element) -> str:
    code = as_text(coding.get("code"))
    system = as_text(coding.get("system"))
    for mark, name in _CODE_SYSTEMS.items():
        if code and mark in system:
            return f"{name} {code}"
    return code


def _folded(name: str) -> str:
    return name.casefold().replace("-", " ")


def take_quantity(element: Element) -> str:
    """Such as `< 5 mg`. `unit` is for people and `code` for machines, so `unit` comes first."""
    code = element.pop("code", None)
    element.pop("system", None)
    unit = element.pop("unit", None) or element.pop("currency", None) or code
    parts = [element.pop("comparator", None), element.pop("value"), unit]
    return " ".join(filter(None, map(as_text, parts)))


def span(low: str, high: str, only_low: str, only_high: str) -> str:
    """A Range or a Period. `only_low` and `only_high` go before a bound that stands alone."""
    if low and high:
        return f"{low} to {high}"
    if low:
        return f"{only_low} {low}"
    return f"{only_high} {high}" if high else ""


def take_repeat(repeat: Element) -> str:
    """Timing.repeat, such as `1 to 2 times every 8 hours, before a meal`."""
    parts = []
    if "period" in repeat and "periodUnit" in repeat:
        every = f"every {_take_time(repeat, 'period')}"
        has_frequency = "frequency" in repeat
        parts.append(f"{_take_times(repeat, 'frequency')} {every}" if has_frequency else every)
    if "duration" in repeat and "durationUnit" in repeat:
        parts.append(f"each time over {_take_time(repeat, 'duration')}")
    if "count" in repeat:
        parts.append(f"{_take_times(repeat, 'count')} in all")
    events = [as_text(event) for event in listed(repeat.pop("when", None))]
    if events:
        when = " and ".join(_EVENTS.get(event, event) for event in events)
        offset = as_text(repeat.pop("offset", None))
        parts.append(f"{when} (offset {offset} minutes)" if offset else when)
    return ", ".join(parts)


def _take_amount(repeat: Element, key: str) -> str:
    least = as_text(repeat.pop(key))
    most = as_text(repeat.pop(f"{key}Max", None))
    return f"{least} to {most}" if most and most != least else least


def _take_times(repeat: Element, key: str) -> str:
    amount = _take_amount(repeat, key)
    return "once" if amount == "1" else f"{amount} times"


def _take_time(repeat: Element, key: str) -> str:
    amount = _take_amount(repeat, key)
    code = as_text(repeat.pop(f"{key}Unit"))
    if code not in _TIME_UNITS:
        return f"{amount} {code}"
    plural = "" if amount in ("1", "1.0") else "s"
    return f"{amount} {_TIME_UNITS[code]}{plural}"
