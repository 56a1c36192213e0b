"""How the entailment judge rules on reports about the patient.

A chart is terse, and a model reads `K 5.8` poorly. So a report whose every word and figure stands
in the chart passes as it is, and the model is asked only about other wordings.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from agent.checking.judges.judge import Case, Ruling, Rulings
from agent.checking.patient.allergens import Substance
from agent.checking.patient.allergies import allergens_in, allergies_of
from agent.checking.patient.orders import has_an_order
from agent.checking.patient.wording import (
    CONDITION,
    DENIAL,
    PAST,
    RELATIVE,
    clauses,
    keys,
    topics,
    without_figures,
)
from agent.checking.quantities.comparing import Comparison
from agent.checking.sentences import folded
from agent.checking.texts import Sentence
from agent.checking.verdict_words import as_a_statement, verdict_word
from knowledge.models.entailment import Entailment, Pair

_LITERAL = 0.95  # This is the support of a report that the chart has word for word.
_SURE = 0.9  # The model has to be so sure, either way.
_OFF_TOPIC = 0.1
_MOST_WITNESSES = 3
_DOUBT = re.compile(
    r"\?|\b(?:stopped|ceased|discontinued|held|suspect\w*|possibl\w+|query|r/o|rule\w* out|resolved"
    r"|consider\w*|plan\w*|risk)\b|停|疑|待|排除|可能|拟|计划"
)
_QUALIFIERS = (DENIAL, RELATIVE, PAST, CONDITION, _DOUBT)


@dataclass(frozen=True)
class ChartHearing:
    model: Entailment
    case: Case

    def rulings(self) -> Rulings:
        rulings = []
        for claim, comparison in zip(self.case.claims, self.case.comparisons, strict=True):
            says_yes = verdict_word(claim.text)
            if says_yes is None or not self.case.question:
                rulings.append(self._on_a_report(claim.text, comparison))
                continue
            ruling = self._on_a_report(as_a_statement(self.case.question[-1].text), comparison)
            if not says_yes:
                found = ruling.witnesses or ruling.opponents
                ruling = Ruling(ruling.contradiction, ruling.support, found, ruling.witnesses)
            rulings.append(ruling)
        return Rulings(rulings, 1.0 if self._is_pertinent(rulings) else _OFF_TOPIC)

    def _on_a_report(self, report: str, comparison: Comparison) -> Ruling:
        found = [self._literal(clause, comparison) for clause in clauses(report)]
        literal = [record for records in found for record in records or ()]
        witnesses = tuple(dict.fromkeys([*comparison.anchors, *literal]))
        if witnesses and None not in found:
            return Ruling(_LITERAL, witnesses=witnesses)

        witnesses = self._closest(report, witnesses)
        if not witnesses or comparison.fault:
            return Ruling(0.0)
        premise = " ".join(witness.text.rstrip(".。") + "." for witness in witnesses)
        opening = "患者病历：" if witnesses[0].has_han else "The patient's chart says: "
        [chances] = self.model.chances([Pair(opening + premise, report)])
        if chances.contradiction > _SURE:
            return Ruling(chances.entailment, chances.contradiction, opponents=witnesses)
        adds_a_denial = DENIAL.search(folded(report)) and not DENIAL.search(folded(premise))
        is_like_it = self._has_its_names(report, witnesses) and not adds_a_denial
        if chances.entailment > _SURE and is_like_it:
            return Ruling(chances.entailment, witnesses=witnesses)
        return Ruling(chances.entailment / 3)

    def _literal(self, clause: str, comparison: Comparison) -> list[Sentence] | None:
        """The record that has all the words of a clause. A clause of figures alone needs none."""
        own = keys(without_figures(clause))
        if comparison.matches and re.search(r"\d", clause):
            # The figures have been tied to their labels, and may come with the question's words.
            own -= self._asked | {"age", "weight"}
            own -= {"medication"} if has_an_order(clause) else set()
        allergens = list(allergens_in(clause))
        if allergens:
            return self._allergy_records(allergens, own)
        if not own:
            return None if DENIAL.search(clause) else []
        for record in [*comparison.anchors, *self.case.sources]:
            if own <= self._keys[record] and _says_the_same(record, clause, own):
                return [record]
        return None

    def _allergy_records(
        self, allergens: Sequence[Substance], own: set[str]
    ) -> list[Sentence] | None:
        """The chart may name the allergen otherwise. All other words have to stand in it."""
        allergies = allergies_of(self.case.sources)
        recorded = [allergies.against(allergen) for allergen in allergens]
        records = [allergy.record for allergy in recorded if allergy]
        known = keys(" ".join(allergen.written for allergen in allergens)) | {
            "allergy",
            "diagnosis",
        }
        known = known.union(*(self._keys[record] for record in records))
        return records if all(recorded) and own <= known else None

    def _closest(self, report: str, found: Sequence[Sentence]) -> tuple[Sentence, ...]:
        """To those found, it adds each time the record with most of the words that are missing."""
        chosen = list(found)
        records = list(self.case.sources)
        if not RELATIVE.search(folded(report)):  # The model takes her mother's illness for hers.
            records = [record for record in records if not RELATIVE.search(record.folded)]
        while records and len(chosen) < _MOST_WITNESSES:
            missing = keys(report).difference(*(self._keys[each] for each in chosen))
            best = max(records, key=lambda record: len(missing & self._keys[record]))
            if not missing & self._keys[best]:
                break
            chosen.append(best)
        return tuple(chosen)

    def _has_its_names(self, report: str, witnesses: Sequence[Sentence]) -> bool:
        """The model takes one drug, disease or test for another, and overlooks a `denies`."""
        named = {name.label for name in Sentence(report).names} | topics() - {"diagnosis"}
        recorded = set().union(*(self._keys[witness] for witness in witnesses))
        denied = set().union(*(_denied(witness.text) for witness in witnesses))
        affirmed = (keys(report) & named) - _denied(report) - topics()
        return keys(report) & named <= recorded | {"age", "weight"} and not affirmed & denied

    def _is_pertinent(self, rulings: Sequence[Ruling]) -> bool:
        """The support has to be on the question's topic, if the chart has that topic at all."""
        wanted = self._asked & set().union(*self._keys.values())
        wanted = wanted & topics() or wanted
        witnesses = [witness for ruling in rulings for witness in ruling.witnesses]
        said = set().union(*(keys(claim.text) for claim in self.case.claims))
        is_bare = not said & topics()
        if is_bare or not wanted & topics():
            said = said.union(*(self._keys[witness] for witness in witnesses))
        return not wanted or not witnesses or bool(wanted & said)

    @cached_property
    def _asked(self) -> set[str]:
        return set().union(*(keys(sentence.text) for sentence in self.case.question))

    @cached_property
    def _keys(self) -> dict[Sentence, set[str]]:
        return {record: _keys_of_a_record(record.folded) for record in self.case.sources}


def _keys_of_a_record(plain: str) -> set[str]:
    """`Metformin 1 g bd` is about medication, and `Penicillin: rash` about an allergy."""
    found = keys(plain)
    if has_an_order(plain):
        found.add("medication")
    if any(allergens_in(plain)):
        found.add("allergy")
    return found


def _denied(text: str) -> set[str]:
    """In `no fever, cough or rash`, the denial goes on for as long as bare items follow."""
    denied = set()
    goes_on = False
    for clause in clauses(text):
        own = keys(clause)
        is_a_bare_item = not re.search(r"\d|\b(?:has|is)\b|有", clause) and not own & topics()
        goes_on = bool(DENIAL.search(clause)) or (goes_on and is_a_bare_item)
        if goes_on:
            denied |= own
    return denied


def _says_the_same(record: Sentence, clause: str, own: set[str]) -> bool:
    """One clause of the record, with its heading, has these keys, and no other `no` or `maybe`."""
    heading = record.folded.partition(":")[0] if ":" in record.folded[:40] else ""
    is_denied = own & _denied(record.text) - topics() and not DENIAL.search(clause)
    for part in clauses(record.text):
        part = f"{heading}: {part}"
        if own <= _keys_of_a_record(part):
            same = all(bool(each.search(part)) == bool(each.search(clause)) for each in _QUALIFIERS)
            if same and not is_denied:
                return True
    return False
