"""Names, numbers and contact details, under the labels by which a corpus finds and masks them."""

import re

from data_prep.readers.fields import as_text, strings
from data_prep.readers.formats.fhir.datatypes import Element, codes
from tcrag_core.text.language import HAN

_HAN = re.compile(f"[{HAN}]")
_IDENTIFIER_LABELS = {"MR": "MRN", "SS": "SSN", "SB": "SSN", "PPN": "passport number"}


def human_name(name: Element, is_patient: bool) -> str:
    family = list(strings(name.get("family")))
    given = list(strings(name.get("given")))
    whole = as_text(name.get("text"))
    if _HAN.search("".join([*family, *given])):
        return written_name(whole or "".join([*family, *given]), is_patient)
    parts = [f"given name: {part}" for part in given]
    parts += [f"family name: {part}" for part in family]
    return "; ".join(parts) or written_name(whole, is_patient)


def written_name(name: str, is_patient: bool) -> str:
    if not name:
        return ""
    if _HAN.search(name):
        return f"姓名：{name}"
    return f"patient name: {name}" if is_patient else f"person name: {name}"


def identifier_text(identifier: Element) -> str:
    value = as_text(identifier.get("value"))
    kinds = [code for code in codes(identifier.get("type")) if code in _IDENTIFIER_LABELS]
    label = _IDENTIFIER_LABELS[kinds[0]] if kinds else "record number"
    return f"{label}: {value}" if value else ""


def contact_text(contact: Element) -> str:
    value = as_text(contact.get("value"))
    system = as_text(contact.get("system"))
    label = system if system in ("email", "fax", "url") else "phone"
    return f"{label}: {value}" if value else ""
