"""What a text says, without its case, width, wrapping, punctuation and notes of origin.

Only what is listed here is ignored. Every other character counts, so `≥`, `%`, `/`, `⁹` and `↑`
need no rule of their own, and neither does the name of any drug.
"""

import re
from array import array
from dataclasses import dataclass

from tcrag_core.text.language import HAN

# What stands between two stretches of words. A mark is a sum of these.
PAUSE = 1  # any punctuation
STOP = 2  # the end of a sentence
QUESTION = 4
LINE = 8  # a line break, unless the sentence plainly goes on after it

_PLAIN_FORMS: dict[int, int | str] = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # the full-width forms of ASCII
    **dict.fromkeys(map(ord, "‐‑‒–—−"), "-"),
    **dict.fromkeys(map(ord, "‘’"), "'"),
    **dict.fromkeys(map(ord, "“”「」『』《》"), '"'),
    **str.maketrans("【】、", "[],"),
    ord("…"): "...",
}
_LETTER = rf"[^\W\d_{HAN}]"
_IS_LETTER = re.compile(_LETTER)
_HYPHEN = re.compile(rf"-(?<={_LETTER}-)\n?(?={_LETTER})")  # Any other dash may be a minus.
_BULLET = re.compile(r"(?m)^(?:[-*·]|#{1,6}) (?![\d.])")
# MIU is a thousand million mIU, and mM is not mm. So this M gets a sign that outlasts its case.
_CAPITAL_M = re.compile(r"M(?:(?<![A-Za-z]M)(?=(?:IU|U|iu|u)(?![A-Za-z]))|(?<=[\d ][mnpuµμ]M))")
_NEEDLESS_SPACE = re.compile(rf" (?!(?<={_LETTER} ){_LETTER}|(?<=\d )\d)")
_IGNORED = r"""\s,.;:?。•()\[\]"'"""
# A single space between two words is no gap. It is left where it is, which saves most of the time.
_GAP = re.compile(rf"((?=[{_IGNORED}!])(?! [^{_IGNORED}!])(?:[{_IGNORED}]|!(?!=))++)")

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|march|mar|april|apr|may|june?|july?|aug(?:ust)?"
    r"|sep(?:tember|t)?|oct(?:ober)?|(?:nov|dec)(?:ember)?)\.?"
)
_YEAR = r"(?:19|20)\d\d"
_DATE = (
    rf"(?:{_YEAR}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]{_YEAR}|{_YEAR}年\d\d?月(?:\d\d?日)?"
    rf"|(?:\d\d? )?{_MONTH} (?:\d\d?,? )?{_YEAR})(?:[ T]\d\d:\d\d(?::\d\d)?)?"
)
_ADDRESS = r"(?:https?://|www\.)[!-~]{1,500}+"
_LABEL = (
    r"(?:(?:page |date )?(?:last )?(?:retrieved|accessed|downloaded|printed|published|updated)"
    r"|(?:page )?last (?:reviewed|modified)|date of (?:retrieval|access)|source|url|available"
    r"|(?:本文|文章)?(?:来源|转载自)|(?:原文|本文)?(?:链接|网址)"
    r"|(?:访问|检索|下载|获取|发布|更新)(?:日期|时间|于))"
)
_FILLER = r"(?:[ ,.;:。|()\[\]-]|(?:on|at|from|online)\b){0,12}+"
_PAGE = r"page \d{1,4} of \d{1,4}|第 ?\d{1,4} ?页"
_REFERENCE = rf"(?:{_ADDRESS}|{_DATE})"
_NOTE = rf"(?:{_LABEL}{_FILLER}{_REFERENCE}(?:{_FILLER}{_REFERENCE})?|{_ADDRESS}|{_PAGE})"
# A note of origin ends its line, and has no free text in which a fact could stand.
_ORIGIN = re.compile(rf"(?im)(?:^|(?<=[.!?] )|(?<=。))[(\[]?(?:{_NOTE}{_FILLER}){{1,4}}+$")
_MAY_HAVE_ORIGIN = re.compile(r"19\d\d|20\d\d|://|www\.|WWW\.| of \d| OF \d|页")


@dataclass(frozen=True, slots=True)
class Wording:
    """`Take 0.5 mg, then rest.` has the words `take0.5mg then rest`, and three marks."""

    words: str
    places: "array[int]"  # where each mark stands in `words`
    marks: bytes

    def places_of(self, kinds: int) -> list[int]:
        pairs = zip(self.places, self.marks, strict=True)
        return [place for place, mark in pairs if mark & kinds]


def wording(text: str) -> Wording:
    # 1. Bring the characters to one form, and cut the text at its gaps.
    if not text.isascii():
        text = text.translate(_PLAIN_FORMS)
    if _MAY_HAVE_ORIGIN.search(text):
        text = _ORIGIN.sub("", text)
    text = _BULLET.sub("•", text)
    text = _HYPHEN.sub(" ", text)
    text = _CAPITAL_M.sub("^M", text)
    parts = _GAP.split(f"\n{text}\n")
    stretches = parts[2::2]
    gaps = parts[1::2]

    # 2. Join the stretches, and note the mark that stood after each. The last stretch is empty.
    joined = [_joint("", gaps[0], stretches[0])]
    length = len(joined[0])
    places = array("i")
    marks = bytearray()
    for number, stretch in enumerate(stretches[:-1]):
        gap = gaps[number + 1]
        following = stretches[number + 1]
        words = _NEEDLESS_SPACE.sub("", stretch).casefold()
        joint = _joint(stretch, gap, following)
        is_abbreviation = len(stretch) == 1 and gaps[number] == "."
        places.append(length + len(words))
        marks.append(_mark(gap, following, is_abbreviation))
        joined += (words, joint)
        length += len(words) + len(joint)
    return Wording("".join(joined), places, bytes(marks))


def _joint(before: str, gap: str, after: str) -> str:
    """What is left of a gap. It stays where it is part of a number, as in `1.5`, `1:5` and `.5`."""
    if after[:1].isdecimal():
        if before[-1:].isdecimal():
            return re.sub(r"\s+", " ", gap)
        return "." if gap.endswith(".") else ""
    between_words = _IS_LETTER.match(after) and _IS_LETTER.match(before[-1:])
    return " " if between_words else ""


def _mark(gap: str, after: str, is_abbreviation: bool) -> int:
    mark = 0
    if gap.strip(" \n\t\"'"):
        mark |= PAUSE
    if "?" in gap:
        mark |= QUESTION | STOP
    if "。" in gap or "!" in gap or _has_full_stop(gap, after, is_abbreviation):
        mark |= STOP
    is_wrapped = gap.count("\n") == 1 and after[:1].islower() and not mark & STOP
    if "\n" in gap and not is_wrapped:
        mark |= LINE
    return mark


def _has_full_stop(gap: str, after: str, is_abbreviation: bool) -> bool:
    """No sentence ends in `1.5`, `E. coli`, `i.v. BID` or a trailing `...`."""
    if gap.count(".") != 1:
        return False
    if not after:
        return True
    if is_abbreviation or (gap.endswith(".") and after[0].isascii()):
        return False
    return "\n" in gap or not after[0].islower()
