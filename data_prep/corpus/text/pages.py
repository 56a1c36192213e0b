"""Undo the printed page: page numbers, running heads, contents lists and wrapped lines."""

import re
from collections import defaultdict
from itertools import accumulate, pairwise
from statistics import median

from tcrag_core.text.language import HAN

_PAGE_MARK = re.compile(
    r"(?i)(?:page \d+(?: ?(?:of|/) ?\d+)?|第 ?\d+ ?页(?:[ /,，]*共 ?\d+ ?页)?"
    r"|[-—·] ?\d{1,4} ?[-—·])"
)
_NUMBERED = re.compile(r"(\d{1,4})(?: (\D.{28,200}))?|(.{28,200}\D) (\d{1,4})")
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
_PAGE_WIDTHS = range(400, 30_000)  # the columns of all the text on a page
_FULL_WIDTHS = range(36, 180)  # in columns; a longer line is a paragraph


def unpaginated(lines: list[str]) -> list[str]:
    """Lines are stripped. A number is removed only where it cannot be a value."""
    if len(lines) < 3:
        return lines
    furniture = _running_numbers(lines) | _contents(lines)
    kept = [
        line
        for i, line in enumerate(lines)
        if i not in furniture and not (len(line) < 24 and _PAGE_MARK.fullmatch(line))
    ]
    return _unwrapped(kept)


def _running_numbers(lines: list[str]) -> set[int]:
    """Lines a page apart that are alike but for a number which counts up, three times or more."""
    series: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for i, line in enumerate(lines):
        if (line[:1].isdigit() or line[-1:].isdigit()) and (found := _NUMBERED.fullmatch(line)):
            words = found[2] or found[3] or ""
            if not (_COUNTED.search(words) or _UNIT.match(words) if words else _is_value(lines, i)):
                series[words].append((i, int(found[1] or found[4])))
    ends = list(accumulate(map(_width, lines))) if series else []
    pages: set[int] = set()
    for seen in series.values():
        chains: dict[int, list[int]] = {}  # the latest number of a run -> its lines
        for i, number in seen:
            before = (chains.get(number - step, []) for step in (1, 2))
            chain = next((c for c in before if c and ends[i] - ends[c[-1]] in _PAGE_WIDTHS), [])
            chains[number] = chain = [*chain[-2:], i]
            pages.update(chain if len(chain) == 3 else ())
    return pages


def _is_value(lines: list[str], i: int) -> bool:
    """Whether a bare number stands under a label, or over its unit on a line of its own."""
    before, after = lines[i - 1] if i else "", lines[i + 1] if i + 1 < len(lines) else ""
    labelled = 0 < _width(before) <= 12 and not _ENDED.search(before.rstrip(":："))
    return bool(labelled or _COUNTED.search(before) or (_width(after) <= 12 and _UNIT.match(after)))


def _contents(lines: list[str]) -> set[int]:
    """Under its heading, dots that lead to page numbers. `Week 2 ...... 50` may be a dose."""
    if not any(len(line) < 20 and _CONTENTS_HEADING.fullmatch(line) for line in lines):
        return set()
    entries = [
        (i, int(page))
        for i, line in enumerate(lines)
        if line[-1:].isdecimal() and len(parts := _LEADER.split(line)) > 1
        if (page := parts[-1].strip()).isdecimal() and len(page) < 5
    ]
    rising = sum(a <= b for (_, a), (_, b) in pairwise(entries))
    return (
        {i for i, _ in entries}
        if len(entries) > 4 and rising >= 0.9 * (len(entries) - 1)
        else set()
    )


def _width(line: str) -> int:
    return (len(line) + len(line.encode())) // 2  # a Han character has three bytes and two columns


def _unwrapped(lines: list[str]) -> list[str]:
    """A text is wrapped if many of its lines break off at about one width."""
    widths = list(map(_width, lines))
    open_ended = [
        w in _FULL_WIDTHS and not _ENDED.search(line[-2:])
        for line, w in zip(lines, widths, strict=True)
    ]
    broken = [w for w, is_open in zip(widths, open_ended, strict=True) if is_open]
    if len(broken) < 2 or 4 * len(broken) < sum(map(bool, lines)):
        return lines
    usual = median(broken)
    if sum(abs(w - usual) <= 0.12 * usual for w in broken) < max(2, len(broken) / 3):
        return lines
    words = (
        set(re.findall("[a-z]+", " ".join(lines))) if any(x.endswith("-") for x in lines) else set()
    )
    paragraphs, goes_on = [[""]], False
    for i, line in enumerate(lines):
        following = lines[i + 1] if i + 1 < len(lines) else ""
        before = paragraphs[-1][-1]
        # Wrapped text has no short line between two full ones, unless it numbers the page.
        inside = goes_on and line.isdecimal() and _width(following) >= 0.8 * usual
        if inside and not (
            before[-1].isdigit() or following[0].isdigit() or _UNIT.match(following)
        ):
            continue
        # Two numbers stay apart: 6.1 and 3‰ may be one value, or the cells of a table.
        digits_meet = before[-1:].isdigit() and line[:1].isdigit()
        if line and goes_on and not digits_meet and not _STARTS_ANEW.match(line):
            paragraphs[-1][-1] = _joinable(before, line, words)
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
        full = widths[i] >= 0.8 * usual or (following[:1].islower() and widths[i] >= 0.5 * usual)
        goes_on = full and widths[i] < _FULL_WIDTHS.stop and not _ENDED.search(line[-2:])
    return ["".join(pieces) for pieces in paragraphs[1:]]


def _joinable(before: str, after: str, words: set[str]) -> str:
    """A hyphen goes only if the text has the word without it: `treat-ment`, not `anti-TNF`."""
    if before.endswith("-") and before[-2:-1].isalnum():
        head, tail = re.search("[a-z]*$", before[-30:-1]), re.match("[a-z]*", after)
        return (
            before[:-1]
            if head and tail and head[0] and tail[0] and head[0] + tail[0] in words
            else before
        )
    return before if _CHINESE.search(before[-1] + after[0]) else f"{before} "
