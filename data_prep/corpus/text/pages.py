"""Undo the printed page: page numbers, running heads, contents lists and wrapped lines."""

import re
from collections import defaultdict
from itertools import accumulate, pairwise
from statistics import median
from typing import NamedTuple

from tcrag_core.text.language import HAN

_PAGE_MARK = re.compile(
    r"(?i)(?:page \d+(?: ?(?:of|/) ?\d+)?|第 ?\d+ ?页(?:[ /,，]*共 ?\d+ ?页)?"
    r"|[-—·] ?\d{1,4} ?[-—·])"
)
_NUMBERED = re.compile(  # a number alone, or at either end of a running head
    r"(?P<leading>\d{1,4})(?: (?P<words_after>\D.{28,200}))?"
    r"|(?P<words_before>.{28,200}\D) (?P<trailing>\d{1,4})"
)
_LEADER = re.compile(r"(?:[.·…⋯] ?){6,}")
_ENDED = re.compile(r"[.!?:。！？：…][\"”’)）\]】]?$")
_STARTS_ANEW = re.compile(
    r"[-•*▪■●◆①-⑳]|[(（](?:\d{1,2}|[一二三四五六七八九十]{1,3})[)）](?! [a-z])"
    r"|\d{1,2}(?:[.、．)](?!\d)|(?:\.\d+)* [A-Z])"
    r"|[A-J][.、．)]|[一二三四五六七八九十]{1,3}、|第[一二三四五六七八九十\d]{1,4}[章节条]"
    r"|[A-Za-z][\w ]{0,24}: |(?:患者|病人|医生|问|答|答案|解析)[:：]"
)
_UNIT = re.compile(  # what may follow a value
    r"(?i)[^\w(（“\"•]|(?:[mµμnkdc]?(?:g|l|m|mol|eq)|mcg|i?u|mmhg|x|h|min|to|or|and|of|per)\b"
    r"|(?:milli|micro|kilo|gram|lit|unit|tablet|capsule|dose|drop|time|percent|degree|cell|beat)"
    r"|(?:minute|hour|day|week|month|year)|[毫微千]?[克升米摩]|单位|[片粒支袋滴次岁天日周月年度个分倍]|小时"
)
_COUNTED = re.compile(r"(?i)\b(?:day|week|month|cycle|step|stage|grade|dose|visit|level|type)s?$")
_CONTENTS_HEADING = re.compile(r"(?i)(?:table of )?contents|目 ?[录次]")
_CHINESE = re.compile(f"[{HAN}\u3000-\u303f\uff00-\uffef“”]")
_PAGE_SIZES = range(400, 30_000)  # All the lines of a page add up to this many columns.
_WRAP_WIDTHS = range(36, 180)  # Text is wrapped at this many columns. A longer line is a paragraph.
_FULL = 0.8  # A line is full if it has this share of the width at which the text is wrapped.
_SHORT = 12  # A label or a unit on a line of its own has up to this many columns.


class _NumberedLine(NamedTuple):
    position: int  # among the lines
    number: int


def unpaginated(lines: list[str]) -> list[str]:
    """The lines must be stripped. A number is removed only where it cannot be a value."""
    if len(lines) < 3:
        return lines
    furniture = _running_numbers(lines) | _contents_entries(lines)
    kept = []
    for position, line in enumerate(lines):
        is_page_mark = len(line) < 24 and _PAGE_MARK.fullmatch(line)
        if position not in furniture and not is_page_mark:
            kept.append(line)
    return _unwrapped(kept)


def without_contents(lines: list[str]) -> list[str]:
    entries = _contents_entries(lines)
    return [line for position, line in enumerate(lines) if position not in entries]


def _running_numbers(lines: list[str]) -> set[int]:
    """Find lines a page apart that are alike but for a number that counts up, three in a row."""
    # 1. Group the lines that may be page numbers by the words beside the number.
    series = _numbered_lines(lines)
    if not series:
        return set()

    # 2. In each group, chain a line to one that is a page earlier and is numbered 1 or 2 lower.
    columns_so_far = list(accumulate(map(_width, lines)))
    page_numbers: set[int] = set()
    for numbered in series.values():
        chains: dict[int, list[int]] = {}  # a chain's last three lines, by its latest number
        for position, number in numbered:
            chain = [position]
            for step in (1, 2):
                earlier = chains.get(number - step)
                if not earlier:
                    continue
                distance = columns_so_far[position] - columns_so_far[earlier[-1]]
                if distance in _PAGE_SIZES:
                    chain = [*earlier[-2:], position]
                    break
            chains[number] = chain

            # 3. Three in a chain are page numbers.
            if len(chain) == 3:
                page_numbers.update(chain)
    return page_numbers


def _numbered_lines(lines: list[str]) -> dict[str, list[_NumberedLine]]:
    series = defaultdict(list)
    for position, line in enumerate(lines):
        if not (line[:1].isdigit() or line[-1:].isdigit()):
            continue
        found = _NUMBERED.fullmatch(line)
        if not found:
            continue
        words = found["words_after"] or found["words_before"] or ""
        if words:
            is_value = bool(_COUNTED.search(words) or _UNIT.match(words))
        else:
            is_value = _is_bare_value(lines, position)
        if not is_value:
            number = int(found["leading"] or found["trailing"])
            series[words].append(_NumberedLine(position, number))
    return series


def _is_bare_value(lines: list[str], position: int) -> bool:
    """Whether a bare number stands under a label, or over its unit on a line of its own."""
    previous = lines[position - 1] if position else ""
    following = _line_after(lines, position)
    under_label = 0 < _width(previous) <= _SHORT and not _ENDED.search(previous.rstrip(":："))
    over_unit = _width(following) <= _SHORT and _UNIT.match(following)
    return bool(under_label or over_unit or _COUNTED.search(previous))


def _contents_entries(lines: list[str]) -> set[int]:
    """Find the lines in which dots lead to rising page numbers.

    The text must have a contents heading, since elsewhere `Week 2 ...... 50` may be a dose.
    """
    if not any(len(line) < 20 and _CONTENTS_HEADING.fullmatch(line) for line in lines):
        return set()
    entries = []
    for position, line in enumerate(lines):
        if not line[-1:].isdecimal():
            continue
        parts = _LEADER.split(line)
        page = parts[-1].strip()
        if len(parts) > 1 and page.isdecimal() and len(page) < 5:
            entries.append(_NumberedLine(position, int(page)))
    rising = sum(first.number <= second.number for first, second in pairwise(entries))
    if len(entries) < 5 or rising < 0.9 * (len(entries) - 1):
        return set()
    return {entry.position for entry in entries}


def _unwrapped(lines: list[str]) -> list[str]:
    """Join the lines of each paragraph, if the text is wrapped."""
    widths = [_width(line) for line in lines]
    wrap_width = _wrap_width(lines, widths)
    if wrap_width is None:
        return lines
    words: set[str] = set()
    if any(line.endswith("-") for line in lines):
        words = set(re.findall("[a-z]+", " ".join(lines)))

    paragraphs: list[list[str]] = []
    goes_on = False  # whether the last line broke off in the middle of a paragraph
    for position, line in enumerate(lines):
        previous = paragraphs[-1][-1] if paragraphs else ""
        following = _line_after(lines, position)

        # 1. Leave out a page number in the middle of a paragraph.
        if goes_on and _is_page_number(line, previous, following, wrap_width):
            continue

        # 2. Add the line to the paragraph, or start a new one. Two numbers stay apart, since
        # 6.1 and 3‰ may be one value or two cells of a table.
        digits_meet = previous[-1:].isdigit() and line[:1].isdigit()
        if line and goes_on and not digits_meet and not _STARTS_ANEW.match(line):
            paragraphs[-1][-1] = _ready_to_join(previous, line, words)
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])

        # 3. The paragraph goes on if this line is full and does not end a sentence.
        # Half a line is enough if the next one starts in lower case.
        share = 0.5 if following[:1].islower() else _FULL
        is_full = share * wrap_width <= widths[position] < _WRAP_WIDTHS.stop
        goes_on = is_full and not _ends_sentence(line)
    return ["".join(pieces) for pieces in paragraphs]


def _wrap_width(lines: list[str], widths: list[int]) -> float | None:
    """The width at which many of the lines break off, or None if the text is not wrapped."""
    broken = [
        width
        for line, width in zip(lines, widths, strict=True)
        if width in _WRAP_WIDTHS and not _ends_sentence(line)
    ]
    filled_lines = len(lines) - lines.count("")
    if len(broken) < max(2, filled_lines / 4):
        return None
    usual = median(broken)
    near_usual = sum(abs(width - usual) <= 0.12 * usual for width in broken)
    if near_usual < max(2, len(broken) / 3):
        return None
    return usual


def _is_page_number(line: str, previous: str, following: str, wrap_width: float) -> bool:
    """Wrapped text has no bare number between two full lines, unless it numbers the page."""
    if not line.isdecimal() or _width(following) < _FULL * wrap_width:
        return False
    may_be_value = previous[-1].isdigit() or following[0].isdigit() or _UNIT.match(following)
    return not may_be_value


def _ready_to_join(line: str, following: str, words: set[str]) -> str:
    """The line with the ending that it needs before the next one.

    A hyphen goes only if the text has the word without it: `treat-ment`, but not `anti-TNF`.
    """
    if line.endswith("-") and line[-2:-1].isalnum():
        head = re.search("[a-z]+$", line[-30:-1])
        tail = re.match("[a-z]+", following)
        is_one_word = head and tail and head[0] + tail[0] in words
        return line[:-1] if is_one_word else line
    if _CHINESE.search(line[-1] + following[0]):
        return line
    return f"{line} "


def _ends_sentence(line: str) -> bool:
    return _ENDED.search(line[-2:]) is not None


def _line_after(lines: list[str], position: int) -> str:
    return lines[position + 1] if position + 1 < len(lines) else ""


def _width(line: str) -> int:
    """The columns that a line takes. A Han character has three bytes, and takes two columns."""
    return (len(line) + len(line.encode())) // 2
