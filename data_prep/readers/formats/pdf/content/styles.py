"""How a text object is drawn. All its characters share this, so PDFium is asked only once."""

import ctypes
import math
import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

from pypdfium2 import raw

from data_prep.readers.formats.pdf.content.drawings import (
    Colour,
    Drawings,
    Handle,
    address,
    fill_colour,
)
from data_prep.readers.formats.pdf.sheet import Box

_BOLD_NAME = re.compile(r"(?i)bold|black|heavy|demi|[.-]B$|CMBX")
_SIGN_FONT = re.compile(r"(?i)symbol|wingdings|webdings")
_MOST_STROKES = 400  # More than this at the height of one line are the hatching of a figure.
_LEVEL_DEGREES = 6  # Text this near to a quarter turn counts as level.


@dataclass(slots=True)
class Style:
    font: str
    bold: bool
    is_sign_font: bool  # Its codes are known even where the file has no Unicode map.
    size: float
    baseline: float
    turns: int  # quarter turns of the page that make the text level
    slanted: bool
    invisible: bool
    colour: Colour
    order: int
    mark: int
    strikes: list[Box]  # the rules that run through the text
    underlines: list[Box]

    @property
    def is_pale(self) -> bool:
        lightest = min(self.colour.red, self.colour.green, self.colour.blue)
        return self.colour.alpha < 160 or (lightest > 160 and not self.colour.is_white)


class Styles:
    def __init__(self, text_page: Handle, drawings: Drawings) -> None:
        self._text_page = text_page
        self._drawings = drawings
        self._known: dict[int, Style] = {}
        self._fonts: dict[int, tuple[str, bool, bool]] = {}

    def at(self, index: int) -> Style | None:
        """The style of a character. One that PDFium made up has none."""
        handle = raw.FPDFText_GetTextObject(self._text_page, index)
        if not handle:
            return None
        key = ctypes.addressof(handle.contents)
        if key not in self._known:
            self._known[key] = self._read(index, handle)
        return self._known[key]

    def _read(self, index: int, handle: Handle) -> Style:
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._text_page, index, matrix)
        size = raw.FPDFText_GetFontSize(self._text_page, index)
        # A negative size turns the text upside down.
        degrees = math.degrees(math.atan2(matrix.b * size, matrix.a * size))
        turns = round(degrees / 90)
        size = abs(size) * math.hypot(matrix.c, matrix.d)
        if size < 2:
            # A Type 3 font keeps its scale to itself.
            rect = raw.FS_RECTF()
            raw.FPDFText_GetLooseCharBox(self._text_page, index, rect)
            size = max(abs(rect.top - rect.bottom), 0.1)

        x = ctypes.c_double()
        y = ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._text_page, index, x, y)
        baseline = Box(x.value, -y.value, x.value, -y.value).turned(turns).top
        font, bold, is_sign_font = self._font(raw.FPDFTextObj_GetFont(handle))
        mode = raw.FPDFTextObj_GetTextRenderMode(handle)
        colour = fill_colour(handle)
        return Style(
            font=font,
            bold=bold or mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE,
            is_sign_font=is_sign_font,
            size=size,
            baseline=baseline,
            turns=turns % 4,
            slanted=abs(degrees - 90 * turns) > _LEVEL_DEGREES,
            invisible=mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or colour.alpha == 0,
            colour=colour,
            order=self._drawings.text_order.get(address(handle), 0),
            mark=raw.FPDFPageObj_GetMarkedContentID(handle),
            strikes=self._rules(turns, baseline - 0.5 * size, baseline - 0.14 * size),
            underlines=self._rules(turns, baseline, baseline + 0.25 * size),
        )

    def _font(self, font: Handle) -> tuple[str, bool, bool]:
        key = address(font)
        if key not in self._fonts:
            buffer = ctypes.create_string_buffer(256)
            raw.FPDFFont_GetBaseFontName(font, buffer, len(buffer))
            name = buffer.value.decode("latin-1")
            self._fonts[key] = (name, bool(_BOLD_NAME.search(name)), bool(_SIGN_FONT.search(name)))
        return self._fonts[key]

    def _rules(self, turns: int, top: float, bottom: float) -> list[Box]:
        if not self._drawings.strokes:
            return []
        rules = self._level_rules[turns % 4]
        start = bisect_left(rules, top, key=lambda rule: rule.top)
        end = bisect_right(rules, bottom, key=lambda rule: rule.top)
        return rules[start:end] if end - start <= _MOST_STROKES else []

    @cached_property
    def _level_rules(self) -> list[list[Box]]:
        """For each turn of the page, the rules that then lie level, from the top down."""
        by_turn = []
        for turns in range(4):
            rules = [rule.turned(turns) for rule in self._drawings.strokes]
            level = [rule for rule in rules if rule.right - rule.left > 2]
            by_turn.append(sorted(level, key=lambda rule: rule.top))
        return by_turn
