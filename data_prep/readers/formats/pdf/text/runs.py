"""Write lines as styled runs, and join a line to the next."""

import re
from dataclasses import replace
from itertools import pairwise

from data_prep.readers.formats.pdf.sheet import Word
from data_prep.readers.formats.pdf.text.spans import CHINESE, Span, is_spaced
from data_prep.readers.layout.blocks import Shift, TextRun
from data_prep.readers.layout.fonts import as_shown

# This stands for a hyphen at the end of a line, until the whole document shows what it is.
BREAK_HYPHEN = "\ufffe"

_ENDS_SENTENCE = re.compile(r"[.!?:。！？：][\"”’)）\]】]?$")
_TAKES_EXPONENT = re.compile(r"(?:[\d/·][cm]?m|\d [cm]?m|[×x*] ?10|·(?:kg|min|[hdL]))$")
_SUSPENDED = re.compile(r"(?:and|or|to)\b")  # as in `pre- and post-operative`


def runs_of(line: Span) -> list[TextRun]:
    runs = []
    pieces = [line.words[0].text]
    style = _style(line.words[0], line)
    for before, word in pairwise(line.words):
        next_style = _style(word, line)
        space = " " if is_spaced(before, word) else ""
        if next_style == style:
            pieces.append(space + word.text)
            continue
        runs.append(_run("".join(pieces), style))
        is_attached = next_style[1] and word.left - before.right < 0.25 * line.size
        pieces = [word.text if is_attached and not word.after_space else space + word.text]
        style = next_style
    runs.append(_run("".join(pieces), style))
    return runs


def add_line(runs: list[TextRun], line: list[TextRun]) -> None:
    """Add a line that the one before it runs on into."""
    if not runs:
        runs += line
        return
    last = runs.pop()
    first = line[0]
    is_raised = first.shift == "raised" or as_shown(first.text[0], first.font) in "²³⁻⁶⁹"
    is_exponent = is_raised and _TAKES_EXPONENT.search(last.text[-5:])
    ending = last.text[-1] if is_exponent else _ending(last.text, first.text)
    text = last.text[:-1] + ending
    is_one_style = replace(last, text=first.text) == first
    if is_one_style and ending != BREAK_HYPHEN:
        runs += [replace(last, text=text + first.text), *line[1:]]
    else:
        runs += [replace(last, text=text), *line]


def ends_sentence(text: str) -> bool:
    return _ENDS_SENTENCE.search(text[-2:]) is not None


def _ending(text: str, following: str) -> str:
    """What the last character of a line becomes when the next line is joined on."""
    last = text[-1]
    first = following[0]
    if last in "-‐" and not text[:-1].endswith(" "):
        if _SUSPENDED.match(following):
            return "- "
        is_in_word = text[-2:-1].isalpha() and first.islower()
        return BREAK_HYPHEN if is_in_word else "-"
    is_open = last in "/–—~～" and not text[:-1].endswith(" ")
    is_chinese = CHINESE.match(last) or CHINESE.match(first)
    if is_open or (is_chinese and not (last.isdigit() and first.isdigit())):
        return last
    return f"{last} "


_Style = tuple[str, Shift, bool, bool]  # font, shift, struck and bold


def _style(word: Word, line: Span) -> _Style:
    return word.font, _shift(word, line), word.struck, word.bold


def _run(text: str, style: _Style) -> TextRun:
    font, shift, struck, bold = style
    return TextRun(text, font=font, shift=shift, struck=struck, bold=bold)


def _shift(word: Word, line: Span) -> Shift:
    rise = (line.baseline - word.baseline) / line.size
    if -0.08 < rise < 0.15 or word.from_ocr:
        return ""
    is_smaller = word.size < 0.9 * line.size
    if rise > 0 and (is_smaller or rise > 0.24):
        is_wording = any(map(str.isalnum, word.text)) or word.text[0] in "-−–+,()[]"
        return "raised" if is_wording else ""
    if rise < 0 and (is_smaller or rise < -0.2):
        return "lowered"
    return ""
