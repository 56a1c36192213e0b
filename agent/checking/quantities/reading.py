"""Find the quantities of a text, each with what the words around it say about it."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import pairwise

from agent.checking.quantities.amounts import amounts
from agent.checking.quantities.frequencies import days_before_a_dose, frequencies, periods
from agent.checking.quantities.quantity import (
    BARE,
    FREQUENCY,
    Bound,
    Change,
    Quantity,
    Trait,
    close,
)
from agent.checking.sentences import clause_stretches, folded
from tcrag_core.text.sentences import Stretch

_YEAR = 365.25
_LOOKED_BACK = 60
_NOT = r"(?:\b(?:no|not|never)(?: to| be)? |[不勿][应得宜可能要]?以?)"
_MORE = (
    r"(?:(?:more|greater|higher|older|longer) than|above|exceed(?:s|ing)?|beyond|超过|[大高多]于)"
)
_LESS = r"(?:(?:less|fewer|lower|younger|shorter) than|below|under|[小低少]于|不足|未满)"
_FILLER = r"(?: (?:the age of|age|a total of|an?|about))? ?$"
# The first that fits holds, so "no more than" comes before "more than".
_BOUND_BEFORE: dict[str, Bound] = {
    rf"{_NOT}{_MORE}|up to|at most|within|≤|<=|≦|至多": "<=",
    rf"{_NOT}{_LESS}|at least|≥|>=|≧|至少|年满": ">=",
    rf"{_MORE}|>": ">",
    rf"{_LESS}|<": "<",
}
_LIMIT_BEFORE: dict[str, Bound] = {
    r"(?:\bmax(?:imum|imal)?\b[a-z .:]{0,40}|(?:最[大多高]|上限|极量)[^\d,;。]{0,8})$": "<=",
    r"(?:\bminimum\b[a-z .:]{0,40}|(?:最[小少低]|下限)[^\d,;。]{0,8})$": ">=",
}
_BOUND_AFTER: dict[str, Bound] = {
    r"(?: of age| old)? (?:or|and) (?:less|under|below|younger|lower|fewer)": "<=",
    r"[及或]以下|[以之]内": "<=",
    r"(?: of age| old)? (?:or|and) (?:more|over|above|older|higher|greater)|[及或]以上": ">=",
    r" ?以下": "<",
    r" ?以上": ">=",
}
_PERSON = (
    r"\b(?:child(?:ren)?|bab(?:y|ies)|infants?|boys?|girls?|wom[ae]n|m[ae]n|adults?|patients?)"
)
_AGE_BEFORE = re.compile(
    rf"(?:\bage[ds]?(?: of)?|{_PERSON} (?:of|under|over|(?:older|younger) than)|年龄) ?[<>≤≥]? ?$"
)
_PERSON_BEFORE = re.compile(rf"{_PERSON} \(?$")
_AGE_AFTER = re.compile(
    r"[ -]old|s? of age| (?:and|or) (?:older|younger)|龄|大?的?(?:婴|宝宝|患儿)"
)
_KIDNEYS = re.compile(r"(?:gfr|crcl|ccr|clcr|clearance|清除率|滤过率)[^\d,;。]{0,24}$")
_SINGLE_BEFORE = re.compile(r"(?:(?:single|each) dose[a-z ]{0,16}|[每单一][次回][^\d,;。]{0,8})$")
_SINGLE_AFTER = re.compile(r" ?(?:(?:per|each|a|as a single|/) ?dose|at a time|each time|[/每]次)")
_THEN = re.compile(r"\b(?:then|followed by)\b|[随然此之]后|继以")
_CLAUSE_BEFORE = re.compile(r"[,;] ?(?:and )?$")
_LISTING_COMMA = re.compile(r"(?<=\d)，(?!000)")  # A Chinese comma is no part of a number.
_CHANGES = r"\b(?:(?:in|de)creas|reduc|rais|lower|cut|titrat|adjust|ris|rose|fall|fell|drop)"
_CHANGE_BEFORE: dict[str, Change] = {
    rf"{_CHANGES}.* by(?: about)? $|(?:减少|增加|降低|升高|[减加]量|下降)了?约? ?$": "by",
    rf"{_CHANGES}.* to(?: about)? $|[减增加降升调].?[至到为]约? ?$": "to",
}


def read_quantities(sentence: str) -> list[Quantity]:
    """In the order of the sentence."""
    plain = folded(_LISTING_COMMA.sub(";", sentence))

    # 1. Read the frequencies first, and blank them out, so that their numbers are not read again.
    found: list[Quantity] = []
    unread = list(plain)
    for read in (frequencies, days_before_a_dose, amounts, periods):
        for quantity in read("".join(unread)):
            start, end = quantity.place
            if "\0" not in unread[start:end]:
                unread[start:end] = "\0" * (end - start)
                found.append(_described(quantity, plain))
    if not found:
        return []
    found.sort(key=lambda quantity: quantity.place)

    # 2. Give each dose its period and its schedule.
    starts = _clause_starts(plain, found)
    by_clause: list[list[Quantity]] = [[] for _ in starts]
    for quantity in found:
        by_clause[bisect_right(starts, quantity.place.start) - 1].append(quantity)
    by_clause = [_with_periods(quantities) for quantities in by_clause]
    scheduled = []
    for index, quantities in enumerate(by_clause):
        for quantity in quantities:
            if quantity.is_dose:
                quantity = replace(quantity, schedule=_schedule(quantity, by_clause, index))
            scheduled.append(replace(quantity, text=quantity.place.of(sentence)))
    return scheduled


def _clause_starts(text: str, quantities: list[Quantity]) -> list[int]:
    """In `180 mg and then 90 mg twice a day`, the second dose begins a clause of its own."""
    starts = {clause.start for clause in clause_stretches(text, Stretch(0, len(text)))}
    doses = [quantity.place for quantity in quantities if quantity.is_dose]
    for earlier, later in pairwise(doses):
        then = _THEN.search(text, earlier.end, later.start)
        if then and not _CLAUSE_BEFORE.search(text, earlier.end, then.start()):
            starts.add(then.start())
    return sorted(starts)


def _described(quantity: Quantity, text: str) -> Quantity:
    start, end = quantity.place
    before = text[max(start - _LOOKED_BACK, 0) : start]
    after = text[end : end + _LOOKED_BACK]
    trait = _trait(quantity, before, after)
    if trait == "age" and quantity.kind == BARE:
        low, high = quantity.written
        quantity = replace(quantity, kind="time", low=low * _YEAR, high=high * _YEAR)
    bound, letters_before, letters_after = _bound(before, after, trait)
    return replace(
        quantity,
        trait=trait,
        bound=bound,
        change=_change(before),
        bounded_place=Stretch(start - letters_before, end + letters_after),
        is_single=bool(_SINGLE_BEFORE.search(before) or _SINGLE_AFTER.match(after)),
    )


def _change(before: str) -> Change:
    for pattern, change in _CHANGE_BEFORE.items():
        if re.search(pattern, before):
            return change
    return ""


def _trait(quantity: Quantity, before: str, after: str) -> Trait:
    if quantity.is_vague:
        return ""
    if quantity.kind == "weight":
        return "weight"
    if quantity.kind in (BARE, "volume/time") and _KIDNEYS.search(before):
        return "kidney function"
    if quantity.kind in (BARE, "time") and (_AGE_BEFORE.search(before) or _AGE_AFTER.match(after)):
        return "age"
    in_years = quantity.kind == "time" and quantity.high >= _YEAR
    if "岁" in quantity.text or (in_years and _PERSON_BEFORE.search(before)):
        return "age"
    return ""


def _bound(before: str, after: str, trait: Trait) -> tuple[Bound, int, int]:
    """The bound, and how many characters before and after the quantity spell it."""
    for pattern, bound in _BOUND_AFTER.items():
        match = re.match(pattern, after)
        if match:
            return bound, 0, match.end()
    for pattern, bound in _BOUND_BEFORE.items():
        match = re.search(f"(?:{pattern}){_FILLER}", before)
        if match:
            return bound, len(match[0]), 0
    if trait and before.endswith("over "):  # An infusion "over 10 minutes" has no bound.
        return ">", len("over "), 0
    for pattern, bound in _LIMIT_BEFORE.items():
        if re.search(pattern, before):
            return bound, 0, 0
    return "", 0, 0


def _with_periods(clause: list[Quantity]) -> list[Quantity]:
    """In `4 g a day`, `a day` is the period of the dose, and no frequency."""
    if any(quantity.is_dose and quantity.bound for quantity in clause):
        clause = [_24_hours_as_a_period(quantity) for quantity in clause]
    vague = [each for each in clause if each.kind == FREQUENCY and each.is_vague]
    if not vague or not any(quantity.is_dose for quantity in clause):
        return clause
    quantities = []
    for quantity in clause:
        if quantity.is_dose and quantity.days is None and not quantity.is_single:
            period = _nearest(quantity, vague)
            if not _belongs_to_a_limit(period, quantity, clause):
                quantity = replace(quantity, days=1 / period.low)
        if quantity not in vague:
            quantities.append(quantity)
    return quantities


def _belongs_to_a_limit(period: Quantity, dose: Quantity, clause: list[Quantity]) -> bool:
    """In `1 g every 6 hours (at most 4 g a day)`, `a day` says nothing of the 1 g."""
    between = [each for each in clause if dose.place < each.place < period.place]
    has_a_frequency = any(each.kind == FREQUENCY for each in between)
    return has_a_frequency and any(each.is_dose and each.bound for each in between)


def _24_hours_as_a_period(quantity: Quantity) -> Quantity:
    if quantity.kind == "time" and quantity.text.startswith("24") and close(quantity.low, 1):
        return replace(quantity, kind=FREQUENCY, is_vague=True)
    return quantity


def _schedule(dose: Quantity, by_clause: list[list[Quantity]], own: int) -> Quantity | None:
    """The frequency in its own clause, or else in a clause beside it that has no dose."""
    for index in (own, own + 1, own - 1):
        if not 0 <= index < len(by_clause):
            continue
        clause = by_clause[index]
        if index != own and any(quantity.is_dose for quantity in clause):
            continue
        offered = [quantity for quantity in clause if quantity.kind == FREQUENCY]
        if offered:
            return _nearest(dose, offered)
    return None


def _nearest(dose: Quantity, others: list[Quantity]) -> Quantity:
    def gap(other: Quantity) -> int:
        return max(other.place.start - dose.place.end, dose.place.start - other.place.end)

    return min(others, key=gap)
