"""What the opening lines of a document say of its title, its date and what it replaces.

A date counts only where it ends the heading, or is a whole clause such as `Revised March 2024`.
`Replaces the 2012 edition` is neither.

Only the first 20 lines above the first section are read, and of several dates the latest holds.
`Approved 3 May 2021` counts only beside a date for review, since it may be a drug's approval. A
book's copyright year counts beside its ISBN. A review or expiry date never counts, and nor does a
period such as `2024-2025` or a two-digit year. `statements.py` has the wordings.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from data_prep.readers.document import Document
from knowledge.metadata.dates import plain
from knowledge.metadata.statements import (
    DOCUMENT_WORD,
    LONGEST_TITLE,
    OF_ANOTHER,
    Split,
    Statement,
    latest,
    split_ending,
    split_title,
)

_CHARACTERS = 2000
_LINES = 20
_HEADING_LINES = 5
_HEADING_WORDS = 6

_ABOUT_ITSELF = re.compile(
    r"§ (?:document (?:control|details|information)|about this \w+|status|文件信息|文档信息)"
)
_HISTORY = re.compile(
    r"(?:(?:version|revision|document|change) history|previous (?:version|edition)s?|references"
    r"|修订记录|修订历史|历次版本.*|参考文献):?"
)
_SENTENCE_END = re.compile(r"。|(?<!\bver)(?<!\brev)\. (?=\D)|(?<=\d)\. ")
_CLAUSE_END = re.compile(r"[;•]|(?<=[\d布施版]) [|·] ")
# After such an ending, the next line goes on with the same sentence.
_UNFINISHED = re.compile(r"(?:\b(?:the|of|in|to|from|its|and|than|on|by)|[:,])$")
_REPLACING = re.compile(r"\b(?:replac(?:es|ing)|super[sc]edes|previous)\b|代替|取代")
_REPLACES = re.compile(
    r"\b(?:replaces|super[sc]edes)\b:? ?(?P<english>.+)"
    r"|(?<!被)(?:代替|替代(?!治疗|疗法)|取代)了?:? ?(?P<chinese>.*(?:版|\d{4}|指南|规范|标准).*)"
    r"|(?P<repealed>[^,]*(?:版|\d{4})[^,]*?)(?:同时|即行|予以)(?:废止|作废)"
)
_NAMES_A_DOCUMENT = re.compile(
    r"\b(?:19|20)\d\d\b(?! ?(?:mg|mcg|ml|iu|units?)\b)|edition|version|guid|protocol|policy"
    r"|\.[a-z]{2,4}$|\bv\d"
)
_APPROVED = re.compile(r"\b(?:approved|approval|ratified)\b")
_DUE_FOR_REVIEW = re.compile(r"\b(?:next review|review (?:date|due|by)|date of review)\b")
_COPYRIGHT = re.compile(r"(?:copyright )?©\D*((?:19|20)\d\d)\D*")
_LETTERHEAD = re.compile(r"hospital|\btrust\b|\bnhs\b|department|医院|共和国")


def opening_lines(document: Document) -> list[str]:
    """The lines above its first section, whose dates would be that section's."""
    end = len(document.text)
    for place, start in document.parts[1:]:
        if start > _CHARACTERS or _is_section_of_body(place, document.title):
            end = start
            break
    lines = document.text[: min(end, _CHARACTERS)].split("\n")
    if end > _CHARACTERS:
        lines.pop()  # It may be cut short.
    return [line.strip() for line in lines if line.strip()][:_LINES]


def stated_in(opening: list[str]) -> Statement:
    lines = [plain(line) for line in opening]
    # An approval may be that of a drug, unless a date for review shows that it is the document's.
    if any(map(_DUE_FOR_REVIEW.search, lines)):
        lines = [_APPROVED.sub("issued", line) for line in lines]
    splits = list(_splits(lines))
    stated = latest(split.statement for split in splits if not split.is_bare)

    # A date with no word beside it counts if it is the only one, and agrees with any that has.
    bare = {split.statement for split in splits if split.is_bare}
    if len(bare) == 1:
        both = latest([stated, *bare])
        stated = both if both.date.startswith(stated.date) else stated

    # A web page's copyright year is that of the visit, but a book's is that of its edition.
    years = {match[1] for match in map(_COPYRIGHT.fullmatch, lines) if match}
    is_book = any(line.startswith("isbn") for line in lines)
    if is_book and len(years) == 1 and not stated.date:
        stated = stated._replace(date=years.pop())
    return stated


def stated_in_margins(document: Document) -> Statement:
    """What a Word file's page headers and footers say. A bare date there may be that of today."""
    splits: list[Split] = []
    for source, text in document.sections():
        if source.endswith((", page header", ", page footer")):
            for line in text.split("\n")[:_LINES]:
                splits += _whole_clauses(plain(line))
    return latest(split.statement for split in splits if not split.is_bare)


def replaced_in(opening: list[str]) -> str:
    """What the document says that it replaces, such as `the 2012 edition`."""
    for line in opening:
        for sentence in _SENTENCE_END.split(plain(line)):
            match = _REPLACES.search(sentence) if len(sentence) <= 2 * LONGEST_TITLE else None
            if match and match.lastgroup:
                replaced = match[match.lastgroup].partition(";")[0].strip(" .|")
                if "(" not in replaced:
                    replaced = replaced.partition(")")[0]  # The claim stood in brackets.
                if match.lastgroup != "english" or _NAMES_A_DOCUMENT.search(replaced):
                    return replaced
    return ""


def heading_in(opening: list[str]) -> str:
    """The first line of a text or a PDF, if it is plainly a title."""
    if not opening:
        return ""
    first, *rest = map(plain, opening[:2])
    if not _is_heading(first) or _LETTERHEAD.search(first) or _UNFINISHED.search(first):
        return ""
    title = split_title(first)
    below = split_ending(rest[0]) if rest else Split("")
    has_edition = bool(title.statement.edition) or (any(below.statement) and not below.subject)
    is_title = has_edition or DOCUMENT_WORD.search(first) is not None
    return opening[0] if title.subject and is_title and not OF_ANOTHER.search(first) else ""


def _is_section_of_body(place: str, title: str) -> bool:
    if not place.startswith("§ ") or place == f"§ {title}":
        return False
    is_statement = not split_ending(plain(place.removeprefix("§ "))).subject
    return not is_statement and not _ABOUT_ITSELF.fullmatch(plain(place))


def _is_heading(line: str) -> bool:
    return len(line) <= LONGEST_TITLE and not line.endswith((".", "。")) and ";" not in line


def _splits(lines: list[str]) -> Iterator[Split]:
    for number, (previous, line) in enumerate(pairwise(["", *lines])):
        if _HISTORY.fullmatch(line):
            return
        if _goes_on(previous):
            continue
        yield from _whole_clauses(line)
        if number < _HEADING_LINES and _is_heading(line):
            title = split_title(line)
            # A heading may be a cited document's, so it takes two signs that it is this one's.
            signs = [
                number == 0,
                not title.is_bare,
                DOCUMENT_WORD.search(title.subject) is not None,
            ]
            is_short = len(title.subject.split()) <= _HEADING_WORDS or number == 0
            is_whole = not _UNFINISHED.search(title.subject)
            if title.subject and any(title.statement) and sum(signs) >= 2 and is_short and is_whole:
                yield title


def _goes_on(previous: str) -> bool:
    """Whether the next line belongs to this one, as a date does to the label `Next review`."""
    is_open = not previous.endswith((".", "。", ")")) and not re.search(r"\d", previous)
    is_label = is_open and OF_ANOTHER.search(previous) is not None
    return is_label or _UNFINISHED.search(previous) is not None


def _whole_clauses(line: str) -> Iterator[Split]:
    """The clauses that hold nothing but statements. A bare date must have its line to itself."""
    for sentence in _SENTENCE_END.split(line):
        for clause in _CLAUSE_END.split(sentence):
            # In `Edition 2025, replacing version 2; issued 2012`, the rest is of the old one.
            own, *replaced = _REPLACING.split(clause, maxsplit=1)
            split = split_ending(own)
            is_lone_number = re.fullmatch(r"v?[\d.]{1,7}", own) is not None  # a page, or a dose
            is_vouched_for = not split.is_bare or (own == line and not is_lone_number)
            if any(split.statement) and not split.subject and is_vouched_for:
                yield split
            if replaced:
                break
