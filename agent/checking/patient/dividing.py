"""Make two cases of an answer: its advice with the sources, and its reports with the records.

With no context and no tool's result, every claim is advice.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agent.checking.judges.judge import Case
from agent.checking.patient import prescribing
from agent.checking.patient.allergies import allergies_of
from agent.checking.patient.evidence import Evidence
from agent.checking.patient.measures import Chart
from agent.checking.patient.orders import endorsed_fault
from agent.checking.patient.reports import a_report_can_answer, asks_about_the_chart, parts_of
from agent.checking.patient.told import told_allergies
from agent.checking.quantities.comparing import Comparison, Fault, Figures
from agent.checking.quantities.context import figures_of
from agent.checking.sentences import folded
from agent.checking.texts import Sentence
from agent.checking.verdict_words import as_a_statement, verdict_word


@dataclass(frozen=True)
class Division:
    advice: Case
    reports: Case
    advice_at: list[int]  # For each claim of the case, this is the claim that it is a part of.
    reports_at: list[int]
    settled: dict[Sentence, Sentence]  # This advice only heeds the allergy on that record.
    repeated: dict[Sentence, list[Sentence]]  # This advice repeats or heeds those records.
    wants_a_report: bool  # The question asks only for what is on record.
    wants_advice: bool  # Reports alone would not answer it.


def divided(
    claims: Sequence[Sentence], question: Sequence[Sentence], evidence: Evidence, history: str
) -> Division:
    # 1. Part each claim. A part keeps what came before it, which may name its drug.
    advice: dict[int, Sentence] = {}
    reports: dict[int, Sentence] = {}
    allergies = allergies_of(evidence.facts)
    repeated = {}
    previous = None
    for index, claim in enumerate(claims):
        parts = parts_of(claim, question, evidence)
        if parts.report:
            previous = reports[index] = Sentence(parts.report, previous)
        if parts.advice or not parts.report:
            text, heeded_records = prescribing.without_warnings(parts.advice, allergies)
            previous = advice[index] = Sentence(text, previous)
            repeated[previous] = heeded_records

    # 2. Compare the advice with the sources, as if the patient's traits stood in the question.
    chart = Chart(evidence, question)
    figures = Figures(evidence.sources, [*evidence.traits, *question], chart.record_of)
    of_question = figures.compare(question[-1]) if question else Comparison("")
    compared = []
    for claim in advice.values():
        says_yes = verdict_word(claim.text)
        if says_yes is None:
            compared.append(figures.compare(claim))
        else:  # The figures of a yes are those of the question.
            compared.append(replace(of_question, fault=of_question.fault if says_yes else None))

    # 3. Hold the advice to the chart: to its allergies, its values and its orders.
    answer = " ".join(claim.text for claim in claims)
    settled = {}
    if evidence.records:
        faults = prescribing.allergy_faults([*advice.values()], folded(answer), question, allergies)
        for claim, comparison, allergic in zip(advice.values(), compared, faults, strict=True):
            comparison.fault = allergic or chart.misstated_in(claim) or comparison.fault
            comparison.fault = comparison.fault or endorsed_fault(
                claim, question, evidence.facts, figures
            )
            heeded = prescribing.heeded_allergy(claim, question, allergies)
            if heeded:
                settled[claim] = heeded.record
            repeated[claim] += filter(None, map(chart.record_of, figures_of([claim])))
    told = told_allergies(question, history)
    if told.recorded:
        faults = prescribing.allergy_faults([*advice.values()], folded(answer), question, told)
        for comparison, allergic in zip(compared, faults, strict=True):
            if allergic and not comparison.fault:
                comparison.fault = Fault("told_allergy", allergic.figure)

    # 4. Compare the reports with the records.
    reported = []
    for report in reports.values():
        says_yes = verdict_word(report.text)
        if says_yes is not None:
            report = Sentence(as_a_statement(question[-1].text))
        comparison = chart.compare(report)
        comparison.fault = comparison.fault or prescribing.misstated_allergy(report, allergies)
        reported.append(replace(comparison, fault=None) if says_yes is False else comparison)

    return Division(
        advice=Case(
            question,
            claims=list(advice.values()),
            comparisons=compared,
            sources=evidence.sources,
            restated_question=of_question.restated,
            facts=evidence.facts,
            traits=evidence.traits,
            answer=answer,
        ),
        reports=Case(
            question,
            claims=list(reports.values()),
            comparisons=reported,
            sources=evidence.records,
            is_on_the_chart=True,
            answer=answer,
        ),
        advice_at=list(advice),
        reports_at=list(reports),
        settled=settled,
        repeated=repeated,
        wants_a_report=bool(reports) and asks_about_the_chart(question, evidence),
        wants_advice=bool(reports) and not a_report_can_answer(question, evidence),
    )
