"""The text of one paragraph, as styled runs."""

import re
from collections.abc import Callable
from dataclasses import replace

from lxml.etree import _Element as Element

from data_prep.readers.formats.equations import office_math_line
from data_prep.readers.formats.word.styles import (
    Properties,
    Styles,
    W,
    is_on,
    value_of,
    whole_number,
)
from data_prep.readers.layout.blocks import CheckBox, Note, Shift, Text, TextRun
from data_prep.readers.layout.fonts import UNKNOWN_SIGN

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_W14 = "{http://schemas.microsoft.com/office/word/2010/wordml}"
ALTERNATIVES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOT_SHOWN = {f"{W}{name}" for name in ("pPr", "sdtPr", "sdtEndPr", "moveFrom")}
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(\d{1,5})\b(?:.*\\f\s+"?([^"\\]+))?', re.I)
_FRACTION_FIELD = re.compile(r"EQ\s+\\F\s*\(\s*([\w.]+)\s*[,;]\s*([\w.]+)\s*\)", re.I)
_STRETCHES = re.compile(r"[\0-\x7f]+|[^\0-\x7f]+")
COLUMN_GAP = TextRun(" | ")
_LEAST_RISE = 3  # in half points

Piece = TextRun | CheckBox | Note


class RunReader:
    """`read_object` gives what stands in the line for a note's mark, a picture or a text box."""

    def __init__(self, styles: Styles, read_object: Callable[[Element], Text]) -> None:
        self._styles = styles
        self._read_object = read_object
        self._pieces: list[Piece] = []
        self._paragraph_style = ""
        self._baseline = 0
        # For each field that is open, its instruction so far, or None once its result has begun.
        self._fields: list[str | None] = []

    def text_of(self, paragraph: Element) -> Text:
        self._paragraph_style = value_of(paragraph.find(f"{W}pPr"), "pStyle")
        # A paragraph that is raised as a whole has no exponent in it.
        runs = [run for run in paragraph.iter(f"{W}r") if run.find(f"{W}t") is not None]
        self._baseline = min((_rise(self._properties(run)) for run in runs), key=abs, default=0)
        self._children(paragraph, deleted=False)
        return _with_columns_shown(self._pieces)

    def _properties(self, run: Element) -> Properties:
        return self._styles.of_run(run, self._paragraph_style)

    def _children(self, parent: Element, deleted: bool) -> None:
        for child in parent:
            box = child.find(f"{W}sdtPr/{_W14}checkbox")
            if box is not None:
                state = box.find(f"{_W14}checked")
                ticked = state is not None and state.get(f"{_W14}val", "1") in ("1", "true")
                self._pieces.append(CheckBox(ticked))
            elif child.tag == f"{W}r":
                self._run(child, deleted)
            elif child.tag in (f"{_MATH}oMath", f"{_MATH}oMathPara"):
                self._pieces.append(TextRun(office_math_line(child).strip(), struck=deleted))
            elif child.tag == ALTERNATIVES:
                self._children(first_alternative(child), deleted)
            elif child.tag == f"{W}fldSimple" and child.find(f".//{W}t") is None:
                self._field_without_result(child.get(f"{W}instr", ""), TextRun(""))
            elif child.tag not in _NOT_SHOWN:
                # A tracked deletion is not yet accepted, so it reads as struck out.
                self._children(child, deleted or child.tag == f"{W}del")

    def _run(self, run: Element, deleted: bool) -> None:
        properties = self._properties(run)
        style = TextRun(
            text="",
            shift=self._shift(properties),
            struck=deleted or is_on(properties, "strike") or is_on(properties, "dstrike"),
            hidden=is_on(properties, "vanish"),
            bold=is_on(properties, "b"),
            underlined=properties.get("u.val", "none") != "none",
        )
        for child in run:
            name = str(child.tag).removeprefix(W)
            if name == "fldChar":
                self._field_mark(child, style)
            elif name == "instrText" and self._fields and self._fields[-1] is not None:
                self._fields[-1] += child.text or ""
            elif any(instruction is not None for instruction in self._fields):
                continue  # The instruction of a field is not shown.
            elif name in ("t", "delText"):
                self._write(child.text or "", style, properties)
            elif name in _SIGNS:
                self._pieces.append(replace(style, text=_SIGNS[name]))
            elif name == "sym":
                code = child.get(f"{W}char", "")
                sign = (
                    chr(int(code, 16)) if re.fullmatch("[0-9A-Fa-f]{2,4}", code) else UNKNOWN_SIGN
                )
                self._pieces.append(replace(style, text=sign, font=child.get(f"{W}font", "")))
            elif name == "ruby":
                for base in child.iterfind(f"{W}rubyBase"):
                    self._children(base, deleted)
            elif name != "rPr" and not style.hidden and not deleted:
                self._pieces += self._read_object(child)

    def _shift(self, properties: Properties) -> Shift:
        align = properties.get("vertAlign.val")
        rise = _rise(properties) - self._baseline
        if align == "superscript" or (rise >= _LEAST_RISE and align != "subscript"):
            return "raised"
        return "lowered" if align == "subscript" or rise <= -_LEAST_RISE else ""

    def _write(self, text: str, style: TextRun, properties: Properties) -> None:
        """A run has one font for ASCII and another for the other Western characters."""
        ascii_font = properties.get("rFonts.ascii", "")
        other_font = properties.get("rFonts.hAnsi", ascii_font)
        stretches = [text] if ascii_font == other_font else _STRETCHES.findall(text)
        for stretch in stretches:
            font = ascii_font if stretch.isascii() else other_font
            self._pieces.append(replace(style, text=stretch, font=font))

    def _field_mark(self, mark: Element, style: TextRun) -> None:
        kind = mark.get(f"{W}fldCharType")
        if kind == "begin":
            self._fields.append("")
            self._form_field(mark, style)
        elif kind == "separate" and self._fields:
            self._fields[-1] = None
        elif kind == "end" and self._fields:
            self._field_without_result(self._fields.pop() or "", style)

    def _form_field(self, mark: Element, style: TextRun) -> None:
        box = mark.find(f"{W}ffData/{W}checkBox")
        if box is not None:
            state = value_of(box, "checked", default=value_of(box, "default", "0"))
            self._pieces.append(CheckBox(ticked=state in ("1", "true", "on")))
        choices = mark.find(f"{W}ffData/{W}ddList")
        if choices is not None:
            entries = [entry.get(f"{W}val", "") for entry in choices.iterfind(f"{W}listEntry")]
            chosen = whole_number(value_of(choices, "result", default=value_of(choices, "default")))
            self._pieces.append(replace(style, text="".join(entries[chosen : chosen + 1])))

    def _field_without_result(self, instruction: str, style: TextRun) -> None:
        """Older documents write µ, and fractions, as fields that Word draws anew each time."""
        symbol = _SYMBOL_FIELD.match(instruction)
        fraction = _FRACTION_FIELD.fullmatch(instruction.strip())
        if fraction:
            self._pieces.append(replace(style, text=f" ({fraction[1]}/{fraction[2]})"))
        elif symbol:
            font = (symbol[2] or "").strip()
            self._pieces.append(replace(style, text=chr(int(symbol[1])), font=font))
        elif instruction.strip().upper().startswith("EQ "):
            self._pieces.append(replace(style, text=UNKNOWN_SIGN))


def first_alternative(alternatives: Element) -> Element:
    """Word stores a text box twice, in a new form and in an old one."""
    return alternatives[0] if len(alternatives) else alternatives


def _rise(properties: Properties) -> int:
    return whole_number(properties.get("position.val"))


def _with_columns_shown(pieces: list[Piece]) -> Text:
    """In a line that tabs lay out as a table's row, an empty column must stay visible."""
    stored = "".join(piece.text for piece in pieces if isinstance(piece, TextRun))
    if stored.lstrip().count("\t") < 2:
        return pieces
    return [
        COLUMN_GAP if isinstance(each, TextRun) and each.text == "\t" else each for each in pieces
    ]
