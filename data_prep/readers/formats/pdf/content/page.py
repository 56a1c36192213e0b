"""Everything that one page shows, sorted by how it is to be read."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

import pypdfium2
from pypdfium2 import raw

from data_prep.readers.formats.pdf.content.annotations import Annotations, read_annotations
from data_prep.readers.formats.pdf.content.characters import Characters
from data_prep.readers.formats.pdf.content.drawings import Drawings, read_drawings
from data_prep.readers.formats.pdf.content.styles import Style
from data_prep.readers.formats.pdf.content.tags import (
    TaggedTable,
    has_split_row,
    read_tagged_tables,
)
from data_prep.readers.formats.pdf.losses import Loss, Losses
from data_prep.readers.formats.pdf.sheet import Box, Sheet, Word
from data_prep.readers.layout.fonts import as_shown

MAX_PAGE_OBJECTS = 200_000  # characters, or drawn objects
_MOST_COMPARED = 300  # Each word is compared with this many pictures or fills at most.
_WATERMARK_SIZE = 18
_UNIT_AFTER_PREFIX = re.compile(r"(?:g|mol|[lL]|m|Eq|I?U|Ci)\b")


@dataclass
class Page:
    number: int
    box: Box
    drawings: Drawings = field(default_factory=Drawings)
    sheets: dict[int, Sheet] = field(default_factory=dict)  # by the quarter turns that level them
    tagged_tables: list[TaggedTable] = field(default_factory=list)
    hidden: list[Word] = field(default_factory=list)
    asides: list[str] = field(default_factory=list)  # text that has no place among the lines

    def sheet(self, turns: int) -> Sheet:
        if turns not in self.sheets:
            self.sheets[turns] = Sheet(
                self.box.turned(turns),
                rules=[rule.turned(turns) for rule in self.drawings.rules],
                shades=[shade.turned(turns) for shade in self.drawings.shades],
                panels=[panel.turned(turns) for panel in self.drawings.panels],
            )
        return self.sheets[turns]


def read_page(source: pypdfium2.PdfPage, number: int, losses: Losses) -> Page:
    left, bottom, right, top = source.get_bbox()
    page = Page(number, Box(left, -top, right, -bottom))
    if raw.FPDFPage_CountObjects(source) > MAX_PAGE_OBJECTS:
        losses.add(Loss.CROWDED, number)
        return page
    drawings = read_drawings(source)
    text_page = source.get_textpage()
    if text_page.count_chars() > MAX_PAGE_OBJECTS:
        losses.add(Loss.CROWDED, number)
        return page

    annotations = read_annotations(source)
    page.drawings = drawings
    drawings.strokes += annotations.strikes
    page.tagged_tables = read_tagged_tables(source)
    _add_words(page, Characters(text_page, drawings).words(), losses)
    _add_annotations(page, annotations, source.get_rotation() // 90)
    if any(map(has_split_row, page.tagged_tables)):
        losses.add(Loss.SPLIT_ROW, number)
    if annotations.has_unread:
        losses.add(Loss.ANNOTATION, number)
    if any(_has_doubtful_micro(sheet.words) for sheet in page.sheets.values()):
        losses.add(Loss.DOUBTFUL_MICRO, number)
    return page


def _add_words(page: Page, words: list[tuple[Word, Style]], losses: Losses) -> None:
    drawings = page.drawings
    pictures = _largest(drawings.pictures)
    covers = sorted(drawings.covers, key=lambda cover: -cover.order)[:_MOST_COMPARED]
    grounds_are_few = len(drawings.grounds) <= _MOST_COMPARED
    shown_ink = sum(len(word.text) for word, style in words if not style.invisible)
    is_mostly_invisible = 2 * shown_ink < sum(len(word.text) for word, _ in words)

    set_apart: dict[Loss, list[str]] = defaultdict(list)
    for word, style in words:
        x = (word.left + word.right) / 2
        y = word.baseline - 0.3 * word.size
        if style.turns:
            x, y, _, _ = Box(x, y, x, y).turned(-style.turns)

        is_hidden = not page.box.holds(x, y) or word.size < 1
        if style.invisible:
            on_picture = any(picture.holds(x, y) for picture in pictures)
            word.from_ocr = on_picture or (is_mostly_invisible and bool(drawings.outlines))
            is_hidden = is_hidden or not word.from_ocr
        elif style.colour.is_white and grounds_are_few and not style.bold:
            is_hidden = is_hidden or not any(ground.holds(x, y) for ground in drawings.grounds)
        for cover in covers:
            if cover.order < style.order:
                break
            is_hidden = is_hidden or (cover.box.holds(x, y) and not word.from_ocr)

        if _is_watermark(style):
            set_apart[Loss.WATERMARK].append(word.text)
        elif style.slanted:
            set_apart[Loss.SLANTED].append(" " * word.after_space + as_shown(word.text, word.font))
        elif is_hidden:
            page.hidden.append(word)
        else:
            page.sheet(style.turns).words.append(word)
            if word.from_ocr:
                losses.add(Loss.OCR_LAYER, page.number)

    if set_apart[Loss.WATERMARK]:
        losses.add(Loss.WATERMARK, page.number, " ".join(set_apart[Loss.WATERMARK]))
    if set_apart[Loss.SLANTED]:
        losses.add(Loss.SLANTED, page.number)
        page.asides.append(" ".join(set_apart[Loss.SLANTED]))


def _largest(boxes: list[Box]) -> list[Box]:
    return sorted(boxes, key=lambda box: -box.area)[:_MOST_COMPARED]


def _is_watermark(style: Style) -> bool:
    if style.slanted:
        return style.size >= _WATERMARK_SIZE or style.is_pale
    return style.size >= 2 * _WATERMARK_SIZE and style.is_pale


def _add_annotations(page: Page, annotations: Annotations, turns: int) -> None:
    if not annotations.fields and not annotations.typed_notes:
        return
    sheet = page.sheet(turns)
    size = median(word.size for word in sheet.words) if sheet.words else 10
    # A form draws a blank as underscores, and the field lies over them.
    sheet.words = [word for word in sheet.words if word.text.strip("_")]
    printed = [word.box for word in sheet.words]
    sheet.words += [entry.as_word(turns, size) for entry in annotations.fields]
    for position, note in enumerate(annotations.typed_notes):
        word = note.as_word(turns, size)
        if position >= _MOST_COMPARED or any(map(word.box.meets, printed)):
            page.asides.append(f"Note typed over the page: {note.text}")
        else:
            sheet.words.append(word)


def _has_doubtful_micro(words: list[Word]) -> bool:
    """Journals set µ as the `m` of a Greek font whose name says nothing, such as AdvP4C4E51."""
    for prefix, unit in pairwise(words):
        if prefix.text != "m" or prefix.font == unit.font or prefix.from_ocr:
            continue
        touches = abs(unit.left - prefix.right) < 0.2 * prefix.size
        if touches and _UNIT_AFTER_PREFIX.match(unit.text) and as_shown("m", prefix.font) == "m":
            return True
    return False
