"""The terms of a query that are written in Latin letters."""

import re
from collections.abc import Iterator

from tcrag_core.text.language import HAN
from tcrag_core.text.terms.english_words import (
    HEADS,
    MODIFIERS,
    NOTE_LABELS,
    NUMBERED,
    OPERATORS,
    is_filler,
    kind_of,
)
from tcrag_core.text.terms.proper_names import COMPOUND
from tcrag_core.text.terms.term import Kind, Term

_LETTERS = f"[^\\W_{HAN}]+"
WORD = re.compile(f"{_LETTERS}(?:[-']{_LETTERS})*")
_QUALIFIER = re.compile(r"[ -](?:\d{1,2}[a-d]?|[IVX]{1,4}[a-d]?|[ivx]{2,4}|[A-Z]|[b-ekv])(?![\w'])")
_INITIAL = re.compile(r"\b[B-HJ-Z]\.? \Z")  # As in T cell and H. pylori.
_QUANTITY = re.compile(
    r"m2|[\d-]+(?:m?g|mcg|μg|kg|lb|m?l|[cm]m|mmol|unit|iu|h|hr|st|nd|rd|th|[ap]m"
    r"|(?:pack-)?(?:minute|hour|day|week|month|year))?s?"
)
_DOSE_FOLLOWS = re.compile(
    r" (?:\d[\d.]* ?(?:mg|mcg|μg|units?)\b|safe\b|dos(?:e|ing|age)\b|tablets?\b"
    r"|be (?:stopped|used|taken|continued|held|combined|given (?:with|to|in))\b)"
)
_TAKING = re.compile(
    r"\b(?:tak(?:e|es|ing)|took|(?:start|stop|continu|prescrib)\w*|(?:is|was|are|been|now) on"
    r"|dos(?:e|age) of|started on|(?:can|may) (?:s?he|i) have) \Z",
    re.IGNORECASE,
)
_HAVING = re.compile(
    r"\b(?:has|have|with|(?:history|treatment|diagnosis) of|treat(?:ed|ment) for|suffers from"
    r"|treat) (?:an? )?(?:[a-z-]+ ){0,2}\Z"
)
_LOOK_BACK = 20
_MAX_NAME_WORDS = 4


def english_terms(text: str) -> list[Term]:
    """Neighbouring words that name one condition are one term, so that they are kept together."""
    terms: list[Term] = []
    for word in _words(text):
        term = word
        while terms and _narrows(terms[-1], term, text):
            before = terms.pop()
            term = Term(text[before.start : _end(term)], Kind.CONDITION, before.start)
        terms.append(term)
    return [term for term in terms if term.text.lower() not in ("syndrome", "disease", "disorder")]


def word_kind(word: re.Match[str]) -> Kind:
    """A word that no list knows may still be an abbreviation, or be used as a drug's name is."""
    written = word[0].removesuffix("'s")
    kinds = {kind_of(part) for part in (written.lower(), written.lower().rpartition("-")[2])}
    known = kinds - {Kind.UNKNOWN}
    if known:
        return min(known, key=list(Kind).index)
    if is_abbreviation(written):
        return Kind.MEDICAL
    text = word.string
    is_taken = _TAKING.search(text, max(0, word.start() - _LOOK_BACK), word.start())
    is_put_on_a_drug = text.startswith(" on ", word.end())  # Start Smith on warfarin.
    is_dosed = _DOSE_FOLLOWS.match(text, word.end())
    is_possessive = written != word[0]
    if (is_dosed or (is_taken and not is_put_on_a_drug)) and not is_possessive:
        # A brand has a capital, and `taking longer` has none.
        return Kind.DRUG if written[0].isupper() else Kind.MEDICAL
    return Kind.UNKNOWN


def is_had(term: Term, text: str) -> bool:
    """Whether the term stands where a disease would: `has vitiligo`, `history of alopecia`."""
    before = _HAVING.search(text, max(0, term.start - 3 * _LOOK_BACK), term.start)
    return before is not None and not text.startswith(" and ", term.start - len(" and "))


def is_abbreviation(word: str) -> bool:
    """ALL, eGFR, HbA1c and IL-6 are. SMITH and McDonald are not."""
    if any(character.isdigit() for character in word):
        return True
    capitals = sum(character.isupper() for character in word)
    return 2 <= capitals <= 4 and 2 * capitals > len(word)


def _words(text: str) -> Iterator[Term]:
    next_free = 0
    for word in WORD.finditer(text):
        if word.start() < next_free:
            continue
        compound = COMPOUND.match(text, word.start())
        if compound:
            next_free = compound.end()
            yield Term(compound[0], Kind.CONDITION, compound.start())
            continue
        if _says_nothing(word[0]):
            continue
        start, end = word.span()
        kind = word_kind(word)
        qualifier = _QUALIFIER.match(text, end) if word[0].lower() in NUMBERED else None
        if qualifier:
            end = qualifier.end()
        initial = _INITIAL.search(text, max(next_free, start - 3), start)
        if initial and word[0].islower():
            start = initial.start()
            kind = Kind.MEDICAL
        next_free = end
        yield Term(text[start:end], kind, start)


def _says_nothing(word: str) -> bool:
    lower = word.lower().removesuffix("'s")
    is_never_sent = lower in OPERATORS or lower in NOTE_LABELS
    if len(word) == 1 or is_never_sent or _QUANTITY.fullmatch(lower):
        return True
    if is_abbreviation(word):
        return False
    return all(is_filler(part) for part in lower.split("-"))


def _narrows(before: Term, condition: Term, text: str) -> bool:
    is_adjacent = text[_end(before) : condition.start] == " "
    words = f"{before.text} {condition.text}".lower().split()
    if condition.kind is not Kind.CONDITION or not is_adjacent or len(words) > _MAX_NAME_WORDS:
        return False
    if condition.text.lower().removesuffix("s") in HEADS:
        return before.kind not in (Kind.ASPECT, Kind.DRUG)
    is_eponym = condition.text[0].isupper() and words[-1] in HEADS and words[-1] in condition.text
    if is_eponym and before.text[0].isupper() and before.kind is Kind.UNKNOWN:
        return True  # As in Stevens Johnson syndrome.
    is_numbered = words[0] in NUMBERED and " " in before.text
    return words[0] in MODIFIERS or is_numbered


def _end(term: Term) -> int:
    return term.start + len(term.text)
