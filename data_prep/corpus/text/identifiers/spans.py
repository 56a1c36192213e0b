"""What every finder reads, and what it returns."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Literal, NamedTuple

import opencc

from tcrag_core.text.language import has_han

Kind = Literal["NAME", "ADDRESS", "DOB", "PHONE", "EMAIL", "ID", "RECORD"]

# This stands between a label and its value in a form, a table, JSON or a sentence.
GAP = r"(?:[ \t:#=|\]】)\"'*.,–—-]|</?t[dh]>|是|为|is\b|was\b){0,12}+(?:\n[ \t]{0,8})?"
# This gap shows that the word before it is a label.
COLON = (
    r"(?:[ \t\"*]{0,4}(?:[:=|\]】\t]|</t[dh]>)| [–—-] )"
    r"(?:[ \t:|\"*]|</?t[dh]>){0,24}+(?:\n[ \t]{0,8})?"
)

_USUAL_TWINS = dict(zip("，：；（）？！\u3000’", ",:;()?! '", strict=True))
# İ is the only letter whose lower case is longer than itself.
_RARE_TWINS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\xa0‐‑İ•・", " --I··"
)
_RARE = re.compile("[\uff01-\uff5e\xa0‐‑İ・]")
_TRADITIONAL = re.compile("[醫歲號話歷們這護診與無藥]")
_LATIN_WORD = re.compile("[a-z][a-z]")


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind


class Note(NamedTuple):
    """A text in plain characters. Each character stands where it stood in the original."""

    text: str
    lower: str  # It also has a space for each underscore, so `first_name` is `first name`.
    has_chinese: bool
    has_english: bool
    is_about_patients: bool


def note_of(text: str, about_patients: bool) -> Note:
    has_chinese = False
    if not text.isascii():
        has_chinese = has_han(text)
        text = _in_plain_characters(text)
    lower = text.lower().replace("_", " ")
    has_english = _LATIN_WORD.search(lower) is not None
    return Note(text, lower, has_chinese, has_english, about_patients)


def _in_plain_characters(text: str) -> str:
    # A few replacements are far quicker than one translation.
    for wide, narrow in _USUAL_TWINS.items():
        text = text.replace(wide, narrow)
    if _RARE.search(text):
        text = text.translate(_RARE_TWINS)
    if _TRADITIONAL.search(text):
        simplified: str = _simplifier().convert(text.encode(errors="replace").decode())
        if len(simplified) == len(text):
            return simplified
    return text


@cache
def _simplifier() -> "opencc.OpenCC":
    return opencc.OpenCC("t2s")


def one_of(phrases: str) -> str:
    """A pattern for any of the phrases, in which `_` is a space. The longest is tried first."""
    endings: dict[str, list[str]] = {}
    for phrase in sorted(set(phrases.split()), key=lambda phrase: (-len(phrase), phrase)):
        endings.setdefault(phrase[0], []).append(re.escape(phrase[1:]).replace("_", " "))
    # With one branch for each first character, a place that cannot match is passed over quickly.
    branches = [f"{re.escape(first)}(?:{'|'.join(rests)})" for first, rests in endings.items()]
    return f"(?:{'|'.join(branches)})"


def spaced(labels: str) -> str:
    """A pattern for Chinese labels, which a form may stretch, as in `住 院 号`."""
    return f"(?:{'|'.join(' {0,6}'.join(label) for label in labels.split())})"


def without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Spans that overlap become one, of the kind of the first."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged
