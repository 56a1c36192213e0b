"""What a reader has to know beside an answer, as lines of text: its claims, and their verdicts."""

from collections.abc import Sequence

from agent.result import Claim, Quote
from agent.trace.text import shorten
from knowledge.labels import labelled_source

_WIDTH = 400


def claim_lines(claims: Sequence[Claim], language: str = "en") -> list[str]:
    """Each claim with its verdict."""
    lines = []
    for claim in claims:
        mark = "✓" if claim.verdict == "supported" else "✗"
        verdict = claim.verdict.replace("_", " ")
        lines += _lines_of(claim, f"{mark} {verdict}:", language)
    return lines


def failure_lines(claims: Sequence[Claim], language: str = "en") -> list[str]:
    """Only the claims that failed. The verdict is left out, since it has no Chinese wording."""
    lines = []
    for claim in claims:
        if claim.verdict != "supported":
            lines += _lines_of(claim, "✗", language)
    return lines


def _lines_of(claim: Claim, label: str, language: str) -> list[str]:
    """The claim, and below it the sentences that speak for it or against it."""
    head = f"{label} “{shorten(claim.text, _WIDTH)}” {claim.reason}".rstrip()
    quotes = [_quote_line(quote, language) for quote in (*claim.support, *claim.against)]
    return [head, *quotes]


def _quote_line(quote: Quote, language: str) -> str:
    origin = labelled_source(quote.source, quote.metadata, language)
    source = f" ({origin})" if origin else ""
    return f"    [{quote.number}] {shorten(quote.sentence, _WIDTH)}{source}"
