"""Write styled runs as plain text that says what the page shows."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from data_prep.readers.layout.blocks import CheckBox, Note, Shift, Text, TextRun
from data_prep.readers.layout.fonts import as_shown

_RAISED = str.maketrans("0123456789+-−–()®™°*†‡§¶′'", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾®™°*†‡§¶′'")
_LOWERED_DIGITS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
# A typist who lacks the sign underlines its upper part.
UNDERLINED_SIGNS = {"<": "≤", ">": "≥", "＜": "≤", "＞": "≥", "+": "±"}
# Where a correction changes only the end of a number, both whole numbers are written out.
_STRUCK_DIGITS = re.compile(r"(?<![\d.,~])(\d[\d.,]{0,20})~~([\d.,]{1,20})~~")
_SPACES = re.compile(r"[^\S\n]+")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")


def render(text: Text, keep_spaces: bool = False) -> str:
    """The text without what is hidden. Its notes leave only their marks."""
    written = ""
    for struck, pieces in groupby(filter(_is_shown, text), key=_is_struck):
        stretch = _with_shifts(list(pieces), before=written[-1:])
        written += _struck_out(stretch) if struck else stretch
    if "~~" in written:
        written = _STRUCK_DIGITS.sub(r"~~\1\2~~ \1", written)
    if keep_spaces:
        return "\n".join(line.rstrip() for line in written.split("\n") if line.strip())
    lines = (_SPACES.sub(" ", line).strip() for line in written.split("\n"))
    return "\n".join(line for line in lines if line)


def render_line(text: Text) -> str:
    return render(text).replace("\n", " ")


def notes_in(text: Text) -> Iterator[Note]:
    return (piece for piece in text if isinstance(piece, Note))


def render_note(note: Note) -> str:
    return f"[{note.mark}] {render_line(note.text)}" if note.mark else render(note.text)


def has_hidden_text(text: Text) -> bool:
    return any(isinstance(run, TextRun) and run.hidden and run.text.strip() for run in text)


def is_bold(text: Text) -> bool:
    runs = [run for run in text if isinstance(run, TextRun) and run.text.strip()]
    return bool(runs) and all(run.bold for run in runs)


def raised(text: str) -> str:
    """10<sup>9</sup> must not become 109."""
    exact = all(ord(character) in _RAISED for character in text)
    return text.translate(_RAISED) if exact else f"^({text})"


def _is_shown(piece: TextRun | CheckBox | Note) -> bool:
    return not isinstance(piece, TextRun) or (bool(piece.text) and not piece.hidden)


def _is_struck(piece: TextRun | CheckBox | Note) -> bool:
    return isinstance(piece, TextRun) and piece.struck


def _is_underlined(piece: TextRun | CheckBox | Note) -> bool:
    return isinstance(piece, TextRun) and piece.underlined


def _shift_of(piece: TextRun | CheckBox | Note) -> Shift:
    return piece.shift if isinstance(piece, TextRun) else ""


def _with_shifts(text: Text, before: str) -> str:
    stretches: list[tuple[Shift, str]] = []
    for shift, pieces in groupby(text, key=_shift_of):
        stretches.append((shift, _with_underlined_signs(pieces)))
    written = []
    for (shift, stretch), (next_shift, after) in pairwise([*stretches, ("", "")]):
        core = stretch.strip()
        # In a PDF, the bar of a stacked fraction is a drawn line and no character.
        is_over_a_bar = (shift, next_shift) == ("raised", "lowered") and (core + after).isdecimal()
        if shift and core:
            stretch = stretch.replace(core, _shifted(core, shift, before, after[:1]))
        if is_over_a_bar:
            stretch += "/"
        written.append(stretch)
        before = stretch[-1:]
    return "".join(written)


def _shifted(text: str, shift: Shift, before: str, after: str) -> str:
    if shift == "raised":
        is_ordinal = before.isdigit() and text in _ORDINAL_ENDINGS
        return text if is_ordinal else raised(text)
    # B12 and PaO2 are searched for in that spelling. Only beside a digit would a number change.
    is_in_a_number = before.isdigit() or after.isdigit() or before in ("/", "⁄")
    return text.translate(_LOWERED_DIGITS) if is_in_a_number else text


def _with_underlined_signs(pieces: Iterable[TextRun | CheckBox | Note]) -> str:
    """A sign changes only if it is underlined alone, however the file cuts a phrase into runs."""
    written = ""
    for is_underlined, group in groupby(pieces, key=_is_underlined):
        text = "".join(map(_characters, group))
        sign = text.strip()
        if is_underlined and sign in UNDERLINED_SIGNS:
            text = text.replace(sign, UNDERLINED_SIGNS[sign])
        written += text
    return written


def _characters(piece: TextRun | CheckBox | Note) -> str:
    if isinstance(piece, CheckBox):
        return "☑ " if piece.ticked else "☐ "
    if isinstance(piece, Note):
        return f"[{piece.mark}]"
    return as_shown(piece.text, piece.font)


def _struck_out(text: str) -> str:
    """Mark each line by itself, since a chunk may hold only one of them."""
    lines = []
    for line in text.split("\n"):
        core = line.strip()
        lines.append(line.replace(core, f"~~{core}~~") if core else line)
    return "\n".join(lines)
