"""Postal addresses in Latin letters, after a label or by their shape."""

import re
from collections.abc import Iterator

from data_prep.corpus.text.identifiers.spans import COLON, GAP, Note, Span, one_of
from tcrag_core.text.terms.english_words import is_filler, kind_of
from tcrag_core.text.terms.term import Kind

_LONGEST = 120
_STREETS = "street road avenue lane drive boulevard terrace crescent parkway highway rd ave blvd"
# These also mean other things in a note: a walk, a CT, a doctor or the ST segment.
_DOUBTFUL_STREETS = """st dr ct ln pl way court place close square circle row walk gardens grove
    hill park mews trail loop parade plaza green view rise end pkwy hwy cres cir ter sq broadway
    quay alley ridge path run pike crossing heights commons nagar marg cottages vale wharf
    meadows esplanade promenade circuit"""

_WORD = r"[A-Z][A-Za-zÀ-ž'-]{1,20}"
_TOWN_WORD = rf"(?!(?:Tel|Phone|Mob|DOB|MRN|NHS|GP|Dr|Mrs?|Ms|Dear|Re)\b)(?:St\.? )?{_WORD}\b(?!:)"
_TOWN = rf"{_TOWN_WORD}(?: (?:upon |on )?{_TOWN_WORD}){{0,2}}"
_BRITISH_CODE = r"[A-Z]{1,2}\d[A-Z\d]? ?\d[ABD-HJLNP-UW-Z]{2}"
_CODE = (
    rf"(?:{_BRITISH_CODE}|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]\d\d [A-Z\d]{{4}}"  # also Canada and Ireland
    r"|(?:[A-Z]{2,3},? |[A-Z]\.[A-Z]\. )?\d{4,6}(?:-\d{4})?(?![/.-]\d| ?(?:m[gl]|mcg|units|IU)))\b"
)
_FLAT_WORD = r"(?i:apt|apartment|flat|unit|suite|ste|floor|lot|number|no)\b\.? ?"
_FLAT = rf"(?:{_FLAT_WORD}#?|#)(?:\d{{1,4}}[A-Za-z]?|[A-Z])\b"

# 1. The street. This pattern reads lower case, and `_is_street` judges what it finds.
_STREET = re.compile(
    r"\d(?<![\w./-].)(?<!bed .)(?<!room .)\d{0,4}[a-z]?(?:[/-]\d{1,4})?,? "
    r"(?P<name>(?:(?:[a-zà-ž][a-zà-ž'-]{0,20}|\d{1,3}(?:st|nd|rd|th)"
    r"|(?:[nsew]|st|jr|mt)\.) ){1,4}?)"
    rf"(?:(?P<plain>{one_of(_STREETS)})|{one_of(_DOUBTFUL_STREETS)})\b"
    rf"(?: {one_of(_STREETS + ' st dr ct ln way court place close')}\b)?"
    r"(?: (?:[ns][ew]|north|south|east|west)\b)?"
)
_OTHER_STREETS = (
    r"P\.? ?O\.? (?:Box|BOX) \d{1,6}",
    rf"{_TOWN} (?:House|Cottage|Farm), {_TOWN}(?<=Lane|Road|reet)",
    rf"(?<=\b(?:on|at) ){_TOWN} (?:Street|Road|Avenue|Lane|Drive|Boulevard)\b",
    r"(?:\d{1,4},? )?\b(?:Calle|Avenida|Rua|[Rr]ue|Jalan) (?:(?:de|la|del|du|des) ){0,2}"
    rf"{_TOWN}(?:,? \d{{1,4}}\b)?",
    r"[A-Z][a-zäöü]{2,20}(?:straße|strasse|weg|straat|gatan) \d{1,4}",
    rf"(?<=ives at |live at |ides at |ress is )\d{{1,5}}[A-Za-z]?,? {_TOWN}",
)
_OTHER_STREET = re.compile("|".join(_OTHER_STREETS))
# That pattern is slow, and is tried only on a text that has one of these.
_OTHER_CUES = (
    *("Box ", "BOX ", "Street", "Road", "Avenue", "Lane", "Drive", "Boulevard", "Calle ", "Rua "),
    *("Avenida", "Rue ", " rue ", "Jalan", "straße", "strasse", "weg ", "straat", "gatan"),
    *("ives at ", "live at ", "ides at ", "ress is "),
)
_AT_HOME = re.compile(r"\b(?:addr\w*|home|liv(?:es?|ing)|resid\w+|moved|at|to)\W{1,3}(?:is )?\Z")

# 2. What stands before and after the street.
_BEFORE = re.compile(
    rf"\b(?:{_FLAT},? (?:{_TOWN}, )?|{_TOWN} (?:House|Cottage|Court|Farm), |{_FLAT_WORD})\Z"
)
_STOP = r"(?:(?<=\b(?:St|Rd|Dr|Ct|Ln|Pl))\.|(?<=Ave|lvd)\.)?"
_AFTER = re.compile(
    rf"(?:{_STOP},? {_FLAT})?"
    rf"(?:{_STOP}(?:,? ?\n|,? in |,? )(?:{_TOWN}(?:,? ?\n|,? )){{0,3}}{_CODE}"
    rf"|{_STOP}(?:,? in |, ){_TOWN}(?:, {_TOWN}(?=[.,;)\n]|$)|, [A-Z]{{2}}\b)?)?"
)
_AFTER_IN_LOWER_CASE = re.compile(
    rf"(?i)(?:,? {_FLAT})?(?:,? (?:[a-z]{{2,20}},? ){{0,3}}{_CODE}"
    r"|, [a-z]{3,20}(?: [a-z]{2})?(?=[.,\n]|$))?"
)

# 3. A postcode with no street that we know. `T4 3RD` is a vertebra and a number.
_CODE_CUE = re.compile(r" \d(?:[A-Z]{2}|\d{4})\b")
_CODE_ALONE = re.compile(
    rf"(?<![\w-])(?:(?![BCLST]\d\d? \d(?:ST|ND|RD|TH))(?=\w+ ){_BRITISH_CODE}"
    rf"|{_TOWN}, [A-Z]{{2}} \d{{5}}(?:-\d{{4}})?)\b"
)
_BEFORE_A_CODE = re.compile(
    rf"\b(?:\d{{1,5}}[A-Za-z]?,? (?:{_WORD}(?: [a-z]{{1,4}})?,? ){{1,7}}"
    rf"|(?:{_TOWN}, ){{0,3}}{_TOWN},? )\Z"
)

# 4. A field, which is masked to its end whatever it holds.
_FIELD_CUES = ("addr", "street", "residence", "place", "code", "zip", "city:", "town:", "county:")
_FIELD = re.compile(
    r"(?<![a-z])(?<!mail )(?<!web )(?<!ip )(?:address(?: ?line)?(?: ?\d)?|addr|street|residence"
    rf"|birth ?place|place of birth|(?P<town>city|town|county)){COLON}"
    rf"|\b(?:post(?:al)? ?code|zip(?: ?code)?){GAP}(?=[a-z]{{0,2}}\d)"
)
_FHIR_PART = r"(?:use|type|text|line|city|district|state|postal code|country): [^;()\n]{1,100}"
_FHIR_ADDRESS = re.compile(rf"{_FHIR_PART}(?:; {_FHIR_PART}){{0,9}}")
_FIELD_END = re.compile(
    r"[\n;|\t<\"(]| {2}|(?<!\b[a-z])(?<!\b(?:st|rd|dr|no|mt))(?<!\b(?:ave|apt|ste))\.(?: |$)"
    r"|,? (?:(?:home|cell|mobile) )?(?:(?:tel|phone|mobile|dob|mrn|nhs|date of|next of)\b|[a-z]+:)"
    r"|, (?:lives|with|who|where|and|takes|has)\b|$"
)
_NO_ADDRESS = re.compile(r"(?i)\[|(?:no(?!\.? \d)|not|none|unknown|same|homeless|n/a|as|on)\b")
_LONG_WORD = re.compile("[a-z]{7,}")


def english_addresses(note: Note) -> Iterator[Span]:
    if any(cue in note.lower for cue in _FIELD_CUES):
        yield from _in_fields(note)
    if note.is_about_patients:
        yield from _by_their_street(note)
        yield from _by_their_postcode(note.text)


def _in_fields(note: Note) -> Iterator[Span]:
    for label in _FIELD.finditer(note.lower):
        start = label.end()
        if label["town"] and not note.is_about_patients:
            continue
        fhir = _FHIR_ADDRESS.match(note.text, start)
        if fhir:
            yield Span(*fhir.span(), "ADDRESS")
            continue
        field_end = _FIELD_END.search(note.lower, start, start + _LONGEST)
        assert field_end is not None
        value = note.text[start : _before_any_drug(note, start, field_end.start())].rstrip(" ,")
        looks_like_one = value[:1].isupper() or any(map(str.isdigit, value))
        if looks_like_one and not _NO_ADDRESS.match(value):
            yield Span(start, start + len(value), "ADDRESS")


def _by_their_street(note: Note) -> Iterator[Span]:
    text = note.text
    streets = [street for street in _STREET.finditer(note.lower) if _is_street(note, street)]
    if any(cue in text for cue in _OTHER_CUES):
        streets += _OTHER_STREET.finditer(text)
    for street in streets:
        start, end = street.span()
        before = _BEFORE.search(text, max(0, start - _LONGEST), start)
        after = (_AFTER_IN_LOWER_CASE if text[start:end].islower() else _AFTER).match(text, end)
        assert after is not None
        # A street without a word such as `Road` has no certain end either.
        certain = end if street.re is _STREET else start + 1
        address = text[start : _before_any_drug(note, certain, after.end())].rstrip(" ,.\n")
        yield Span(before.start() if before else start, start + len(address), "ADDRESS")


def _before_any_drug(note: Note, start: int, end: int) -> int:
    """Warfarin has a capital as a town has, but the address ends before it."""
    for word in _LONG_WORD.finditer(note.lower, start, end):
        is_place = word[0].endswith("oma")  # Oklahoma is no tumour.
        if kind_of(word[0]) in (Kind.DRUG, Kind.CONDITION) and not is_place:
            return word.start()
    return end


def _is_street(note: Note, street: re.Match[str]) -> bool:
    """`12 Elm Close` is a street. `6 Minute Walk` and `2 hours to drive` are not."""
    words = {word for word in street["name"].split() if len(word) > 1} - {"old", "new", "the"}
    if any(map(is_filler, words)) or words & {"minute", "minutes", "lead", "step"}:
        return False
    written = note.text[street.start("name") : street.end()].split()
    has_capitals = all(word[0].isupper() or word[0].isdigit() for word in written)
    may_be_abbreviation = not street["plain"] and any(word.isupper() for word in written[-2:])
    if has_capitals and not may_be_abbreviation:
        return True
    if not has_capitals and not " ".join(written).islower():
        return False
    is_home = _AT_HOME.search(note.lower, max(0, street.start() - 16), street.start())
    return is_home is not None or street["plain"] not in (None, "drive", "rd")


def _by_their_postcode(text: str) -> Iterator[Span]:
    if not _CODE_CUE.search(text):
        return
    for code in _CODE_ALONE.finditer(text):
        before = _BEFORE_A_CODE.search(text, max(0, code.start() - _LONGEST), code.start())
        yield Span((before or code).start(), code.end(), "ADDRESS")
