"""Check one answer: split it into claims, compare their figures, and have a judge rule on each."""

import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from agent.checking.attribution import held_to_its_editions
from agent.checking.judges.judge import Case, ClaimJudge, Cost
from agent.checking.patient.hearing import held_to_arguments, joined_claims, rulings_on
from agent.checking.reading import MAX_CLAIMS, Reading, read
from agent.checking.statements import with_marks
from agent.checking.verdict_words import verdict_word
from agent.prompt.citations import unmarked
from agent.prompt.forms import is_short
from agent.prompt.templating import Templates
from agent.result import Check, Citation, Claim, Form, Verdict
from tcrag_core.errors import first_line
from tcrag_core.system.threads import in_thread
from tcrag_core.text.language import Language
from tcrag_core.text.sentences import Stretch


def wording(question: str, language: Language | None = None) -> Templates:
    """Reasons and notices, in the language of the question unless another is given."""
    return Templates(Path(__file__).parent / "templates", question, language)


async def check(
    question: str,
    answer: str,
    passages: Sequence[Citation],
    open_judge: Callable[[], Awaitable[ClaimJudge]],
    *,
    form: Form = "sentence",
    cost: Cost | None = None,
    language: Language | None = None,
    history: str = "",
    allergy_lists: Collection[int] = (),
) -> Check:
    """No judge is opened for an answer that claims nothing, or that has no passages."""
    text = wording(question, language)
    reading = await in_thread(
        lambda: read(question, answer, passages, form, allergy_lists, history)
    )
    kind = reading.kind
    division = reading.division
    case = division.advice
    unchecked = Check(unmarked(answer), risk=1.0, kind=kind)
    if not re.search(r"\w", unchecked.answer):
        return replace(unchecked, notices=(text("empty"),))
    if not reading.attributed:
        return replace(unchecked, risk=1.0 if kind == "abstention" else 0.0)
    if not case.sources and not division.reports.sources:
        return replace(unchecked, claims=_all_alike(reading, "not_found", text("no_sources")))
    if len(reading.attributed) + len(reading.silences) > MAX_CLAIMS:
        whole = Claim(unchecked.answer, "unchecked", 1.0, text("unchecked"))
        notice = text("too_many_claims", count=MAX_CLAIMS)
        return replace(unchecked, claims=(whole,), notices=(notice,))
    try:
        judge = await open_judge()
        rulings = await rulings_on(division, judge, cost or Cost())
    except Exception as error:  # A model, a server or a user's own engine may fail in any way.
        notice = text("judge_failed", cause=first_line(error))
        claims = _all_alike(reading, "unchecked", text("unchecked"))
        return replace(unchecked, claims=claims, notices=(notice,))

    judged, notices = joined_claims(division, rulings, text)
    if any(passage.origin == "tool" for passage in passages):
        asked = f"{history}\n{question}"
        judged, doubts = await in_thread(lambda: held_to_arguments(judged, passages, asked, text))
        notices += doubts
    claims = tuple(
        held_to_its_editions(claim, attributed, case.sources, text)
        for claim, attributed in zip(judged, reading.attributed, strict=True)
    )
    marked = unmarked(answer) if is_short(form) else _marked(answer, reading.places, claims)
    for remark, source in reading.silences.items():
        if source is None:
            notices += (text("silence_unchecked", remark=remark),)
        else:
            against = (source.quote(),)
            claims += (Claim(remark, "contradicted", 1.0, text("not_silent"), against=against),)
    failed = [claim.text for claim in claims if claim.verdict != "supported"]
    return Check(
        answer=marked,
        risk=1.0 if kind == "abstention" else max(claim.risk for claim in claims),
        kind=kind,
        claims=claims,
        citations=_cited(claims, passages),
        notices=notices,
        judge=judge.name,
        open_question=_open_question(failed, case),
    )


def _all_alike(reading: Reading, verdict: Verdict, reason: str) -> tuple[Claim, ...]:
    return tuple(Claim(claim.written, verdict, 1.0, reason) for claim in reading.attributed)


def _marked(answer: str, places: Sequence[Stretch], claims: Sequence[Claim]) -> str:
    """Where a yes shares its sentence with the reason for it, the reason's marks stand."""
    earned = {}
    for place, claim in zip(places, claims, strict=True):
        is_a_bare_word = verdict_word(claim.text) is not None and len(claims) > 1
        earned[place] = [] if is_a_bare_word else sorted({each.number for each in claim.support})
    return with_marks(answer, earned)


def _cited(claims: Sequence[Claim], passages: Sequence[Citation]) -> tuple[Citation, ...]:
    """The passages that support a claim, and the other side of any dispute."""
    numbers = set()
    for claim in claims:
        if claim.support:
            numbers |= {quote.number for quote in (*claim.support, *claim.against)}
    by_number = {passage.number: passage for passage in passages}
    return tuple(by_number[number] for number in sorted(numbers))


def _open_question(failed: Sequence[str], case: Case) -> str:
    """The first failed claim. One of a few words needs its question to be searched for."""
    if not failed:
        return ""
    is_short = len(re.findall(r"[A-Za-z]+|[^\x00-\x7f]{2}", failed[0])) < 8
    if is_short and case.question:
        return f"{case.question[-1].text} {failed[0]}"
    return failed[0]
