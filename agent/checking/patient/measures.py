"""Hold a claim's figures against a chart's and a tool's results."""

import re
from collections.abc import Sequence
from functools import cached_property

from agent.checking.patient.evidence import Evidence
from agent.checking.patient.labels import Measure, are_other_topics, fit, measures_in
from agent.checking.patient.orders import is_an_order
from agent.checking.patient.wording import PAST, RELATIVE, keys, topics
from agent.checking.quantities import matching
from agent.checking.quantities.comparing import Comparison, Fault, Figures
from agent.checking.quantities.context import Figure, figures_of
from agent.checking.quantities.quantity import BARE, Quantity, close
from agent.checking.texts import Sentence

_ROUNDING = 0.05  # 12.4 may be given as 12, but 1.4 not as 1.
_NEXT_ORDER = re.compile(r" and (?=[a-z]+ \d)|[、和及]", re.IGNORECASE)
_IS_HERS = re.compile(r"(?:\b(?:her|his|your|patient's)|患者|病人|患儿|[她他其])[^\d,;]{0,24}$")
# A charted dose may be named in advice only as the one that is given up.
_GIVEN_UP = re.compile(
    r"(?:\b(?:from|instead of|rather than|not)|(?<!not )\b(?:stop|discontinue)(?: \w+){0,2}"
    r"|[由从]|而非|而不是|(?<!不)停用\w{0,8}) ?(?:(?:the|her|his|current|目前的?|每[日天次]) ?)*$"
)


class Chart:
    def __init__(self, evidence: Evidence, question: Sequence[Sentence]) -> None:
        self._evidence = evidence
        self._question = question
        self._measures = measures_in(evidence.records)

    def compare(self, report: Sentence) -> Comparison:
        """Measures go by their labels. Doses are compared as they are with any source."""
        measures = measures_in([report])
        blanked = report.text
        for quantity in report.quantities:
            if not is_an_order(quantity):
                start, end = quantity.place
                blanked = blanked[:start] + " " * (end - start) + blanked[end:]
        comparison = Comparison(report.text)
        order = None
        for text in _NEXT_ORDER.split(blanked):
            order = Sentence(text, order or report.previous)
            of_the_order = self._doses.compare(order)
            comparison.matches += of_the_order.matches
            comparison.fault = comparison.fault or of_the_order.fault

        # A report may repeat the question's figures, but only beside one that is on record.
        repeated = [each for each in measures if any(_agree(each, it) for it in self._asked)]
        if len(repeated) == len(measures):
            repeated = repeated[:-1]
        for measure in measures:
            if measure in repeated:
                continue
            outcome = self._misstated_trait(measure.figure) or self._outcome(measure)
            if isinstance(outcome, Figure):
                comparison.matches.append(outcome)
            else:
                comparison.fault = comparison.fault or outcome
        return comparison

    def record_of(self, figure: Figure) -> Sentence | None:
        """For a figure in a piece of advice: the record that it only repeats, if it does."""
        claimed = figure.quantity
        if not self._evidence.records:
            return None
        if is_an_order(claimed):
            return self._order_given_up(figure)
        if claimed.bound or claimed.is_range:
            return None
        for measure in measures_in([figure.sentence]):
            if measure.figure.quantity is claimed and measure.label & topics():
                outcome = self._outcome(measure)
                if isinstance(outcome, Figure) and self._label_of(outcome) & measure.label:
                    return outcome.sentence
        return None

    def misstated_in(self, advice: Sentence) -> Fault | None:
        """`Stop it at her eGFR of 30` misstates the chart, though a guideline has that figure."""
        for figure in figures_of([advice]):
            is_exact = not figure.quantity.bound and not figure.quantity.is_range
            if is_exact and _IS_HERS.search(advice.folded, 0, figure.quantity.place.start):
                fault = self._misstated_trait(figure)
                if fault:
                    return fault
        return None

    @cached_property
    def _asked(self) -> list[Measure]:
        return measures_in(self._question)

    @cached_property
    def _given(self) -> list[Measure]:
        """The 72 of `the eGFR of a woman of 72` is no eGFR, so no clearance counts as given."""
        return [each for each in self._asked if not each.label & {"egfr", "crcl"}]

    @cached_property
    def _doses(self) -> Figures:
        drugs = [Sentence(re.sub(r"\d", " ", sentence.text)) for sentence in self._question]
        own = [each for each in self._evidence.records if not RELATIVE.search(each.folded)]
        return Figures(own, drugs)

    def _order_given_up(self, figure: Figure) -> Sentence | None:
        sentence = figure.sentence
        for own in figures_of([sentence]):
            dose = own.quantity
            is_meant = figure.quantity.place in (dose.place, dose.schedule and dose.schedule.place)
            if is_meant and _GIVEN_UP.search(sentence.folded, 0, dose.place.start):
                for order in self._doses.stated:
                    if matching.same_value(dose, order.quantity):
                        return order.sentence
        return None

    def _misstated_trait(self, figure: Figure) -> Fault | None:
        """An earlier eGFR is in the chart too, but is not the one that she has."""
        claimed = figure.quantity
        current = figures_of(self._evidence.traits)
        current = [each for each in current if each.quantity.trait == claimed.trait]
        is_past = PAST.search(figure.sentence.folded) or re.search(
            r"\b(?:was|from|lost|gained)\b|[由从]|减轻|增加", figure.sentence.folded
        )
        if not claimed.trait or not current or is_past:
            return None
        if any(_bears_out(each.quantity, claimed) for each in current):
            return None
        return Fault("chart_differs", claimed.text, current[0].sentence)

    def _outcome(self, measure: Measure) -> Figure | Fault:
        """The record whose label fits best decides. If none fits, any with that value will do."""
        claimed = measure.figure.quantity
        label = measure.label or self._what_is_asked()
        offered = [each for each in self._measures if each.caveats <= measure.caveats]
        fits = [(fit(label, each.label), each) for each in offered]
        best = max((own for own, _ in fits), default=0.0)
        likeliest = [each for own, each in fits if own == best]
        if not best and any(fit(label, each.label) for each in self._given):
            likeliest = []  # The question has its own figure for this.
        for each in likeliest:
            is_another_topic = are_other_topics(label, each.label)
            if _bears_out(each.figure.quantity, claimed) and not is_another_topic:
                return each.figure
        if best:
            return Fault("chart_differs", claimed.text, likeliest[0].figure.sentence)
        return Fault("not_charted", claimed.text)

    def _what_is_asked(self) -> set[str]:
        """The label of a bare figure. What the question gives a figure for, it does not ask for."""
        asked = keys(self._question[-1].text) if self._question else set()
        on_record = {key for measure in self._measures for key in measure.label}
        asked = asked.difference(*(each.label for each in self._given))
        return asked & on_record or asked

    def _label_of(self, figure: Figure) -> set[str]:
        return next(each.label for each in self._measures if each.figure is figure)


def _agree(claimed: Measure, asked: Measure) -> bool:
    return claimed.figure.quantity.written == asked.figure.quantity.written


def _bears_out(recorded: Quantity, claimed: Quantity) -> bool:
    """The same value, that value rounded, or a range that it lies in."""
    if BARE not in (recorded.kind, claimed.kind) and recorded.kind != claimed.kind:
        return False
    if claimed.bound or claimed.is_range:
        return matching.meets(recorded, claimed)
    if recorded.bound or recorded.is_range:
        return False
    value, stated = claimed.low, recorded.low
    if recorded.kind != claimed.kind or close(
        recorded.low * claimed.written[0], claimed.low * recorded.written[0]
    ):
        value, stated = claimed.written[0], recorded.written[0]
    is_rounded = any(close(round(stated, digits), value) for digits in range(4))
    return close(value, stated) or (is_rounded and close(value, stated, _ROUNDING))
