"""Have both cases of an answer judged, and join the parts of each claim again."""

from collections.abc import Sequence
from dataclasses import replace

from agent.checking.judges.judge import Case, ClaimJudge, Cost, Ruling, Rulings
from agent.checking.names import AGE_GROUP, labels
from agent.checking.patient.calls import unfounded_arguments
from agent.checking.patient.dividing import Division
from agent.checking.patient.traits import rival_values
from agent.checking.texts import Sentence, all_names, all_quantities
from agent.checking.verdicts import FAULTY, claims_of
from agent.prompt.templating import Templates
from agent.result import Citation, Claim
from tcrag_core.system.tasks import together

_SETTLED = 0.95  # This is the support of a warning against a drug that she is allergic to.


async def rulings_on(division: Division, judge: ClaimJudge, cost: Cost) -> tuple[Rulings, Rulings]:
    """On the advice and on the reports. The requests for both go out together."""
    # 1. One of the two has to answer the question, and a report is no answer to a call for advice.
    has_advice = bool(division.advice.claims)
    reports_must_answer = division.wants_a_report or not (has_advice or division.wants_advice)
    settled = division.settled
    advice = replace(division.advice, settled=settled, needs_pertinence=not division.wants_a_report)
    reports = replace(division.reports, needs_pertinence=reports_must_answer)

    # 2. Have both judged, and put in what was known without the judge.
    on_advice, on_reports = await together(
        _rulings(advice, judge, cost), _rulings(reports, judge, cost)
    )
    on_claims = []
    for claim, ruling in zip(advice.claims, on_advice.on_claims, strict=True):
        on_claims.append(
            Ruling(_SETTLED, witnesses=(settled[claim],)) if claim in settled else ruling
        )
    on_advice = replace(on_advice, on_claims=on_claims)
    if not advice.needs_pertinence:
        on_advice = replace(on_advice, pertinence=1.0)
    if not reports.needs_pertinence:
        on_reports = replace(on_reports, pertinence=1.0 if has_advice else FAULTY)
    return on_advice, on_reports


def joined_claims(
    division: Division, rulings: tuple[Rulings, Rulings], text: Templates
) -> tuple[list[Claim], tuple[str, ...]]:
    """One for each claim of the answer, and any notices."""
    on_advice, on_reports = rulings
    advice, notices = claims_of(division.advice, on_advice, text)
    reports, _ = claims_of(division.reports, on_reports, text)
    parts: dict[int, list[Claim]] = {}
    for index, claim in zip(division.reports_at, reports, strict=True):
        parts[index] = [claim]

    used: list[Sentence] = []
    for place, claim in enumerate(advice):
        if claim.verdict == "supported":
            sentence = division.advice.claims[place]
            traits = _traits_behind(on_advice.on_claims[place].witnesses, division.advice)
            used += traits
            quotes = [record.quote() for record in (*division.repeated.get(sentence, ()), *traits)]
            claim = replace(claim, support=tuple(dict.fromkeys([*claim.support, *quotes])))
        parts.setdefault(division.advice_at[place], []).append(claim)
    for values in rival_values(list(dict.fromkeys(used))):
        notices += (text("several_values", values=values),)
    return [_joined(parts[index]) for index in sorted(parts)], notices


def held_to_arguments(
    claims: Sequence[Claim], passages: Sequence[Citation], asked: str, text: Templates
) -> tuple[list[Claim], tuple[str, ...]]:
    """A result is no better than the numbers that the model has put in. It also gives notices."""
    unfounded = unfounded_arguments(passages, asked)
    doubts = {}
    for passage in passages:
        if passage.number in unfounded:
            argument = unfounded[passage.number]
            doubts[passage.number] = text(
                "unfounded_argument", tool=passage.source, argument=argument
            )
    held = []
    for claim in claims:
        reasons = [doubts[quote.number] for quote in claim.support if quote.number in doubts]
        if claim.verdict == "supported" and reasons:
            claim = Claim(claim.text, "not_found", 1 - FAULTY, reasons[0])
        held.append(claim)
    return held, tuple(doubts.values())


async def _rulings(case: Case, judge: ClaimJudge, cost: Cost) -> Rulings:
    has_an_open_claim = any(claim not in case.settled for claim in case.claims)
    if has_an_open_claim and case.sources:
        return await judge.rule(case, cost)
    return Rulings([Ruling(0.0)] * len(case.claims), pertinence=1.0)


def _traits_behind(witnesses: Sequence[Sentence], case: Case) -> list[Sentence]:
    """The patient's traits that the rule turns on, as a dose in mg/kg does on her weight."""
    quantities = all_quantities(witnesses)
    wanted: set[str] = {quantity.trait for quantity in quantities if quantity.trait}
    wanted |= {size for each in quantities for size in each.kind.split("/")[1:] if each.is_dose}
    if labels(all_names(witnesses), AGE_GROUP):
        wanted.add("age")
    behind = []
    for trait in case.traits:
        own = {quantity.trait or quantity.kind for quantity in trait.quantities} or {"age"}
        if own & wanted:
            behind.append(trait)
    return behind


def _joined(parts: Sequence[Claim]) -> Claim:
    """A claim is as good as its weakest part. A contradiction is named before all else."""
    risk = max(part.risk for part in parts)
    failed = [part for part in parts if part.verdict != "supported"]
    if failed:
        worst = max(failed, key=lambda part: (part.verdict == "contradicted", part.risk))
        return replace(worst, risk=risk)
    support = dict.fromkeys(quote for part in parts for quote in part.support)
    return replace(parts[0], risk=risk, support=tuple(support))
