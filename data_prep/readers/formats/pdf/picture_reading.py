"""Read a picture of text by OCR, whether it is a file or is pasted in another document."""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy

from data_prep.readers import ocr
from data_prep.readers.document import Document, Unreadable
from data_prep.readers.files import file_stem, read_bytes
from data_prep.readers.formats.pdf.content.page import Page
from data_prep.readers.formats.pdf.content.pictures import add_recognised
from data_prep.readers.formats.pdf.document_layout import blocks_of
from data_prep.readers.formats.pdf.losses import Loss, Losses
from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.layout.blocks import Block
from data_prep.readers.layout.rendering import render_document
from tcrag_core.errors import first_line

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")
_SHORTEST_SIDE = 16  # in pixels. Nothing is legible in a thinner picture.


class UnreadablePicture(Exception):
    """The bytes are no picture of a known type, or the picture is damaged or too large."""


def picture_document(path: Path) -> Document:
    if not ocr.is_installed():
        raise Unreadable(path, f"it is a picture. {ocr.HOW_TO_INSTALL}")
    losses = Losses()
    try:
        blocks = _blocks(read_bytes(path), losses)
    except UnreadablePicture as error:
        raise Unreadable(path, f"not a readable picture ({error})") from error
    document = render_document(path, file_stem(path), blocks)
    if not document.text:
        raise Unreadable(path, "OCR found no text in the picture")
    losses.report(path)
    return document


def picture_blocks(image: bytes, place: str) -> list[Block]:
    """The picture's text, cited as `place`. OCR must be installed, and the caller says it was used.

    Raises `UnreadablePicture`, as for the EMF and WMF drawings of Office.
    """
    return [replace(block, place=place) for block in _blocks(image, Losses())]


def _blocks(image: bytes, losses: Losses) -> list[Block]:
    pages = [_page(frame, number, losses) for number, frame in enumerate(_frames(image), 1)]
    return list(blocks_of(pages, len(pages), losses))


def _frames(data: bytes) -> Iterator["Image"]:
    """Each page of a TIFF file, or the one picture of another, on white and at OCR's size."""
    from PIL import Image, ImageOps, ImageSequence, UnidentifiedImageError

    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        for frame in ImageSequence.Iterator(image) if image.format == "TIFF" else [image]:
            if frame.width * frame.height > MAX_PIXELS:
                raise UnreadablePicture("it has over 80 million pixels")
            upright = ImageOps.exif_transpose(frame).convert("RGBA")
            upright.thumbnail((ocr.LONGEST_SIDE, ocr.LONGEST_SIDE))
            yield Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    except UnidentifiedImageError as error:
        raise UnreadablePicture(f"its type is none of {', '.join(_FORMATS)}") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnreadablePicture(first_line(error)) from error


def _page(frame: "Image", number: int, losses: Losses) -> Page:
    found = ocr.Recognised(0, [], [])
    if min(frame.size) >= _SHORTEST_SIDE:
        found = ocr.recognise(numpy.asarray(frame)[:, :, 2::-1])
    if not found.has_text:
        losses.add(Loss.ILLEGIBLE, number)
        return Page(number, Box(0, 0, *frame.size))

    # A picture has no size in points, so it is given the one at which its text is of ordinary size.
    scale = found.line_height / 14
    page = Page(number, Box(0, 0, frame.width / scale, frame.height / scale))
    sheet = page.sheet(found.turns)
    add_recognised(sheet, found, sheet.box, scale)
    losses.add(Loss.OCR, number)
    return page
