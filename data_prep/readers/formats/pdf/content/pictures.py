"""Find the parts of a page that only OCR can read, and read them or report them."""

import pypdfium2

from data_prep.readers import ocr
from data_prep.readers.formats.pdf.content.garbled import take_garbled
from data_prep.readers.formats.pdf.content.page import Page
from data_prep.readers.formats.pdf.losses import Loss, Losses
from data_prep.readers.formats.pdf.sheet import Box, Sheet, Word, around
from data_prep.readers.layout.fonts import UNKNOWN_SIGN

_PIXELS_A_POINT = 2.5
_MARGIN = 0.12  # A picture within this share of the top or bottom edge is a logo.
_SEGMENTS_OF_A_LINE = 600  # The outlines of a line of text have about so many.
_MOST_PICTURES = 200


def read_pictures(source: pypdfium2.PdfPage, page: Page, losses: Losses) -> None:
    """Add the text of the page's scans, pictures, outlines and garbled fonts to its words."""
    regions = _regions(page)
    _mark_inline_pictures(page)
    if not ocr.is_installed():
        for _, loss in regions:
            losses.add(loss, page.number)
    else:
        for region, _ in regions:
            is_read = _read_region(source, page, region)
            losses.add(Loss.OCR if is_read else Loss.ILLEGIBLE, page.number)


def add_recognised(sheet: Sheet, found: ocr.Recognised, region: Box, scale: float) -> None:
    """`scale` is the number of pixels to a point."""

    def placed(rectangle: ocr.Rectangle) -> Box:
        left, top, right, bottom = (side / scale for side in rectangle)
        return Box(region.left + left, region.top + top, region.left + right, region.top + bottom)

    boxes = [placed(phrase.box) for phrase in found.phrases]
    usual_height = found.line_height / scale
    for phrase, box in zip(found.phrases, boxes, strict=True):
        # The detector's boxes are padded, and their height varies with the letters in them.
        is_usual = 0.6 < box.height / usual_height < 1.5
        size = 0.75 * (usual_height if is_usual else box.height)
        padding = min(0.15 * size, box.width / 4)
        if phrase.text:
            word = Word(phrase.text, box.left + padding, box.right - padding, box.y, size)
            word.baseline += 0.3 * size
            word.after_space = True
            word.from_ocr = True
            sheet.words.append(word)
    sheet.rules += map(placed, found.rules)


def _regions(page: Page) -> list[tuple[Box, Loss]]:
    """Each part that needs OCR, with what is lost without it."""
    garbled = [
        box.turned(-turns) for turns, sheet in page.sheets.items() for box in take_garbled(sheet)
    ]
    regions = [(around(garbled).grown(8), Loss.GARBLED)] if garbled else []
    has_text = any(sheet.words for sheet in page.sheets.values())
    for picture in _joined(page.drawings.pictures):
        shown = picture.within(page.box)
        if min(shown.width, shown.height) < 10 or (has_text and _is_ornament(shown, page)):
            continue
        if not _lies_under_text(shown, page):
            is_scan = shown.area > 0.6 * page.box.area
            regions.append((shown, Loss.SCAN if is_scan else Loss.PICTURE))

    outlines = page.drawings.outlines
    if has_text:
        outlines = [each for each in outlines if 3 < each.box.height < 30]
        outlines = [each for each in outlines if not _is_in_margin(each.box, page)]
    needed = _SEGMENTS_OF_A_LINE if has_text else _SEGMENTS_OF_A_LINE / 10
    if sum(each.segments for each in outlines) >= needed:
        shapes = around(each.box for each in outlines).grown(8)
        if not any(word.from_ocr for sheet in page.sheets.values() for word in sheet.words):
            regions.append((shapes, Loss.SHAPES))
    return regions


def _joined(pictures: list[Box]) -> list[Box]:
    """Scanners and printer drivers cut one picture into strips, or lay several over another."""
    if len(pictures) > _MOST_PICTURES:
        return [around(pictures)]
    joined: list[Box] = []
    for picture in sorted(pictures, key=lambda box: box.top):
        touching = [other for other in joined if other.meets(picture.grown(1))]
        joined = [other for other in joined if other not in touching]
        joined.append(around([picture, *touching]))
    return joined


def _is_ornament(picture: Box, page: Page) -> bool:
    is_small = max(picture.width, picture.height) < 100 or min(picture.width, picture.height) < 14
    return is_small or _is_in_margin(picture, page)


def _is_in_margin(box: Box, page: Page) -> bool:
    margin = _MARGIN * page.box.height
    return box.bottom < page.box.top + margin or box.top > page.box.bottom - margin


def _lies_under_text(picture: Box, page: Page) -> bool:
    """Whether the picture is a background, or a scan that already has a text layer."""
    covered = 0.0
    for turns, sheet in page.sheets.items():
        turned = picture.turned(turns)
        for word in sheet.words:
            if turned.holds(word.left, word.baseline):
                if word.from_ocr:
                    return True
                covered += word.box.area
    return covered > 0.1 * picture.area


def _mark_inline_pictures(page: Page) -> None:
    """A small picture right after a number may be its unit, as from an equation editor."""
    small = [box for box in page.drawings.pictures if box.height < 20 and box.width < 100]
    if not small or 0 not in page.sheets:
        return
    words = page.sheets[0].words
    numbers = [word for word in words if word.text[-1].isdigit() and not word.from_ocr]
    for picture in small[:_MOST_PICTURES]:
        for number in numbers:
            is_next = -1 < picture.left - number.right < number.size
            if is_next and picture.top < number.box.y < picture.bottom:
                sign = Word(UNKNOWN_SIGN, picture.left, picture.right, number.baseline, number.size)
                words.append(sign)


def _read_region(source: pypdfium2.PdfPage, page: Page, region: Box) -> bool:
    shown_turns = source.get_rotation() // 90
    whole = page.box.turned(shown_turns)
    shown = region.within(page.box).turned(shown_turns)
    scale = min(_PIXELS_A_POINT, ocr.LONGEST_SIDE / max(shown.width, shown.height))
    crop = (
        shown.left - whole.left,
        whole.bottom - shown.bottom,
        whole.right - shown.right,
        shown.top - whole.top,
    )
    bitmap = source.render(scale=scale, crop=crop, draw_annots=False, may_draw_forms=False)
    pixels = bitmap.to_numpy()[:, :, :3].copy()

    # Blank out the words that are already known, so that they are not read twice.
    for turns, sheet in page.sheets.items():
        for word in sheet.words:
            box = word.box.grown(0.1 * word.size).turned(shown_turns - turns).within(shown)
            if box.width > 0 and box.height > 0:
                rows = slice(
                    int((box.top - shown.top) * scale), int((box.bottom - shown.top) * scale)
                )
                left = int((box.left - shown.left) * scale)
                pixels[rows, left : int((box.right - shown.left) * scale) + 1] = 255

    found = ocr.recognise(pixels)
    if not found.has_text:
        return False
    sheet = page.sheet((shown_turns + found.turns) % 4)
    add_recognised(sheet, found, shown.turned(found.turns), scale)
    return True
