"""What a reader has to know beside an answer, as lines of text: the claims that failed, and why."""

from collections.abc import Sequence

from agent.result import Claim, Quote
from agent.trace.text import shorten

_WIDTH = 400


def failure_lines(claims: Sequence[Claim]) -> list[str]:
    """A disputed claim shows both sides."""
    lines = []
    for claim in claims:
        if claim.verdict != "supported":
            lines.append(f"✗ “{shorten(claim.text, _WIDTH)}” {claim.reason}")
            lines += [quote_line(quote) for quote in (*claim.support, *claim.against)]
    return lines


def quote_line(quote: Quote) -> str:
    source = f" ({quote.source})" if quote.source else ""
    return f"    [{quote.number}] {shorten(quote.sentence, _WIDTH)}{source}"
