"""Gather what could not be read for sure, and tell the user once for each kind."""

from collections import defaultdict
from enum import Enum
from itertools import groupby
from pathlib import Path

from data_prep.readers.notices import notify
from data_prep.readers.ocr import HOW_TO_INSTALL


class Loss(Enum):
    OCR = "text was read by OCR, which misreads exponents and µ. Check its doses on the page"
    OCR_LAYER = (
        "the text is a scan's own OCR layer, which may be misread. Check its doses on the page"
    )
    SCAN = f"a scanned page was not read. {HOW_TO_INSTALL}"
    SHAPES = f"a drawing that may be text in outlines was not read. {HOW_TO_INSTALL}"
    PICTURE = f"a picture that may hold a table or text was not read. {HOW_TO_INSTALL}"
    GARBLED = f"text in a font with no Unicode map is garbled, and was left out. {HOW_TO_INSTALL}"
    ILLEGIBLE = "OCR found no text in a scan or picture"
    DOUBTFUL_MICRO = "the m of a unit is in a font of its own, and may show as µ. Check the page"
    WATERMARK = "a watermark was left out"
    LINE_NUMBERS = "line numbers in the margin were left out"
    SLANTED = "slanted text is given after the rest of its page"
    ANNOTATION = "a comment, stamp or handwritten mark was left out"
    LOOSE_TABLE = "text in columns could not be read as a table. Its gaps are written as |"
    DOUBTFUL_TABLE = "it is unclear which rows or columns a cell of a table belongs to"
    SPLIT_ROW = "a page break runs through a row of a table, which may be read as two"
    DAMAGED = "the page is damaged, and was left out"
    CROWDED = "the page has over 200,000 characters or drawn objects, and was left out"


class Losses:
    def __init__(self) -> None:
        self._pages: dict[Loss, set[int]] = defaultdict(set)
        self._examples: dict[Loss, str] = {}

    def __contains__(self, loss: Loss) -> bool:
        return loss in self._pages

    def add(self, loss: Loss, page: int, example: str = "") -> None:
        self._pages[loss].add(page)
        if example:
            self._examples.setdefault(loss, example[:60])

    def report(self, path: Path) -> None:
        for loss, pages in self._pages.items():
            example = f' ("{self._examples[loss]}")' if loss in self._examples else ""
            notify(path, _named(pages), loss.value + example)


def _named(pages: set[int]) -> str:
    """Such as `page 3`, or `pages 1-4, 9`."""
    stretches = []
    for _, pairs in groupby(enumerate(sorted(pages)), key=lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in pairs]
        stretches.append(f"{numbers[0]}-{numbers[-1]}" if numbers[1:] else str(numbers[0]))
    noun = "page" if len(pages) == 1 else "pages"
    return f"{noun} {', '.join(stretches)}"
