"""Gather the characters of a page into words.

PDFium's own spaces and line breaks are guesses, so they only say where to look more closely.
"""

import ctypes
import re
from collections.abc import Iterator

import pypdfium2
from pypdfium2 import raw

from data_prep.readers.formats.pdf.content.drawings import Drawings
from data_prep.readers.formats.pdf.content.styles import Style, Styles
from data_prep.readers.formats.pdf.sheet import Word
from data_prep.readers.layout.fonts import UNKNOWN_SIGN
from data_prep.readers.layout.inline import UNDERLINED_SIGNS

_TOKEN = re.compile(r"[^ \t\r\n\xa0\u2000-\u200a\u202f\u3000]+")
_PLAIN_WORD = re.compile(r"[A-Za-z(][A-Za-z'’,.;:)-]*")
_LINE_END_HYPHENS = "\x02\ufffe\xad"  # PDFium puts the first two in place of such a hyphen.
_WIDEST_GAP = 0.5  # within a word, as a share of the size


class Characters:
    def __init__(self, text_page: pypdfium2.PdfTextPage, drawings: Drawings) -> None:
        self._page = text_page.raw
        self._styles = Styles(self._page, drawings)
        # A Chinese font may give its digits a full width, and the page then overlaps them by half.
        self._half_width_fonts: set[str] = set()
        self._rect = raw.FS_RECTF()
        self._text = self._all_characters(text_page.count_chars())

    def words(self) -> list[tuple[Word, Style]]:
        words = list(self._words())
        for word, _ in words:
            if word.font in self._half_width_fonts and word.text[-1].isascii():
                word.right -= word.size / 2
            # LibreOffice draws the Symbol font's µ from a font of its own, and still calls it m.
            if word.font.endswith("OpenSymbol") and max(word.text) <= "\xff":
                word.font = "Symbol"
        return words

    def _words(self) -> Iterator[tuple[Word, Style]]:
        for token in _TOKEN.finditer(self._text):
            start, end = token.span()
            after_space = start > 0 and not raw.FPDFText_IsGenerated(self._page, start - 1)
            whole = _PLAIN_WORD.fullmatch(token[0]) and self._whole_word(start, end, after_space)
            if whole:
                yield whole
            else:
                yield from self._one_by_one(start, end, after_space)

    def _all_characters(self, count: int) -> str:
        """One character for each of PDFium's indexes."""
        buffer = (ctypes.c_ushort * (2 * count + 1))()
        written = raw.FPDFText_GetText(self._page, 0, count, buffer) - 1
        if written == count:
            return "".join(map(chr, buffer[:count]))
        # The quick call leaves out control characters, which shifts all that follows them.
        codes = (raw.FPDFText_GetUnicode(self._page, index) for index in range(count))
        return "".join(chr(code) if code <= 0x10FFFF else UNKNOWN_SIGN for code in codes)

    def _whole_word(self, start: int, end: int, after_space: bool) -> tuple[Word, Style] | None:
        """Most words have one style and no gap, which their first and last letters show."""
        style = self._styles.at(start)
        if not style or style.strikes or self._styles.at(end - 1) is not style:
            return None
        if raw.FPDFText_HasUnicodeMapError(self._page, start):
            return None
        left, _ = self._extent(start, style)
        _, right = self._extent(end - 1, style)
        if not 0 < right - left < 0.8 * style.size * (end - start):
            return None
        return _word(self._text[start:end], left, right, style, start, after_space), style

    def _one_by_one(self, start: int, end: int, after_space: bool) -> list[tuple[Word, Style]]:
        words: list[tuple[Word, Style]] = []
        for index in range(start, end):
            style = self._styles.at(index)
            if not style:
                continue
            left, right = self._extent(index, style)
            character = self._character(index, style, left, right)
            middle = (left + right) / 2
            struck = any(rule.left < middle < rule.right for rule in style.strikes)
            if words:
                last, last_style = words[-1]
                is_near = last.left - 0.1 <= left < last.right + _WIDEST_GAP * style.size
                if last.text[-1].isascii() and style.font in self._half_width_fonts:
                    is_near = is_near and left < last.right - 0.1 * style.size
                if last_style is style and last.struck == struck and is_near:
                    if left < last.right - 0.4 * style.size and _is_half_width(last, left, right):
                        self._half_width_fonts.add(style.font)
                    last.text += character
                    last.right = max(last.right, right)
                    continue
            word = _word(character, left, right, style, index, after_space and not words)
            word.struck = struck
            words.append((word, style))
        for word, _ in words:
            word.text = _with_whole_characters(word.text)
        return words

    def _character(self, index: int, style: Style, left: float, right: float) -> str:
        character = self._text[index]
        if raw.FPDFText_HasUnicodeMapError(self._page, index):
            is_known_code = style.is_sign_font and " " < character <= "\xff"
            return character if is_known_code else UNKNOWN_SIGN
        if character in _LINE_END_HYPHENS:
            return "-"
        if character < " ":
            return UNKNOWN_SIGN
        if character in UNDERLINED_SIGNS:
            slack = 0.35 * style.size
            for rule in style.underlines:
                if abs(rule.left - left) < slack and abs(rule.right - right) < slack:
                    return UNDERLINED_SIGNS[character]
        return character

    def _extent(self, index: int, style: Style) -> tuple[float, float]:
        """Where a character starts and ends along its line."""
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._page, index, rect)
        if style.turns == 0:
            return rect.left, rect.right
        if style.turns == 1:
            return rect.bottom, rect.top
        if style.turns == 2:
            return -rect.right, -rect.left
        return -rect.top, -rect.bottom


def _word(text: str, left: float, right: float, style: Style, order: int, spaced: bool) -> Word:
    return Word(
        text,
        left,
        right,
        style.baseline,
        style.size,
        font=style.font,
        bold=style.bold,
        after_space=spaced,
        order=order,
        mark=style.mark,
    )


def _is_half_width(word: Word, left: float, right: float) -> bool:
    """Whether a character of full width starts halfway over the digit that ends the word."""
    is_full_width = abs(right - left - word.size) < 0.05 * word.size
    is_halfway = abs(word.right - left - word.size / 2) < 0.1 * word.size
    return is_full_width and is_halfway and word.text[-1] in "0123456789"


def _with_whole_characters(text: str) -> str:
    """PDFium gives a character beyond U+FFFF as its two UTF-16 halves."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
