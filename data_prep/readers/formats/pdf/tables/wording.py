"""What the wording of a line says about its part in a table."""

import re

CAPTION = re.compile(
    r"(?:Table|TABLE|Tab\.) ?[A-Z]?[\dIVX]+(?:[-–.]\d+)*[a-z]?(?![-–.]?\d)"
    r"(?:[.:：]| ?[-–—|(]| [^a-z]|$)"
    r"|[附续]?表 ?[A-Z]?\.?[\d一二三四五六七八九十]+(?:[-–.－]\d+)*"
    r"(?![\d)）,，。、和及所中为是列显])|续表"
)
DOSE = re.compile(
    r"(?i)\d ?(?:(?:[mµμunk]?g|mcg|m?l|[mµμ]?mol|meq|i?u|units?|mmhg|tablets?|drops?)(?![a-z])"
    r"|(?:micro|milli)?gram|%|[毫微]?[克升]|单位|[片粒滴])"
)
VALUE = re.compile(r"[<>≤≥＜＞~≈±+−-]? ?[\d½¼¾]|[-–—﹣+＋±×✓✗√]{1,3}$")
NUMBERING = re.compile(r"\(?(?:\d{1,2}|[a-z]|[ivx]+)[.)]|[•·▪■●◆◦○]")
LEADER = re.compile(r"(?:[.·…] ?){5}")  # the dots in a table of contents
# A line that ends so cannot be the end of its cell.
UNFINISHED = re.compile(
    r"(?:\w[-–~～]|[^+][+×]|[/,，、(（=<>≤≥]|[或和及至]"
    r"|\b(?:a|and|at|by|every|for|from|if|in|max|maximum|of|or|over|per|than|the|then|to|with))$"
)


def has_amount(text: str) -> bool:
    """Whether it starts with a value, or has a dose anywhere."""
    return bool(VALUE.match(text) or DOSE.search(text))


def has_open_bracket(text: str) -> bool:
    return text.count("(") + text.count("（") > text.count(")") + text.count("）")
