"""Pictures that were pasted into a Word or PowerPoint file, such as a photographed table."""

from data_prep.readers import ocr
from data_prep.readers.layout.blocks import Block
from data_prep.readers.layout.pending_notices import PendingNotices


class Pictures:
    def __init__(self, notices: PendingNotices) -> None:
        self._notices = notices

    def blocks(self, picture: bytes, place: str) -> list[Block]:
        self._notices.add(place, f"a picture was not read. {ocr.HOW_TO_INSTALL}")
        return []
