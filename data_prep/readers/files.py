"""From a path to its bytes and text, unpacked and within the limits of size.

A path may lead into a zip archive, so a parser must not open it, or ask the disk about it, itself.
"""

import csv
import io
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, TextIO

import zstandard

from data_prep.readers.archives import member_at
from data_prep.readers.compression import (
    EXPANDS_TOO_FAR,
    UNPACKERS,
    allowed_bytes,
    as_file,
    is_compressed,
)
from data_prep.readers.compression import MAX_EXPANSION as MAX_EXPANSION
from data_prep.readers.document import Unreadable
from data_prep.readers.encoding import guess_encoding
from data_prep.readers.notices import notify
from data_prep.readers.paths import NoSuchPath as NoSuchPath
from data_prep.readers.paths import exists as exists
from data_prep.readers.paths import file_stem as file_stem
from data_prep.readers.paths import file_type as file_type
from data_prep.readers.paths import find_files as find_files
from data_prep.readers.paths import stored_size
from tcrag_core.errors import first_line

MAX_WHOLE_FILE_BYTES = 1 << 30  # JSON, CSV and Parquet are streamed, and may be larger.
MAX_LINE_CHARACTERS = 64 << 20
_BLOCK = 1 << 20
_BINARY = "it holds binary data, not text"
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]+")
_SHOWN_CHARACTERS = 40
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile)


class TooLarge(Unreadable):
    """A file or a line that is over its limit."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the errors that the standard library raises for a damaged file into `Unreadable`."""
    try:
        yield
    except UnicodeError as error:
        cause = "its text is cut short, damaged, or in a mixed or unknown encoding"
        raise Unreadable(path, f"{cause}. Save it as UTF-8") from error
    except RecursionError:
        raise Unreadable(path, "it is nested too deeply") from None
    except (*_DAMAGE, csv.Error) as error:
        raise Unreadable(path, first_line(error)) from error


def read_bytes(path: Path) -> bytes:
    """The whole of a file that cannot be streamed, unpacked."""
    too_large = "over 1 GiB, the limit for this type. Split it, or use JSON Lines"
    if stored_size(path) > MAX_WHOLE_FILE_BYTES:
        raise TooLarge(path, too_large)
    data = io.BytesIO()
    for block in _blocks(path):
        data.write(block)
        if data.tell() > MAX_WHOLE_FILE_BYTES:
            raise TooLarge(path, too_large)
    return data.getvalue()


@contextmanager
def open_binary(path: Path) -> Iterator[IO[bytes]]:
    """A file of any size to seek in. If it is packed, this is a copy on disk that has no name."""
    if not _is_packed(path):
        with path.open("rb") as file:
            yield file
        return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(_blocks(path))
        copy.seek(0)
        yield copy


def open_stream(path: Path) -> IO[bytes]:
    """A file of any size to read once from its start, unpacked as it is read."""
    return as_file(_blocks(path))


def read_office_file(path: Path) -> io.BytesIO:
    """A DOCX, XLSX or PPTX file, which is a zip archive, once it is known to be of a sane size."""
    data = io.BytesIO(read_bytes(path))
    if not zipfile.is_zipfile(data):
        raise Unreadable(path, "it is damaged, password-protected, or in an older Office format")
    unpacked = sum(part.file_size for part in zipfile.ZipFile(data).infolist())
    member = member_at(path)
    allowed = member.allowed_bytes if member else allowed_bytes(path.stat().st_size)
    if unpacked > allowed:
        raise Unreadable(path, EXPANDS_TOO_FAR)
    data.seek(0)
    return data


def read_text(path: Path) -> str:
    with reading(path):
        data = read_bytes(path)
        text = data.decode(_encoding(path, [data])).removeprefix("\ufeff")
    if "\0" in text:
        raise Unreadable(path, _BINARY)
    return unix_newlines(text)


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a text file of any size, with their endings."""
    with reading(path), _open_text(path) as file:
        while line := file.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise TooLarge(path, "a line is over 64 million characters long")
            if "\0" in line:
                raise Unreadable(path, _BINARY)
            yield line.removeprefix("\ufeff")


def read_blocks(path: Path, characters: int) -> Iterator[str]:
    """The text of a file of any size, however long its lines. Only the last block is short."""
    with reading(path), _open_text(path) as file:
        while block := file.read(characters):
            if "\0" in block:
                raise Unreadable(path, _BINARY)
            yield block


def read_opening(path: Path) -> str:
    """The text of a file's first megabyte, for a look at its header. The rest is not read."""
    with closing(_blocks(path)) as blocks:
        block = next(blocks, b"")
    encoding = guess_encoding([block]).encoding
    if encoding is None:
        raise Unreadable(path, _BINARY)
    return block.decode(encoding, "ignore").removeprefix("\ufeff")


def unix_newlines(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _open_text(path: Path) -> TextIO:
    with closing(_blocks(path)) as blocks:
        encoding = _encoding(path, blocks)
    if not _is_packed(path):
        return path.open(encoding=encoding, newline="")
    return io.TextIOWrapper(as_file(_blocks(path)), encoding, newline="")


def _encoding(path: Path, blocks: Iterable[bytes]) -> str:
    guess = guess_encoding(blocks)
    if guess.encoding is None:
        raise Unreadable(path, _BINARY)
    if guess.is_weak:
        signs = _BEYOND_ASCII.findall(guess.sample.decode(guess.encoding, "ignore"))
        shown = " ".join(dict.fromkeys(signs))[:_SHOWN_CHARACTERS]
        message = f"its encoding is guessed to be {guess.encoding}. If “{shown}” is garbled"
        notify(path, "", f"{message}, save the file as UTF-8")
    return guess.encoding


def _is_packed(path: Path) -> bool:
    return is_compressed(path) or member_at(path) is not None


def _blocks(path: Path) -> Generator[bytes, None, None]:
    member = member_at(path)
    unpack = UNPACKERS.get(path.suffix.lower())
    size = 0
    with reading(path), member.open(path) if member else path.open("rb") as stored:
        file = unpack(stored) if unpack else stored
        while block := file.read(_BLOCK):
            size += len(block)
            allowed = member.allowed_bytes if member else allowed_bytes(stored.tell())
            if size > allowed:
                raise Unreadable(path, EXPANDS_TOO_FAR)
            yield block
