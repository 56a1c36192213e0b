"""The whole answer as Markdown: any warning, the answer, failed claims, sources and notices."""

from dataclasses import replace

from agent.prompt.citations import with_own_marks_set_apart
from agent.result import Citation, Claim, Quote, Result
from agent.trace.findings import failure_lines
from knowledge.labels import labelled_source
from service.showing.markdown import inert, literal
from service.showing.sources import address_of, name_of, notice_without_folders
from service.showing.wording import APPENDIX, RULE, wording
from tcrag_core.text.language import Language


def has_passed(result: Result) -> bool:
    has_failed_claims = any(claim.verdict != "supported" for claim in result.claims)
    return result.status == "converged" and not has_failed_claims


def answer_text(result: Result) -> str:
    """In the answer's language. `history.without_caveats` gives the answer alone back."""
    sections = {
        "failed": _failed_claims(result),
        "sources": [source_line(citation, result.language) for citation in result.citations],
        "notices": [f"- ⚠ {literal(notice)}" for notice in _notices(result)],
    }
    text = wording(result.language)
    appendix = []
    for heading, lines in sections.items():
        if lines:
            appendix += [text(heading), "\n".join(lines)]
    if appendix:
        appendix.insert(0, RULE)
    paragraphs = [_warning(result), _answer(result), *appendix]
    return "\n\n".join(paragraph for paragraph in paragraphs if paragraph)


def source_title(citation: Citation, language: Language) -> str:
    """Such as `[2] Sepsis in adults, sepsis.pdf, page 3 (dated 2021)`."""
    name = labelled_source(name_of(citation, language), citation.metadata, language)
    return f"[{citation.number}] {with_own_marks_set_apart(name)}".strip()


def source_line(citation: Citation, language: Language) -> str:
    """A web source's own address is the only link in the text."""
    line = f"- {literal(source_title(citation, language))}"
    address = address_of(citation)
    return f"{line} <{address}>" if address else line


def _warning(result: Result) -> str:
    if has_passed(result):
        return ""
    text = wording(result.language)
    if _has_answered(result):
        return text("unchecked")
    # A model that hangs must not look like a question that the sources do not cover.
    return text("timed_out" if result.limit == "seconds" else "no_answer")


def _has_answered(result: Result) -> bool:
    return result.status in ("converged", "uncertain")


def _answer(result: Result) -> str:
    """An answer that imitates our rule and heading would forge a list of sources."""
    answer = inert(result.answer)
    return APPENDIX.sub(lambda imitation: imitation[0].replace("*", r"\*"), answer)


def _failed_claims(result: Result) -> list[str]:
    """Each is an item of a list, and what the sources say is a list within it."""
    claims = [_with_named_sources(claim, result.language) for claim in result.claims]
    items = []
    for line in failure_lines(claims, result.language):
        is_quote = line.startswith(" ")
        bullet = "  - " if is_quote else "- "
        items.append(bullet + literal(line))
    return items


def _with_named_sources(claim: Claim, language: Language) -> Claim:
    def named(quote: Quote) -> Quote:
        source = name_of(quote, language) or address_of(quote)
        return replace(quote, source=source, sentence=with_own_marks_set_apart(quote.sentence))

    return replace(
        claim, support=tuple(map(named, claim.support)), against=tuple(map(named, claim.against))
    )


def _notices(result: Result) -> list[str]:
    notices = [notice_without_folders(notice) for notice in result.notices]
    is_passed_answer = result.kind == "answer" and result.status == "converged"
    if is_passed_answer and not result.claims and result.monitor != "verified":
        notices.append(wording(result.language)("claims_not_checked", monitor=result.monitor))
    if result.limit == "seconds" and _has_answered(result):
        notices.append(wording(result.language)("cut_short"))
    return notices
