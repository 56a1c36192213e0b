"""Check one answer: split it into claims, compare their figures, and have a judge rule on each."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from agent.checking.attribution import Attributed, held_to_its_editions, read_attributions
from agent.checking.judges.judge import Case, ClaimJudge, Cost, Ruling, Rulings
from agent.checking.kinds import only_greets
from agent.checking.quantities.comparing import Comparison, Figures
from agent.checking.silence import breaks_the_silence
from agent.checking.statements import kind_of, statements_of, with_marks
from agent.checking.subjects import is_off_topic
from agent.checking.tables import with_rows_as_sentences
from agent.checking.texts import Sentence, sentences_of
from agent.checking.verdict_words import split_off_verdict, verdict_word
from agent.prompt.citations import unmarked
from agent.prompt.forms import is_short, spelled_out, without_options
from agent.prompt.templating import Templates
from agent.result import RISK_LIMIT, Check, Citation, Claim, Form, Kind, Quote, Verdict
from tcrag_core.errors import first_line
from tcrag_core.system.threads import in_thread
from tcrag_core.text.language import HAN, Language
from tcrag_core.text.sentences import Stretch

MAX_CLAIMS = 200
_BROKEN_LINE = re.compile(f"(?<=[{HAN}]) (?=[{HAN}])")  # A line may end inside a Chinese word.
_FAULTY = 0.1  # A claim with a wrong figure keeps this share of its support, which ranks it.


def wording(question: str, language: Language | None = None) -> Templates:
    """Reasons and notices, in the language of the question unless another is given."""
    return Templates(Path(__file__).parent / "templates", question, language)


@dataclass(frozen=True)
class _Reading:
    """All that can be known of an answer without a judge."""

    kind: Kind
    places: list[Stretch]  # This is where each claim of the case stands in the answer.
    case: Case
    attributed: list[Attributed]  # This is each claim as written, with the editions that it names.
    silences: dict[str, Sentence | None]  # Each `the sources do not say`, and where they do.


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
) -> Check:
    """No judge is opened for an answer that claims nothing, or that has no passages."""
    text = wording(question, language)
    reading = await in_thread(lambda: _read(question, answer, passages, form))
    kind = reading.kind
    case = reading.case
    unchecked = Check(unmarked(answer), risk=1.0, kind=kind)
    if not re.search(r"\w", unchecked.answer):
        return replace(unchecked, notices=(text("empty"),))
    if not case.claims:
        return replace(unchecked, risk=1.0 if kind == "abstention" else 0.0)
    if not case.sources:
        return replace(unchecked, claims=_all_alike(reading, "not_found", text("no_sources")))
    if len(case.claims) + len(reading.silences) > MAX_CLAIMS:
        whole = Claim(unchecked.answer, "unchecked", 1.0, text("unchecked"))
        notice = text("too_many_claims", count=MAX_CLAIMS)
        return replace(unchecked, claims=(whole,), notices=(notice,))
    try:
        judge = await open_judge()
        rulings = await judge.rule(case, cost or Cost())
    except Exception as error:  # A model, a server or a user's own engine may fail in any way.
        notice = text("judge_failed", cause=first_line(error))
        claims = _all_alike(reading, "unchecked", text("unchecked"))
        return replace(unchecked, claims=claims, notices=(notice,))

    claims, notices = _claims(case, rulings, text)
    claims = tuple(
        held_to_its_editions(claim, attributed, case.sources, text)
        for claim, attributed in zip(claims, reading.attributed, strict=True)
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


def _read(question: str, answer: str, passages: Sequence[Citation], form: Form) -> _Reading:
    # 1. Read the question and the sources. The options of an exam item are no facts.
    asked = sentences_of(without_options(form, question))
    sources = []
    for passage in passages:
        one_line = " ".join(with_rows_as_sentences(passage.text).split())
        plain = replace(passage, text=unmarked(_BROKEN_LINE.sub("", one_line)))
        sources += sentences_of(plain.text, plain)

    # 2. Find the claims. A yes or no that opens the answer is one of its own.
    statements = statements_of(spelled_out(form, question, answer), question)
    kind = kind_of(statements, question, form)
    claims: list[Sentence] = []
    places = []
    attributed = []
    for statement in statements:
        if statement.role == "claim":
            for part in [statement.text] if claims else split_off_verdict(statement.text):
                attributed.append(read_attributions(part, passages))
                previous = claims[-1] if claims else None
                claims.append(Sentence(attributed[-1].unlabelled, previous))
                places.append(statement.place)

    # 3. Compare their figures. Those of a yes are the figures of the question.
    figures = Figures(sources, asked)
    of_question = figures.compare(asked[-1]) if asked else Comparison("")
    comparisons = []
    for claim in claims[:MAX_CLAIMS]:
        says_yes = verdict_word(claim.text)
        if says_yes is None:
            comparisons.append(figures.compare(claim))
        else:
            comparisons.append(of_question if says_yes else replace(of_question, fault=None))
    case = Case(asked, claims, comparisons, sources, of_question.restated)

    # 4. An abstention fails as it is. In an answer, a remark on what the sources lack may be false.
    context = [*asked, *claims]
    remarks = [statement.text for statement in statements if statement.role == "abstention"]
    silences: dict[str, Sentence | None] = {}
    if kind == "answer":
        silences = dict.fromkeys(remarks)
        for remark in remarks[:MAX_CLAIMS]:
            silences[remark] = breaks_the_silence(remark, sources, context)
    return _Reading(kind, places, case, attributed, silences)


def _claims(
    case: Case, rulings: Rulings, text: Templates
) -> tuple[tuple[Claim, ...], tuple[str, ...]]:
    """The claims with their verdicts, and any notice."""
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
        pertinence = min(pertinence, _FAULTY)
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
    if worst >= RISK_LIMIT and witnesses and is_off_topic(witnesses, case.question):
        for index in standing:
            claims[index] = Claim(claims[index].text, "not_found", worst, text("off_topic"))
    return tuple(claims)


def _claim(
    sentence: Sentence, comparison: Comparison, ruling: Ruling, case: Case, text: Templates
) -> Claim:
    fault = comparison.fault
    if fault:
        risk = 1 - _FAULTY * ruling.support
        reason = text(fault.reason, figure=fault.figure)
        if fault.against is None:
            return Claim(sentence.text, "not_found", risk, reason)
        return Claim(sentence.text, "contradicted", risk, reason, against=(fault.against.quote(),))
    risk = 1 - ruling.support
    against = _quotes(ruling.opponents)
    if not _holds(ruling):
        verdict: Verdict = "contradicted" if against else "not_found"
        return Claim(sentence.text, verdict, risk, text(verdict), against=against)
    support = _quotes(ruling.witnesses or comparison.anchors or [_closest(sentence, case)])
    if against:
        return Claim(sentence.text, "disputed", 1 - _FAULTY, text("disputed"), support, against)
    return Claim(sentence.text, "supported", risk, support=support)


def _holds(ruling: Ruling) -> bool:
    return 1 - ruling.support < RISK_LIMIT


def _closest(claim: Sentence, case: Case) -> Sentence:
    """For a judge that has found support, but has not said where."""
    return max(case.sources, key=lambda sentence: len(sentence.terms & claim.terms))


def _quotes(sentences: Sequence[Sentence]) -> tuple[Quote, ...]:
    return tuple(dict.fromkeys(sentence.quote() for sentence in sentences))


def _all_alike(reading: _Reading, verdict: Verdict, reason: str) -> tuple[Claim, ...]:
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
