"""Whether two figures say the same: in value, in period, in schedule, in direction and in whom."""

import re
from collections.abc import Sequence
from functools import lru_cache

from agent.checking.names import AGE_GROUP, DRUG, ROUTE, agree, labels, names_in
from agent.checking.quantities.context import Figure, age_groups
from agent.checking.quantities.quantity import BARE, FREQUENCY, Quantity, close
from agent.checking.quantities.units import UNIT, unit_of
from agent.checking.sentences import folded
from agent.checking.texts import Sentence, all_names, all_quantities
from agent.result import Citation

FAMILIES = (DRUG, AGE_GROUP, ROUTE, "organ", "severity", "sex", "variant", "time of day", "phase")
_CALENDAR = 0.02  # A year is 52 weeks, and a month is 30 days, within this.
NEGATION = re.compile(
    r"\b(?:no|not|never|cannot|avoid\w*|contraindicated|stop\w*|discontinue\w*|withh[oe]ld)\b|n't"
    r"|[不勿禁忌停无]|避免",
    re.IGNORECASE,
)
_GIVEN_ONCE = re.compile(r"\b(?:loading|stat|once only)\b|负荷|首剂", re.IGNORECASE)
_DIVIDED = re.compile(r"divided|split|total|分[为成]? ?[\d两二三四次]|总", re.IGNORECASE)


def same_value(claimed: Quantity, stated: Quantity, tolerance: float = 1e-6) -> bool:
    """A single value also matches either end of a range."""
    if claimed.kind != stated.kind:
        return False
    if claimed.kind == FREQUENCY and (claimed.is_vague or stated.is_vague):
        return _same_period(claimed, stated)
    if claimed.kind in ("time", FREQUENCY):
        tolerance = _CALENDAR
    same_low = close(claimed.low, stated.low, tolerance)
    same_high = close(claimed.high, stated.high, tolerance)
    if claimed.is_range:
        return same_low and same_high
    if claimed.bound and stated.is_range:
        return same_high if claimed.bound.startswith("<") else same_low
    return same_low or same_high


def same_number(claimed: Quantity, source: Figure) -> bool:
    """Whether one of the two only leaves out its unit, as a table's cell does."""
    stated = source.quantity
    if not set(claimed.written) <= set(stated.written) or FREQUENCY in (claimed.kind, stated.kind):
        return False
    if claimed.kind == BARE:
        return True
    if stated.kind != BARE or stated.is_vague:
        return False
    if not claimed.is_dose:
        return True
    # A dose's unit has to stand somewhere in that passage.
    assert source.sentence.passage
    return _units(claimed.text) <= _units(source.sentence.passage.text)


def other_schedule(claim: Figure, stated: Quantity) -> bool:
    """Whether the same amount is given more or less often than in the source."""
    claimed = claim.quantity
    if claimed.days and stated.days and claimed.bound and stated.bound:
        return not close(claimed.days, stated.days, _CALENDAR)  # A limit holds on any schedule.
    if claimed.schedule and stated.schedule and not same_value(claimed.schedule, stated.schedule):
        return True
    if claimed.days and stated.days:
        return not close(claimed.days, stated.days, _CALENDAR)
    if stated.days:  # The source gives a total, which may not be taken for one of several doses.
        if claimed.schedule is None or claimed.schedule.is_vague:
            is_divided = stated.schedule is not None and stated.schedule.low * stated.days > 1
            return claimed.is_single and (is_divided or bool(stated.bound))
        is_once = close(claimed.schedule.low * stated.days, 1)
        return not is_once and not _DIVIDED.search(claim.sentence.text)
    if claimed.days and stated.schedule:
        return not close(claimed.days * stated.schedule.low, 1, _CALENDAR)
    return bool(claimed.days) and stated.is_single and bool(stated.bound)


def other_change(claimed: Quantity, stated: Quantity) -> bool:
    """Lowered by a quarter is not lowered to a quarter. A half is the same either way."""
    is_a_half = claimed.kind == "percent" and claimed.low == claimed.high == 50
    return {claimed.change, stated.change} == {"by", "to"} and not is_a_half


def repeats_a_first_dose(claimed: Quantity, source: Figure) -> bool:
    """Whether a dose that the source gives just once is put on a schedule."""
    stated = source.quantity
    if claimed.schedule is None or stated.schedule or stated.days:
        return False
    return bool(_GIVEN_ONCE.search(source.stretch.of(source.sentence.text)))


def other_direction(claim: Figure, source: Figure) -> bool:
    """`Stop it below 30` and `give it above 30` agree, so a negation leaves this to the judge."""
    sides = {claim.quantity.bound[:1], source.quantity.bound[:1]}
    return sides == {"<", ">"} and _is_negated(claim) == _is_negated(source)


def other_subject(
    claim: Figure, source: Figure, rivals: Sequence[Figure], question: Sequence[Sentence]
) -> bool:
    """Whether the source gives the figure for another drug, route or group of patients.

    A name that is only taken over from another sentence is less sure. It counts where one of the
    `rivals`, the sources' other figures of this kind, fits better.
    """
    for family in FAMILIES:
        in_the_claim = claim.own_labels(family)
        claimed = in_the_claim or _implied_labels(claim, family, question)
        in_the_source = source.own_labels(family)
        stated = in_the_source or source.earlier_labels(family)
        if "elderly" in claimed - stated and any("elderly" in r.own_labels(family) for r in rivals):
            return True  # The dose for adults does not hold where the elderly have their own.
        if family == DRUG and not _drugs_can_be_told_apart(claim, source):
            continue
        if family == DRUG and _has_its_dose_elsewhere(claimed, source, rivals):
            return True
        if agree(claimed, stated):
            continue
        is_sure = bool(in_the_source and (in_the_claim or family == AGE_GROUP))
        is_sure |= family == ROUTE and (bool(in_the_source) or source.quantity.kind != "time")
        if is_sure and family != "phase":
            return True
        may_count = in_the_source or family in (DRUG, AGE_GROUP)
        if may_count and any(claimed & labels_of(rival, family) for rival in rivals):
            return True
    return excludes(source.traits, claim.traits or all_quantities(question))


def other_drug(claim: Figure, source: Figure, question: Sequence[Sentence]) -> bool:
    """Whether the source's passage is about other drugs only. Its dose must then not be quoted."""
    claimed = claim.own_labels(DRUG) or _implied_labels(claim, DRUG, question)
    stated = _drugs_in(source.sentence.passage)
    return _drugs_can_be_told_apart(claim, source) and not agree(claimed, stated)


def excludes(conditions: Sequence[Quantity], patient: Sequence[Quantity]) -> bool:
    """Whether the patient's age, weight or kidney function meets none of those conditions."""
    for trait in {condition.trait for condition in conditions}:
        offered = [condition for condition in conditions if condition.trait == trait]
        own = [value for value in patient if value.trait == trait]
        if own and not any(meets(value, condition) for value in own for condition in offered):
            return True
    return False


def meets(value: Quantity, condition: Quantity) -> bool:
    """Whether a value, or all of a range, lies within the condition."""
    ends = [value.low, value.high]
    if value.kind != condition.kind:  # One of them has no unit, so go by the numbers as written.
        scale = condition.high / condition.written[1] if condition.written[1] else 1
        ends = [end * scale for end in value.written]
    if value.bound and condition.bound:
        same_side = value.bound[0] == condition.bound[0]
        return same_side and (close(ends[0], condition.low) or condition.admits(ends[0]))
    if value.is_range and condition.bound:
        return condition.admits(sum(ends) / 2)
    return all(condition.admits(end) for end in ends)


def asked_age_groups(question: Sequence[Sentence]) -> set[str]:
    return labels(all_names(question), AGE_GROUP) | age_groups(all_quantities(question))


def _implied_labels(claim: Figure, family: str, question: Sequence[Sentence]) -> set[str]:
    if family == AGE_GROUP:
        return asked_age_groups(question)
    if family == DRUG:
        return claim.earlier_labels(DRUG) | labels(all_names(question), DRUG)
    if (
        family == ROUTE
    ):  # The oral contraceptive of a question says nothing of another drug's route.
        return set()
    # A bare figure in reply to "And for maintenance?" is given as the one for maintenance.
    asked = labels(all_names(question[-1:]), family)
    return asked if len(asked) == 1 else set()


def _has_its_dose_elsewhere(drugs: set[str], source: Figure, rivals: Sequence[Figure]) -> bool:
    """A passage that never names the drug may be about one that no list knows."""
    if not drugs or not source.quantity.is_dose or drugs & _drugs_in(source.sentence.passage):
        return False
    return any(drugs & _drugs_in(rival.sentence.passage) for rival in rivals)


@lru_cache(256)
def _drugs_in(passage: Citation | None) -> set[str]:
    return labels(names_in(passage.text), DRUG) if passage else set()


def _drugs_can_be_told_apart(claim: Figure, source: Figure) -> bool:
    """An unlisted name in the other language may be the same drug."""
    for names, other in ((claim.sentence.names, source), (source.sentence.names, claim)):
        for name in names:
            if name.family == DRUG and not name.could_stand_in(has_han=other.sentence.has_han):
                return False
    return True


def labels_of(figure: Figure, family: str) -> set[str]:
    return figure.own_labels(family) or figure.earlier_labels(family)


def _is_negated(figure: Figure) -> bool:
    """The `no` of `no more than` is part of the bound, and is not counted."""
    bound = figure.quantity.bounded_place or figure.quantity.place
    text = figure.sentence.text
    around = text[figure.stretch.start : bound.start] + " " + text[bound.end : figure.stretch.end]
    return bool(NEGATION.search(around))


def _same_period(one: Quantity, other: Quantity) -> bool:
    """`daily` fits any number of times a day, and `weekly` any number of times a week."""
    vague, exact = (one, other) if one.is_vague else (other, one)
    if close(vague.low, exact.low, _CALENDAR):
        return True
    next_period = min(
        (times for times in (1 / 30, 1 / 7, 1) if times > 1.1 * vague.low), default=24
    )
    return not exact.is_vague and vague.low < exact.low < next_period


@lru_cache(256)
def _units(text: str) -> set[object]:
    return {unit_of(unit) for unit in re.findall(rf"(?<![a-z]){UNIT}", folded(text))}
