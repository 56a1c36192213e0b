"""Write one resource out as lines of `element: value`."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from data_prep.readers.fields import as_text
from data_prep.readers.formats.fhir import datatypes, people
from data_prep.readers.formats.fhir.attachments import NotText, attachment_text, html_text
from data_prep.readers.formats.fhir.datatypes import Element, elements, listed
from data_prep.readers.formats.fhir.names import own_name, with_warnings

Resolve = Callable[[str], str | None]  # gives what a reference names, if that is known
Count = Callable[[str], None]  # takes note of a loss

_BOOKKEEPING = frozenset(("resourceType", "id", "meta", "implicitRules", "language"))
_OF_ATTACHMENT = ("data", "contentType", "size", "hash")
_OF_CODING = frozenset(("system", "version", "code", "display", "userSelected", "extension"))
_OF_REFERENCE = frozenset(("reference", "type", "identifier", "display", "extension"))
_MEDICATION = ("medicationReference", "medication")
_PATIENT = ("subject", "patient", "beneficiary")
# An element that may have one of several types has that type at the end of its name.
_TYPE_SUFFIX = re.compile(
    "(?<=[a-z])(?:CodeableConcept|CodeableReference|Coding|Reference|Quantity|Range|Ratio|Boolean"
    "|String|Integer|Decimal|DateTime|Attachment)$"
)
_PERSON = re.compile(r"\b(Patient|Practitioner|RelatedPerson|Person)(?:[/?]|$)")
_LABELS = {"boundsDuration": "for", "boundsRange": "for", "boundsPeriod": "during"}
_UNLABELLED = (
    "doseAndRate",
    "repeat",
    "attachment",
    "concept",
    "reference",
    "itemReference",
    "itemCodeableConcept",
)
_UNKNOWN_DRUG = "reference(s) name a drug that is not in the file, so the drug is not known"


@lru_cache(maxsize=4096)
def _label(key: str) -> str:
    """`max dose per period` for maxDosePerPeriod, and `dose` for doseQuantity."""
    name = _TYPE_SUFFIX.sub("", key.removeprefix("_")) if key != "referenceRange" else key
    return _LABELS.get(key) or re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()


class ResourceWriter:
    def __init__(self, path: Path, resource: Element, resolve: Resolve, count: Count) -> None:
        self._path = path
        self._resource = resource
        self._resolve = resolve
        self._count = count
        self._type = as_text(resource.get("resourceType"))
        self._contained = {
            f"#{as_text(inner.get('id'))}": inner for inner in elements(resource.get("contained"))
        }

    def title(self) -> str:
        """Such as `[STOPPED] MedicationRequest: Veltrazine`. Each chunk of a text repeats it."""
        name = self._ordered_drug() or own_name(self._resource)
        return with_warnings(f"{self._type}: {name}" if name else self._type, self._resource)

    def name(self) -> str:
        """What stands for the resource where another refers to it."""
        name = self._ordered_drug() or own_name(self._resource)
        if self._type == "Medication":
            ingredients = self._value("ingredient", self._resource.get("ingredient"))
            name = f"{name} ({ingredients})" if name and ingredients else name or ingredients
        address = f"{self._type}/{as_text(self._resource.get('id'))}".removesuffix("/")
        return with_warnings(name or address, self._resource)

    def text(self) -> str:
        if self._type == "Binary" and "data" in self._resource:
            return self.title() + self._take_attachment(dict(self._resource))
        lines = []
        for key, value in self._resource.items():
            is_narrative = key == "text" and isinstance(value, dict)
            if key not in _BOOKKEEPING and key != "contained" and not is_narrative:
                lines += [self._labelled(key, item) for item in listed(value)]
        lines = [line for line in lines if line]
        for narrative in elements(self._resource.get("text")):
            # A generated narrative only says again what the other elements say.
            if narrative.get("status") != "generated" or len(lines) <= 1:
                lines.append(self._element("text", narrative))
        for inner in elements(self._resource.get("contained")):
            lines.append(f"contained: {self._inner(inner).text()}")
        return "\n".join([self.title(), *filter(None, lines)])

    def _inner(self, resource: Element) -> "ResourceWriter":
        """A contained resource may refer to another, which then goes by its plain name."""

        def resolve(reference: str) -> str | None:
            if reference in self._contained:
                return own_name(self._contained[reference]) or reference
            return self._resolve(reference)

        return ResourceWriter(self._path, resource, resolve, self._count)

    def _ordered_drug(self) -> str:
        for key in _MEDICATION:
            for element in elements(self._resource.get(key)):
                in_r5 = elements(element.get("reference"))  # R5 has it one level down.
                reference = in_r5[0] if in_r5 else element
                target = self._target(as_text(reference.get("reference")))
                return target or as_text(reference.get("display"))
        return ""

    def _target(self, reference: str) -> str | None:
        if reference in self._contained:
            return self._contained_names[reference]
        return self._resolve(reference) if reference else None

    @cached_property
    def _contained_names(self) -> dict[str, str]:
        return {address: self._inner(inner).name() for address, inner in self._contained.items()}

    def _labelled(self, key: str, value: Any) -> str:
        text = self._value(key, value)
        has_own_label = key in ("identifier", "telecom", "extension") or _is_name(key, value)
        if not text or has_own_label or (key in _UNLABELLED and not isinstance(value, str)):
            return text
        return f"{_label(key)}: {text}"

    def _value(self, key: str, value: Any) -> str:
        if isinstance(value, list):
            texts = [text for item in value if (text := self._value(key, item))]
            if len(texts) > 1 and any("; " in text for text in texts):
                texts = [f"({text})" for text in texts]
            return ", ".join(texts)
        if isinstance(value, dict):
            return self._element(key, value)
        if isinstance(value, bool):
            return "yes" if value else "no"
        return as_text(value)

    def _element(self, key: str, element: Element) -> str:
        rest = dict(element)
        parts = [self._take_known(key, rest)]
        for name, value in rest.items():
            if name == "text" and isinstance(value, str):
                parts.append(as_text(value))
            elif name != "id":
                parts.append(self._grouped(name, value))
        text = "; ".join(filter(None, parts))
        return with_warnings(text, element) if text else ""

    def _grouped(self, key: str, value: Any) -> str:
        """Brackets show where a group of elements inside another ends."""
        text = self._labelled(key, value)
        is_group = isinstance(value, dict | list) and "; " in text
        return f"({text})" if is_group else text

    def _take_known(self, key: str, element: Element) -> str:
        """Write out the keys that make up one of FHIR's data types, and take them away."""
        whole = self._whole_datatype(key, element)
        if whole is not None:
            for name in element.keys() - {"extension", "modifierExtension", "period"}:
                del element[name]
            return whole
        if key in ("extension", "modifierExtension"):
            return self._take_extension(element)
        if key == "repeat":
            return datatypes.take_repeat(element)
        if isinstance(element.get("value"), str):
            return datatypes.take_quantity(element)
        if "data" in element and "origin" not in element:  # SampledData has an origin.
            return self._take_attachment(element)
        if "url" in element and (key == "attachment" or "contentType" in element):
            return self._take_link(element)
        if "numerator" in element and "denominator" in element:
            return " per ".join(self._take_two(element, "numerator", "denominator"))
        if "low" in element or "high" in element:
            return datatypes.span(*self._take_two(element, "low", "high"), "at least", "at most")
        if element.keys() <= {"start", "end"}:
            return datatypes.span(*self._take_two(element, "start", "end"), "from", "until")
        return ""

    def _whole_datatype(self, key: str, element: Element) -> str | None:
        """None unless the element is of a type that is written out as a whole."""
        if key == "identifier":
            return people.identifier_text(element)
        if key == "telecom":
            return people.contact_text(element)
        if _is_name(key, element):
            is_patient = element in elements(self._resource.get("name")) and self._type == "Patient"
            return people.human_name(element, is_patient)
        if "div" in element:
            return html_text(self._path, as_text(element["div"]))
        is_coding = isinstance(element.get("code"), str) and element.keys() <= _OF_CODING
        if "coding" in element or is_coding:
            return datatypes.concept_text(element)
        is_reference = isinstance(element.get("reference"), str) or "display" in element
        if is_reference and element.keys() <= _OF_REFERENCE:
            return self._reference(key, element)
        return None

    def _reference(self, key: str, element: Element) -> str:
        reference = as_text(element.get("reference"))
        display = as_text(element.get("display"))
        target = self._target(reference)
        person = _PERSON.search(target or reference)
        is_untyped = not target and "/" not in reference
        is_patient = person[1] == "Patient" if person else key in _PATIENT and is_untyped
        if person or is_patient:  # A name is repeated only if the file has it nowhere else.
            return target or people.written_name(display, is_patient) or reference
        is_drug = key in _MEDICATION or "Medication/" in reference
        if is_drug and not target and not display:
            self._count(_UNKNOWN_DRUG)
        if target and display and display.casefold() not in target.casefold():
            return f"{target} ({display})"
        return target or display or reference

    def _take_two(self, element: Element, first: str, second: str) -> tuple[str, str]:
        first_text = self._value(first, element.pop(first, None))
        second_text = self._value(second, element.pop(second, None))
        return first_text, second_text

    def _take_extension(self, element: Element) -> str:
        """It is called by the last part of its address."""
        _, _, name = as_text(element.pop("url", None)).rpartition("/")
        keys = [key for key in element if key.startswith("value") or key == "extension"]
        values = [self._value(key, element.pop(key)) for key in keys]
        return f"{_label(name).replace('-', ' ')}: {', '.join(values)}"

    def _take_attachment(self, element: Element) -> str:
        try:
            text = "\n" + attachment_text(self._path, element) + "\n"
        except NotText as cause:
            self._count(f"attachment(s) are not read ({cause}). Save each as a file to read it")
            text = f" [attachment not read: {cause}]"
        for key in _OF_ATTACHMENT:
            element.pop(key, None)
        return text

    def _take_link(self, element: Element) -> str:
        address = as_text(element.pop("url"))
        target = self._target(address)
        if target is None:
            self._count("attachment(s) are only links, which are not followed")
        return target or address


def _is_name(key: str, value: Any) -> bool:
    return key in ("name", "valueHumanName") and any(
        element.keys() & {"family", "given", "text"} and "coding" not in element
        for element in elements(value)
    )
