"""Pictures that were pasted into a Word or PowerPoint file, such as a photographed table."""

import hashlib
from dataclasses import replace

from data_prep.readers import ocr
from data_prep.readers.formats.pdf.picture_reading import UnreadablePicture, picture_blocks
from data_prep.readers.layout.blocks import Block, Heading, Paragraph
from data_prep.readers.layout.pending_notices import PendingNotices

_BY_OCR = "a picture was read by OCR, which may misread exponents and µ. Check any dose in it"


class Pictures:
    def __init__(self, notices: PendingNotices) -> None:
        self._notices = notices
        self._read: dict[bytes, list[Block]] = {}  # A logo may be on every slide.

    def blocks(self, picture: bytes, place: str) -> list[Block]:
        if not ocr.is_installed():
            self._notices.add(place, f"a picture was not read. {ocr.HOW_TO_INSTALL}")
            return []
        key = hashlib.sha256(picture).digest()
        try:
            if key not in self._read:
                self._read[key] = picture_blocks(picture, place)
        except UnreadablePicture as error:
            self._notices.add(place, f"a picture was not read, as {error}")
            return []
        if self._read[key]:
            self._notices.add(place, _BY_OCR)
        cited = f"{place}, picture (OCR)" if place else "picture (OCR)"
        return [replace(_as_body(block), place=cited) for block in self._read[key]]


def _as_body(block: Block) -> Block:
    """A heading in a picture does not head the text that follows the picture."""
    return Paragraph(block.text) if isinstance(block, Heading) else block
