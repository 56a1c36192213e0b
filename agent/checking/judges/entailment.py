"""An entailment model as the judge.

It reads a claim against the few sentences that come closest, and against the text around them.
Alone it passes many near copies and doubts many paraphrases, so `signs.py` is weighed in.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from agent.checking.conflicts import rival_sentences
from agent.checking.judges.branches import Branches, asks_for_the_rule, states_its_condition
from agent.checking.judges.chart import ChartHearing
from agent.checking.judges.judge import Case, Cost, Ruling, Rulings
from agent.checking.judges.pertinence import read
from agent.checking.judges.signs import word_signs
from agent.checking.judges.witnesses import closest, passage_text, views_of
from agent.checking.quantities.comparing import Comparison
from agent.checking.quantities.context import figures_of
from agent.checking.quantities.matching import NEGATION
from agent.checking.subjects import is_off_topic
from agent.checking.texts import Sentence, sentences_of
from agent.checking.verdict_words import as_a_statement, verdict_word
from agent.result import RISK_LIMIT
from knowledge.models.entailment import Chances, Entailment, Pair
from knowledge.models.extracting import Extractor
from tcrag_core.system.threads import in_thread
from tcrag_core.text.language import HAN

# The log-odds that a claim is supported. These are rounded from a logistic regression on
# development pairs, with the bias lowered until about one wrong answer in twenty passed.
_WEIGHTS = {
    "bias": -1.2,
    "entailment": 0.3,  # This is the log-odds in the best view.
    "contradiction": -0.32,  # This is the mean log-odds over the views.
    "figures": 0.8,  # The claim has figures, and all are borne out.
    "other_subject": -4.0,
    "opposite": -4.0,
    "new_words": -0.6,
    "elsewhere": -1.0,
}
_LARGEST_LOG_ODDS = 7
_FRAGMENT_WORDS = 4  # A claim of no more words says nothing without its question.
_OFF_TOPIC = 0.1  # This is the pertinence of an answer that breaks a rule of `subjects.py`.
_SURE = 0.9  # The model often takes what is merely new for a contradiction, so it has to be sure.


class EntailmentJudge:
    def __init__(self, model: Entailment, reader: Extractor | None = None) -> None:
        self._model = model
        self._reader = reader
        self.name = model.name

    async def rule(self, case: Case, cost: Cost) -> Rulings:
        if case.is_on_the_chart:
            return await in_thread(ChartHearing(self._model, case).rulings)
        return await in_thread(_Hearing(self._model, self._reader, case).rulings)

    async def equivalence(self, question: str, gold: str, answer: str) -> float:
        """Each has to entail the other, as replies to the question."""
        asked = sentences_of(question)[-1].text
        given = f"{asked} {answer}"
        wanted = f"{asked} {gold}"
        pairs = [Pair(given, wanted), Pair(wanted, given)]
        both = await in_thread(lambda: self._model.chances(pairs))
        return min(chances.entailment for chances in both)


@dataclass(frozen=True)
class _Hearing:
    model: Entailment
    reader: Extractor | None
    case: Case

    def rulings(self) -> Rulings:
        case = self.case
        rulings = []
        for claim, comparison in zip(case.claims, case.comparisons, strict=True):
            says_yes = verdict_word(claim.text)
            if says_yes is None or not case.question:
                rulings.append(self._on_a_claim(claim, comparison))
            else:
                rulings.append(self._on_yes_or_no(says_yes, comparison))
        rulings, is_for_others = self._held_to_the_patient(rulings)
        witnesses = [witness for ruling in rulings for witness in ruling.witnesses]
        if is_for_others or (witnesses and is_off_topic(witnesses, case.asked)):
            return Rulings(rulings, pertinence=_OFF_TOPIC)
        # The reader does not see the chart, so it cannot tell which branch answers the question.
        has_branches = bool(case.facts) and any(
            each in self._branches.openings for each in witnesses
        )
        reading = (
            read(self.reader, case) if self.reader and witnesses and not has_branches else None
        )
        if reading is None:
            return Rulings(rulings, pertinence=1.0)
        is_a_fragment = _is_a_fragment(case.claims[0])
        if is_a_fragment and not rulings[0].opponents:
            # Entailment says little of a phrase. The reader may find that very phrase, though.
            support = max(rulings[0].support, math.sqrt(reading.in_sources))
            rulings = [replace(rulings[0], support=support)]
        return Rulings(rulings, reading.pertinence(is_a_fragment))

    @cached_property
    def _branches(self) -> Branches:
        return Branches(self.case)

    def _held_to_the_patient(self, rulings: Sequence[Ruling]) -> tuple[list[Ruling], bool]:
        """Advice from another branch fails. So does an answer that only quotes such branches."""
        case = self.case
        if not case.facts or asks_for_the_rule(case.question):
            return list(rulings), False
        branches = self._branches
        held = []
        for_others = []
        for claim, comparison, ruling in zip(case.claims, case.comparisons, rulings, strict=True):
            is_a_bare_word = verdict_word(claim.text) is not None
            if is_a_bare_word and len(case.claims) > 1:
                held.append(ruling)
                continue
            is_ruled_out = ruling.support > RISK_LIMIT and branches.rule_out(
                claim, ruling.witnesses, comparison
            )
            if is_ruled_out and not states_its_condition(claim):
                ruling = replace(ruling, support=ruling.support * _OFF_TOPIC, is_for_others=True)
            if ruling.support <= RISK_LIMIT and not is_a_bare_word and not comparison.fault:
                own = self._in_the_patients_branch(claim, comparison, branches)
                is_closer = _shared(claim, own) >= _shared(claim, ruling) or not is_ruled_out
                if own.support > RISK_LIMIT and is_closer:
                    ruling = replace(own, opponents=self._opponents(comparison))
                    is_ruled_out = False
            for_others.append(is_ruled_out)
            held.append(ruling)
        return held, all(for_others)

    def _in_the_patients_branch(
        self, claim: Sentence, comparison: Comparison, branches: Branches
    ) -> Ruling:
        """`Stop it` does not follow from `Stop it below 30`, so her condition is put before it."""
        openings = branches.openings
        if not openings:
            return Ruling(0.0)
        witnesses = closest(claim, comparison.anchors, list(openings), self.case.question)
        if not witnesses:
            return Ruling(0.0)
        restated = Sentence(comparison.restated, claim.previous)
        hypothesis = openings[witnesses[0]] + restated.text[:1].lower() + restated.text[1:]
        # A branch that forbids something bears out no claim that does not.
        forbids = any(NEGATION.search(witness.text) for witness in witnesses)
        if forbids and not NEGATION.search(claim.text):
            return Ruling(0.0)
        witnesses += [anchor for anchor in comparison.anchors if anchor not in witnesses]
        if branches.rule_out(claim, witnesses, comparison):
            return Ruling(0.0)
        return self._weigh(restated, hypothesis, witnesses, comparison)

    def _on_a_claim(self, claim: Sentence, comparison: Comparison) -> Ruling:
        restated = Sentence(comparison.restated, claim.previous)
        hypotheses = [restated.text]
        if self.case.question and _is_a_fragment(claim):
            # A dose may also stand alone, since its figures have been tied to the question.
            alone = hypotheses if comparison.matches else []
            hypotheses = [f"{self.case.restated_question} {restated.text}", *alone]
        hypothesis = hypotheses[0]

        # 1. Try the sentences that hold the claim's figures and most of its words.
        witnesses = closest(claim, comparison.anchors, self.case.sources, self.case.question)
        rulings = [self._weigh(restated, each, witnesses, comparison) for each in hypotheses]
        ruling = max(rulings, key=lambda each: each.support)
        if ruling.support > RISK_LIMIT:
            return replace(ruling, opponents=self._opponents(comparison))
        if comparison.anchors or comparison.fault or ruling.opponents:
            return ruling

        # 2. A paraphrase or a translation shares few words, so read the passages that are left.
        witnesses = self._by_meaning(hypothesis, but_not=witnesses)
        other = self._weigh(restated, hypothesis, witnesses, comparison)
        return other if other.support > ruling.support else ruling

    def _on_yes_or_no(self, says_yes: bool, comparison: Comparison) -> Ruling:
        """Yes claims what the question asks, and no claims that the sources contradict that."""
        asked = self.case.question[-1]
        hypothesis = as_a_statement(comparison.restated)
        witnesses = closest(asked, comparison.anchors, self.case.sources, self.case.question)
        witnesses = witnesses or [self.case.sources[0]]
        views = self._chances(views_of(witnesses), hypothesis)
        support = fmean(view.entailment for view in views)
        contradiction = fmean(view.contradiction for view in views)
        if not says_yes:
            support, contradiction = contradiction, support
        if len(self.case.claims) > 1:
            return self._beside_its_reasons(says_yes, hypothesis, contradiction, witnesses)
        opponents = tuple(witnesses) if contradiction > _SURE else ()
        return Ruling(support, contradiction, tuple(witnesses), opponents)

    def _beside_its_reasons(
        self, says_yes: bool, hypothesis: str, contradiction: float, witnesses: Sequence[Sentence]
    ) -> Ruling:
        """The reasons are checked as claims, so it is enough that the yes or no fits them."""
        reasons = " ".join(claim.text for claim in self.case.claims[1:])
        [chances] = self._chances([reasons], hypothesis)
        fit, misfit = chances if says_yes else reversed(chances)
        against = (contradiction + misfit) / 2 * (1 - fit)
        return Ruling(1 - against, against, witnesses=tuple(witnesses))

    def _weigh(
        self,
        claim: Sentence,
        hypothesis: str,
        witnesses: Sequence[Sentence],
        comparison: Comparison,
    ) -> Ruling:
        if not witnesses:
            return Ruling(0.0)
        views = self._chances(views_of(witnesses), hypothesis)
        signs = word_signs(claim, witnesses, self.case.sources, self.case.asked)
        signs["bias"] = 1.0
        signs["entailment"] = _log_odds(max(view.entailment for view in views))
        signs["contradiction"] = fmean(_log_odds(view.contradiction) for view in views)
        signs["figures"] = float(bool(comparison.matches))
        log_odds = math.fsum(_WEIGHTS[name] * value for name, value in signs.items())
        support = 1 / (1 + math.exp(-log_odds))
        contradiction = max(min(view.contradiction for view in views), signs.get("opposite", 0))
        opponents = tuple(witnesses) if contradiction > _SURE else ()
        return Ruling(support, contradiction, tuple(witnesses), opponents)

    def _by_meaning(self, hypothesis: str, but_not: Sequence[Sentence]) -> list[Sentence]:
        """The most telling sentence of a passage that entails the claim, if one does."""
        read = set(map(passage_text, but_not))
        passages = dict.fromkeys(map(passage_text, self.case.sources))
        unread = [text for text in passages if text not in read]
        of_passages = self._chances(unread, hypothesis)
        if not unread or max(of_passages).entailment < RISK_LIMIT:
            return []
        likeliest = unread[of_passages.index(max(of_passages))]
        sentences = [each for each in self.case.sources if passage_text(each) == likeliest]
        of_sentences = self._chances([sentence.text for sentence in sentences], hypothesis)
        return [sentences[of_sentences.index(max(of_sentences))]]

    def _opponents(self, comparison: Comparison) -> tuple[Sentence, ...]:
        stated = figures_of(self.case.sources)
        opponents = []
        for match in comparison.matches:
            for rival in rival_sentences(match, stated):
                [chances] = self._chances([rival.text], match.sentence.text)
                # Two limits on the same measure differ, whatever the words around them.
                if chances.contradiction > RISK_LIMIT or match.quantity.trait:
                    opponents.append(rival)
        return tuple(dict.fromkeys(opponents))

    def _chances(self, premises: Sequence[str], hypothesis: str) -> list[Chances]:
        distinct = list(dict.fromkeys(premises))
        found = self.model.chances([Pair(premise, hypothesis) for premise in distinct])
        by_premise = dict(zip(distinct, found, strict=True))
        return [by_premise[premise] for premise in premises]


def _shared(claim: Sentence, ruling: Ruling) -> int:
    return max((len(claim.terms & witness.terms) for witness in ruling.witnesses), default=0)


def _is_a_fragment(claim: Sentence) -> bool:
    if claim.previous:
        return False
    text = claim.text
    for quantity in claim.quantities:
        text = text.replace(quantity.text, " ")
    word_count = len(re.findall("[A-Za-z]+", text)) + len(re.findall(f"[{HAN}]", text)) / 2
    return word_count <= _FRAGMENT_WORDS


def _log_odds(chance: float) -> float:
    log_odds = math.log((chance + 1e-4) / (1 - chance + 1e-4))
    return min(max(log_odds, -_LARGEST_LOG_ODDS), _LARGEST_LOG_ODDS)
