"""Find page numbers and running heads, by comparing a page's margins with its neighbours'."""

import re
from dataclasses import dataclass
from typing import Literal

from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.tables.wording import CAPTION, DOSE
from data_prep.readers.formats.pdf.text.spans import Line, Span, is_aligned, lines_of

NEIGHBOURS = 4  # A page is compared with this many on each side.

_MARGIN = 0.15  # as a share of the page's height
_RIM = 30  # Nearer than this to the edge, in points, a printer adds its own lines.
_MOST_LINES = 3
_PAGE_NUMBER = re.compile(r"[-–—·•|\[(]? ?(\d{1,4}|[ivxl]{1,7}|[IVXL]{1,7}) ?[-–—·•|\])]?")
_NAMED_PAGE = re.compile(r"(?i)\bpage \d+(?: ?(?:of|/) ?\d+)?|第 ?\d+ ?页(?:[ /,，]*共 ?\d+ ?页)?")
_COUNTED_PAGE = re.compile(r"^(\d{1,4}) ?(?:\||/(?!\d+/\d)|of )|\| ?(\d{1,4})$")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+")  # A browser prints one on every page.
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}


@dataclass(frozen=True)
class Candidate:
    """A span that stands apart in the top or bottom margin."""

    span: Span
    page: int
    edge: Literal["top", "bottom"]
    depth: float  # from that edge
    clearance: float  # from the body of the page, as a share of the text's size
    words: str  # without the page number
    number: int | None

    @property
    def is_page_number(self) -> bool:
        return self.number is not None and not re.search(r"[^\W\d]", self.words)

    def repeats(self, other: "Candidate") -> bool:
        if self.page == other.page or self.edge != other.edge:
            return False
        if abs(self.depth - other.depth) > 0.8 * self.span.size or self.words != other.words:
            return False
        if self.number is None or other.number is None:
            return self.number == other.number
        return self.number - self.page == other.number - other.page


def candidates(spans: list[Span], rules: list[Box], sheet: Box, page: int) -> list[Candidate]:
    lines = lines_of(spans)
    found = []
    edges: tuple[Literal["top", "bottom"], ...] = ("top", "bottom")
    for edge in edges:
        inwards = lines if edge == "top" else lines[::-1]
        edge_y = sheet.top if edge == "top" else sheet.bottom
        count, clearance = _lines_apart(inwards, edge_y, _MARGIN * sheet.height)
        for position, line in enumerate(inwards[:count]):
            if _is_table_row(line, inwards[position + 1 : position + 3], rules):
                break
            for span in line:
                if DOSE.search(span.text) or CAPTION.match(span.text):
                    continue
                words, number = _without_number(span.text)
                depth = abs(span.baseline - edge_y)
                found.append(Candidate(span, page, edge, depth, clearance, words, number))
    return found


def is_furniture(candidate: Candidate, nearby: list[Candidate], page_count: int) -> bool:
    if _NAMED_PAGE.fullmatch(candidate.span.text):
        return True
    repeats = {other.page for other in nearby if candidate.repeats(other)}
    if candidate.number is None:
        # A bare value that merely repeats, such as `2.5`, is no running head.
        has_words = re.search(r"[^\W\d]{2}", candidate.words) is not None
        has_words = has_words or _DATE.match(candidate.words) is not None
        is_sure = page_count == 2 or candidate.clearance > 1.5
        return has_words and len(repeats) >= (1 if is_sure else 2)
    is_far = candidate.clearance > 4 and candidate.edge == "bottom"
    return bool(repeats) or (is_far and candidate.number == candidate.page)


def _lines_apart(inwards: list[Line], edge_y: float, margin: float) -> tuple[int, float]:
    """How many of the outermost lines a gap parts from the body, and the size of that gap."""
    count = 0
    clearance = 0.0
    for position, line in enumerate(inwards[:_MOST_LINES]):
        span = line[0]
        if abs(span.baseline - edge_y) > margin:
            break
        if position + 1 == len(inwards):
            return (position + 1, margin) if position == 0 else (count, clearance)
        following = inwards[position + 1][0]
        gap = abs(following.box.y - span.box.y) - (following.size + span.size) / 2
        if abs(span.baseline - edge_y) < _RIM and span.size < following.size:
            gap = max(gap, 2 * span.size)
        if gap > 0.7 * span.size and gap / span.size > clearance / 2:
            count = position + 1
            clearance = gap / span.size
    return count, clearance


def _is_table_row(line: Line, inner_lines: list[Line], rules: list[Box]) -> bool:
    """A table's header also repeats at the top of each page, and its values may count up."""
    y = line[0].box.y
    reach = 2.2 * line[0].size
    if len(line) > 1:
        if any(rule.top < y < rule.bottom and rule.height > reach for rule in rules):
            return True
        for inner in inner_lines:
            is_near = abs(inner[0].box.y - y) < 2 * reach
            beneath = [span for span in line if any(is_aligned(span, other) for other in inner)]
            if is_near and len(inner) > 1 and len(beneath) > 1 and len(inner) >= len(line):
                return True
    level = [rule.top - y for rule in rules if rule.width > line[0].box.width]
    is_ruled_above = any(-reach < offset < 0 for offset in level)
    return is_ruled_above and any(0 < offset < reach for offset in level)


def _without_number(text: str) -> tuple[str, int | None]:
    """`Day 3` may also count up with the pages, so a number must look like a page's."""
    alone = _PAGE_NUMBER.fullmatch(text)
    if alone:
        return "", int(alone[1]) if alone[1].isdecimal() else _roman(alone[1].lower())
    marked = _NAMED_PAGE.search(text) or _COUNTED_PAGE.search(text)
    if not marked:
        return text, None
    digits = re.findall(r"\d+", marked[0])[0]
    rest = "" if marked.re is _NAMED_PAGE else marked[0].replace(digits, "", 1)
    return text.replace(marked[0], rest.replace("of", "/")).strip(), int(digits[:9])


def _roman(numeral: str) -> int:
    values = [_ROMAN[letter] for letter in numeral]
    following = [*values[1:], 0]
    return sum(-a if a < b else a for a, b in zip(values, following, strict=True))
