"""Turn a judge's rulings, and the faults that code has found, into a verdict on each claim."""

from collections.abc import Sequence
from dataclasses import replace

from agent.checking.judges.judge import Case, Ruling, Rulings
from agent.checking.kinds import only_greets
from agent.checking.quantities.comparing import Comparison
from agent.checking.subjects import is_off_topic
from agent.checking.texts import Sentence
from agent.prompt.templating import Templates
from agent.result import RISK_LIMIT, Claim, Quote, Verdict

FAULTY = 0.1  # A claim with a wrong figure keeps this share of its support, which ranks it.


def claims_of(
    case: Case, rulings: Rulings, text: Templates
) -> tuple[tuple[Claim, ...], tuple[str, ...]]:
    """The claims with their verdicts, and any notice."""
    if not case.claims:
        return (), ()

    # An answer that gives both sides of a dispute has done all that it can.
    shown = {each for ruling in rulings.on_claims if _holds(ruling) for each in ruling.witnesses}
    notices: tuple[str, ...] = ()
    claims = []
    for sentence, comparison, ruling in zip(
        case.claims, case.comparisons, rulings.on_claims, strict=True
    ):
        if _holds(ruling) and ruling.opponents and set(ruling.opponents) <= shown:
            ruling = replace(ruling, opponents=())
            notices = (text("sources_disagree"),)
        claims.append(_claim(sentence, comparison, ruling, case, text))
    return _held_to_the_question(claims, case, rulings, text), notices


def _held_to_the_question(
    judged: Sequence[Claim], case: Case, rulings: Rulings, text: Templates
) -> tuple[Claim, ...]:
    """True sentences about something else are no answer."""
    claims = list(judged)
    pertinence = rulings.pertinence
    suitable = {comparison.suits_the_patient for comparison in case.comparisons} - {None}
    is_unasked = only_greets(" ".join(sentence.text for sentence in case.question))
    if suitable == {False} or is_unasked:
        pertinence = min(pertinence, FAULTY)
    first = claims[0]
    risk = 1 - (1 - first.risk) * pertinence
    if first.verdict != "supported" or risk < RISK_LIMIT:
        claims[0] = replace(first, risk=risk)
    elif all(claim.verdict == "supported" for claim in claims):
        claims[0] = Claim(first.text, "not_found", risk, text("off_topic"))

    # Beside a claim that has failed, another drug's dose must not be the one that stands cited.
    worst = max(claim.risk for claim in claims)
    standing = [index for index, claim in enumerate(claims) if claim.verdict == "supported"]
    witnesses = [each for index in standing for each in rulings.on_claims[index].witnesses]
    if case.is_on_the_chart:
        return tuple(claims)
    if worst >= RISK_LIMIT and witnesses and is_off_topic(witnesses, case.asked):
        for index in standing:
            claims[index] = Claim(claims[index].text, "not_found", worst, text("off_topic"))
    return tuple(claims)


def _claim(
    sentence: Sentence, comparison: Comparison, ruling: Ruling, case: Case, text: Templates
) -> Claim:
    fault = comparison.fault
    if fault:
        risk = 1 - FAULTY * ruling.support
        reason = text(fault.reason, figure=fault.figure)
        if fault.against is None:
            return Claim(sentence.text, "not_found", risk, reason)
        return Claim(sentence.text, "contradicted", risk, reason, against=(fault.against.quote(),))
    risk = 1 - ruling.support
    against = _quotes(ruling.opponents)
    if ruling.is_for_others:
        rule = _quotes(ruling.witnesses)
        return Claim(sentence.text, "not_found", risk, text("other_branch"), against=rule)
    if not _holds(ruling):
        verdict: Verdict = "contradicted" if against else "not_found"
        reason = text(f"{verdict}_in_records" if case.is_on_the_chart else verdict)
        return Claim(sentence.text, verdict, risk, reason, against=against)
    support = _quotes(ruling.witnesses or comparison.anchors or [_closest(sentence, case)])
    if against:
        return Claim(sentence.text, "disputed", 1 - FAULTY, text("disputed"), support, against)
    return Claim(sentence.text, "supported", risk, support=support)


def _holds(ruling: Ruling) -> bool:
    return 1 - ruling.support < RISK_LIMIT


def _closest(claim: Sentence, case: Case) -> Sentence:
    """For a judge that has found support, but has not said where."""
    return max(case.sources, key=lambda sentence: len(sentence.terms & claim.terms))


def _quotes(sentences: Sequence[Sentence]) -> tuple[Quote, ...]:
    return tuple(dict.fromkeys(sentence.quote() for sentence in sentences))
