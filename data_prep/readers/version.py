"""Which readers read a file. What is stored from an older reading may hold a changed dose."""

from pathlib import Path

from data_prep.readers.paths import PICTURE_TYPES, file_type

READERS_VERSION = 2  # Raise this when a reader is corrected, so that stored files are read again.
FIRST_VERSION = 1  # These readers did not record their version.


def may_need_ocr(path: Path) -> bool:
    return file_type(path) in (".pdf", ".docx", ".pptx", *PICTURE_TYPES)
