"""What a resource is about, and whether it is void. A reference to it is written out as that."""

from data_prep.readers.fields import as_text
from data_prep.readers.formats.fhir.datatypes import Element, codes, concept_name, elements

_STATUSES = ("status", "verificationStatus", "clinicalStatus", "docStatus", "lifecycleStatus")
_VOIDING_STATUSES = frozenset(
    (
        "entered-in-error",
        "stopped",
        "cancelled",
        "revoked",
        "aborted",
        "abandoned",
        "declined",
        "rejected",
        "refuted",
        "unconfirmed",
        "provisional",
        "differential",
        "preliminary",
        "not-done",
        "not-taken",
        "on-hold",
        "suspended",
        "superseded",
        "retired",
        "draft",
        "inactive",
        "resolved",
        "ended",
    )
)
_NEGATIONS = {
    "doNotPerform": "DO NOT PERFORM",
    "prohibited": "PROHIBITED",
    "notDone": "NOT DONE",
    "notPerformed": "NOT DONE",
    "notGiven": "NOT GIVEN",
    "wasNotGiven": "NOT GIVEN",
    "wasNotTaken": "NOT TAKEN",
    "isSubpotent": "SUBPOTENT",
}
TOPICS = (
    "medicationCodeableConcept",
    "medicationReference",
    "medication",
    "vaccineCode",
    "title",
    "code",
    "name",
    "type",
)


def warnings_of(element: Element) -> list[str]:
    """In capitals, each thing that negates or voids what a resource, or a part of one, says."""
    warnings = [words for key, words in _NEGATIONS.items() if element.get(key) in (True, "true")]
    statuses = [code for key in _STATUSES for code in codes(element.get(key))]
    for adherence in elements(element.get("adherence")):  # R5's MedicationStatement
        statuses += [code.replace("taking", "taken") for code in codes(adherence.get("code"))]
    if element.get("taken") == "n":  # STU3's
        statuses.append("not-taken")
    for status in statuses:
        if status.casefold().replace(" ", "-") in _VOIDING_STATUSES:
            warnings.append(status.upper().replace("-", " "))
    if element.get("modifierExtension"):
        warnings.append("MEANING CHANGED BY A MODIFIER EXTENSION")
    return list(dict.fromkeys(warnings))


def with_warnings(text: str, element: Element) -> str:
    warnings = warnings_of(element)
    return f"[{', '.join(warnings)}] {text}" if warnings else text


def own_name(resource: Element) -> str:
    """The name of its code, or its title. A person's name is not one, so that it is not spread."""
    for key in TOPICS:
        value = resource.get(key)
        if isinstance(value, str) and key in ("title", "name"):
            return as_text(value)
        for element in elements(value):
            for concept in elements(element.get("concept", element)):
                is_concept = "coding" in concept or list(concept) == ["text"]
                if is_concept and key != "name":
                    return concept_name(concept)
    return ""
