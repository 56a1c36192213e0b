"""Hold each figure of a claim against those of the sources."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from agent.checking.names import AGE_GROUP, agree, names_in
from agent.checking.quantities import matching
from agent.checking.quantities.context import Figure, are_peers, figures_of
from agent.checking.quantities.deriving import derived, strengths_in
from agent.checking.quantities.quantity import BARE, FREQUENCY, Quantity, close
from agent.checking.texts import Sentence, all_quantities
from tcrag_core.text.sentences import Stretch

_ROUNDING = 0.02  # A computed dose may be rounded by this share.
_WORKING = re.compile(r" ?[(（][^()（）]{0,80}[×*÷=][^()（）]{0,80}[)）]")
_PERIOD = re.compile(r" ?(?:/|per )(?:d|day|日|天)$")
_REJECTS_A_DOSE = re.compile(
    r"too (?:high|much|low)|exceeds|overdose|过[量高大低]|超[过出]了", re.I
)


@dataclass(frozen=True)
class Fault:
    reason: str  # This names a template.
    figure: str
    against: Sentence | None = None  # This gives something else in its place.


@dataclass
class Comparison:
    """What the sources make of one claim's figures."""

    restated: str  # This is the claim with each figure as its source spells it.
    fault: Fault | None = None
    matches: list[Figure] = field(default_factory=list)
    suits_the_patient: bool | None = None  # It is None where the sources set no condition.

    @property
    def anchors(self) -> list[Sentence]:
        """The sentences that hold its figures."""
        return list(dict.fromkeys(match.sentence for match in self.matches))


@dataclass(frozen=True)
class _Candidate:
    quantity: Quantity  # This is the source's own, or one that is derived from it.
    source: Figure


class Figures:
    """The figures of the sources and of the question."""

    def __init__(
        self,
        sources: Sequence[Sentence],
        question: Sequence[Sentence],
        record_of: Callable[[Figure], Sentence | None] = lambda figure: None,
    ) -> None:
        """`record_of` gives the line of the patient's chart that a claim's figure only repeats."""
        self._record_of = record_of
        self.stated = figures_of(sources)
        self.stated += strengths_in(sources)
        self._strengths = _distinct_strengths(self.stated)
        self._question = question
        self._asked = [each for each in all_quantities(question) if not each.is_vague]

    def compare(self, claim: Sentence) -> Comparison:
        comparison = Comparison(claim.text)
        spellings: dict[Stretch, str] = {}
        # Doses go first, so that the fault which is named is the one that matters most.
        figures = sorted(figures_of([claim]), key=lambda figure: not figure.quantity.is_dose)
        for figure in figures:
            claimed = figure.quantity
            if claimed.is_vague and claimed.kind != FREQUENCY:
                continue
            outcome = self._outcome(figure, comparison)
            if isinstance(outcome, Figure):
                comparison.matches.append(outcome)
                self._note_whom_it_suits(outcome, comparison)
                spellings |= _source_spelling(claimed, outcome.quantity)
            elif self._is_the_patients(figure, comparison):
                spellings[claimed.place] = self._range_around(figure, comparison)
            elif not claimed.is_vague or outcome.against:
                comparison.fault = comparison.fault or outcome
        comparison.restated = _restated(claim.text, spellings)
        return comparison

    def _outcome(self, figure: Figure, comparison: Comparison) -> Figure | Fault:
        """The source's figure that bears this one out, or else why none does."""
        text = figure.quantity.text
        rivals = [each for each in self.stated if are_peers(figure.quantity, each.quantity)]
        candidates = list(self._candidates(figure))
        candidates.sort(key=lambda each: self._rank(figure, each, comparison))
        faults: list[Fault] = []
        for candidate in reversed(candidates):
            reason = self._objection(figure, candidate, rivals)
            # A limit that is turned round is not saved by the same number in another sentence.
            if not reason and not (faults and faults[0].reason == "other_direction"):
                return candidate.source
            faults.append(Fault(reason, text, candidate.source.sentence))
        if faults:
            return faults[0]
        nearest = self._nearest_rival(figure, rivals, comparison)
        if nearest is None:
            return Fault("no_such_figure", text)
        return Fault("other_figure", text, nearest.sentence)

    def _nearest_rival(
        self, figure: Figure, rivals: list[Figure], comparison: Comparison
    ) -> Figure | None:
        """What the sources give in this figure's place, for the same drug and patients."""
        if figure.quantity.kind == BARE:
            return None
        topic = figure.sentence.terms.union(*(sentence.terms for sentence in self._question[-1:]))
        on_topic = [each for each in rivals if _is_on(topic, each.sentence)]
        on_topic.sort(key=lambda each: self._closeness(figure, each, comparison), reverse=True)
        for rival in on_topic:
            is_for_the_same = self._is_for_the_same(figure, rival, rivals)
            if is_for_the_same and not matching.other_drug(figure, rival, self._question):
                return rival
        return None

    def _candidates(self, figure: Figure) -> Iterator[_Candidate]:
        claimed = figure.quantity
        sizes = self._asked or figure.sentence.quantities
        known = [*sizes, *self._strengths] if claimed.kind.startswith("volume") else sizes
        for source in self.stated:
            stated = source.quantity
            is_equal = matching.same_value(claimed, stated) or matching.same_number(claimed, source)
            if is_equal or _is_rounded_from_a_tool(claimed, source):
                yield _Candidate(stated, source)
            if claimed.kind == FREQUENCY and stated.days and _is_once_in(claimed, stated):
                yield _Candidate(claimed, source)
            if _is_the_period(claimed, stated) or _is_the_hourly_rate(claimed, stated):
                yield _Candidate(claimed, source)
            if claimed.is_range and _spans(claimed, source):
                yield _Candidate(replace(stated, bound=""), source)
            if claimed.is_dose and stated.is_dose:
                for dose in derived(stated, known):
                    if matching.same_value(claimed, dose, _ROUNDING):
                        yield _Candidate(dose, source)

    def _objection(self, figure: Figure, candidate: _Candidate, rivals: list[Figure]) -> str:
        claimed = figure.quantity
        source = candidate.source
        if matching.other_direction(figure, source):
            return "other_direction"
        if matching.other_change(claimed, source.quantity):
            return "other_change"
        if claimed.is_dose and matching.other_schedule(figure, candidate.quantity):
            return "other_schedule"
        if matching.repeats_a_first_dose(claimed, source):
            return "other_schedule"
        if claimed.kind != source.quantity.kind and _is_over_the_limit(claimed, source):
            return "over_the_limit"
        if not self._is_for_the_same(figure, source, rivals):
            return "other_subject"
        return ""

    def _is_for_the_same(self, figure: Figure, source: Figure, rivals: list[Figure]) -> bool:
        if figure.quantity.trait or figure.quantity.kind == BARE:
            return True
        return not matching.other_subject(figure, source, rivals, self._question)

    def _rank(
        self, figure: Figure, candidate: _Candidate, comparison: Comparison
    ) -> tuple[int, ...]:
        """Higher is likelier. A figure that the source has itself beats one that is derived."""
        stated = candidate.source.quantity
        is_stated = candidate.quantity is stated
        same_unit, *rest = self._closeness(figure, candidate.source, comparison)
        same_side = figure.quantity.bound[:1] == stated.bound[:1] and not stated.is_range
        return is_stated, same_unit, *rest, same_side

    def _closeness(self, figure: Figure, source: Figure, comparison: Comparison) -> tuple[int, ...]:
        same_unit = figure.quantity.kind in (source.quantity.kind, BARE)  # Or it gives none.
        shared_terms = len(figure.sentence.terms & source.sentence.terms)
        return same_unit, source.sentence in comparison.anchors, shared_terms

    def _is_the_patients(self, figure: Figure, comparison: Comparison) -> bool:
        """A figure of the question may be repeated, but that alone makes no dose right."""
        claimed = figure.quantity
        if self._record_of(figure):
            return True
        if not any(_repeats(claimed, asked) for asked in self._asked):
            return False
        if not claimed.is_dose and claimed.kind != FREQUENCY:
            return True
        is_replaced = any(are_peers(claimed, match.quantity) for match in comparison.matches)
        has_a_later_dose = any(
            other.is_dose and other.place > claimed.place for other in figure.sentence.quantities
        )
        text = figure.sentence.text
        is_rejected = _REJECTS_A_DOSE.search(text) or matching.NEGATION.search(text)
        return bool(is_replaced or has_a_later_dose or is_rejected or self._ranges_around(figure))

    def _ranges_around(self, figure: Figure) -> list[Figure]:
        claimed = figure.quantity
        ranges = []
        for source in self.stated:
            stated = source.quantity
            is_open = stated.is_range or stated.bound
            same_kind = claimed.kind == stated.kind or bool(claimed.trait)
            is_comparable = is_open and same_kind and are_peers(claimed, stated)
            if is_comparable and matching.meets(claimed, stated):
                ranges.append(source)
        return ranges

    def _range_around(self, figure: Figure, comparison: Comparison) -> str:
        """The source's range that the patient's figure lies in, for the judge to read instead."""
        ranges = self._ranges_around(figure)
        if not ranges:
            return "" if figure.quantity.trait else figure.quantity.text
        nearest = max(ranges, key=lambda each: self._closeness(figure, each, comparison))
        comparison.matches.append(nearest)
        place = nearest.quantity.bounded_place or nearest.quantity.place
        return place.of(nearest.sentence.text)

    def _note_whom_it_suits(self, source: Figure, comparison: Comparison) -> None:
        groups = source.own_labels(AGE_GROUP)
        if not source.quantity.is_dose or comparison.suits_the_patient:
            return
        same_group = agree(matching.asked_age_groups(self._question), groups)
        comparison.suits_the_patient = same_group and not matching.excludes(
            source.traits, self._asked
        )


def _distinct_strengths(stated: Sequence[Figure]) -> list[Quantity]:
    strengths = [each.quantity for each in stated if each.quantity.kind.endswith("/volume")]
    return list({(each.kind, each.low, each.high): each for each in strengths}.values())


def _is_on(topic: set[str], sentence: Sentence) -> bool:
    """A figure about something else contradicts nothing. Units and numbers do not count here."""
    shared = topic & sentence.terms.union(*(each.terms for each in sentence.earlier(2)))
    return any(len(term) > 3 or (len(term) == 2 and not term.isascii()) for term in shared)


def _repeats(claimed: Quantity, asked: Quantity) -> bool:
    leaves_out_a_unit = BARE in (claimed.kind, asked.kind) and claimed.written == asked.written
    return leaves_out_a_unit or matching.same_value(claimed, asked)


def _is_rounded_from_a_tool(claimed: Quantity, source: Figure) -> bool:
    """A calculator's 272.7 mg may be given as 273 mg, or as 270 mg."""
    passage = source.sentence.passage
    is_computed = passage is not None and passage.origin == "tool" and source.quantity.low % 1 > 0
    return is_computed and matching.same_value(claimed, source.quantity, _ROUNDING)


def _is_once_in(frequency: Quantity, dose: Quantity) -> bool:
    """`10 mg daily` may be said as `10 mg once a day`, unless the source divides it."""
    assert dose.days
    is_once = close(frequency.low * dose.days, 1)
    return is_once and (frequency.is_vague or dose.schedule is None)


def _is_the_period(claimed: Quantity, stated: Quantity) -> bool:
    """`four in a day` may be said for `four a day`."""
    is_a_period = stated.kind == FREQUENCY and stated.is_vague
    return is_a_period and claimed.kind == "time" and close(claimed.high * stated.low, 1)


def _is_the_hourly_rate(claimed: Quantity, stated: Quantity) -> bool:
    """`1 g hourly` may be said for `1 g per hour`."""
    if not claimed.days or not close(claimed.days, 1 / 24):
        return False
    rate = replace(claimed, kind=f"{claimed.kind}/time")
    return matching.same_value(replace(rate, low=rate.low * 24, high=rate.high * 24), stated)


def _spans(claimed: Quantity, source: Figure) -> bool:
    """Whether the range joins two single values: `start at 10 mg, and give up to 40 mg`."""
    stated = source.quantity
    if claimed.kind in (BARE, "time"):  # Days 1 and 8 are not days 1 to 8.
        return False
    if stated.is_range or stated.kind != claimed.kind or not close(stated.high, claimed.high):
        return False
    nearby = [source.sentence, *source.sentence.earlier(2)]
    singles = [each for each in all_quantities(nearby) if not each.is_range]
    return any(each.kind == claimed.kind and close(each.low, claimed.low) for each in singles)


def _is_over_the_limit(dose: Quantity, source: Figure) -> bool:
    """A dose that is computed by weight may not pass the maximum in the same sentence."""
    for limit in source.sentence.quantities:
        applies = limit.kind == dose.kind and limit.days in (dose.days, 1.0)
        if applies and limit.bound.startswith("<") and dose.high > limit.high * (1 + _ROUNDING):
            return True
    return False


def _source_spelling(claimed: Quantity, stated: Quantity) -> dict[Stretch, str]:
    """Nothing where the source's figure says more or less than the claim's, as a range does."""
    same_shape = claimed.is_range == stated.is_range and claimed.is_vague == stated.is_vague
    same_sort = (claimed.kind == FREQUENCY) == (stated.kind == FREQUENCY)
    if not same_shape or not same_sort or BARE in (claimed.kind, stated.kind):
        return {}
    if names_in(claimed.text):  # `每周肌注一次` holds a route, which the judge has to see.
        return {}
    if claimed.kind == stated.kind and not matching.same_value(claimed, stated):
        return {}  # One is a day's total, and the other a single dose.
    if claimed.days and not _PERIOD.search(claimed.text):  # The claim has its own word for that.
        return {claimed.place: _PERIOD.sub("", stated.text)}
    return {claimed.place: stated.text}


def _restated(text: str, spellings: dict[Stretch, str]) -> str:
    """The working of a sum goes too, since it has been recomputed."""
    for place in sorted(spellings, reverse=True):
        text = text[: place.start] + spellings[place] + text[place.end :]
    return _WORKING.sub("", text)
