"""A bare yes or no claims nothing in its own words. What it claims stands in the question."""

import re

from agent.checking.sentences import folded

_YES = "yes|是的?|对|可以|能|会|有|需要|正常"
_NO = "no|否|不(?:是|对|可以?|能|会|行|需要|正常|宜|建议)?|没有"
_OPENING = re.compile(rf"(?:(?P<yes>{_YES})|{_NO})(?:\s*(?:[,.!:;。—–]|-\s)+\s*|\s*$)")
_BOTH_WAYS = re.compile(
    r"是否|([能可要会是有需])不\1|(?<=[能可])否|(?<=有)没有|请问|[吗么呢]?[?？]$"
)
_INVERTED = re.compile(
    r"(can|could|should|may|must|will|does|do|did|is|are|was|were) "
    r"((?:(?:an?|the|both|this|my|his|her) )?\S+) (.*)",
    re.IGNORECASE,
)


def verdict_word(text: str) -> bool | None:
    """True for a bare yes, False for a bare no, and None for any other text."""
    match = _OPENING.fullmatch(folded(text))
    return bool(match["yes"]) if match else None


def split_off_verdict(text: str) -> list[str]:
    """`No, it is unsafe` gives `No` and `it is unsafe`."""
    match = _OPENING.match(folded(text))
    if not match or match.end() == len(text):
        return [text]
    return [text[: match.end()].rstrip(" ,，:：—–-"), text[match.end() :]]


def as_a_statement(question: str) -> str:
    """`Can it be given?` gives `it can be given`. An entailment model needs no better grammar."""
    text = _BOTH_WAYS.sub(lambda match: match[1] or "", question.strip())
    inverted = _INVERTED.fullmatch(text)
    if not inverted:
        return text
    verb, subject, rest = inverted.groups()
    if verb.lower() in ("do", "does", "did"):
        return f"{subject} {rest}"
    return f"{subject} {verb.lower()} {rest}"
