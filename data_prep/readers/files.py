"""From paths to bytes and text: folders, globs, gzip, encodings and size limits."""

import codecs
import csv
import glob
import gzip
import io
import os
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from data_prep.readers.document import Unreadable
from tcrag_core.errors import TcragError, first_line
from tcrag_core.text.given import user_path

MAX_WHOLE_FILE_BYTES = 1 << 30  # JSON, CSV and Parquet are streamed, and may be larger.
MAX_LINE_CHARACTERS = 64 << 20
MAX_EXPANSION = 200  # Text compresses about 4 times, and a sparse table 50 times.
_FREE_EXPANSION_BYTES = 64 << 20
_BLOCK = 1 << 20
_BINARY = "it holds binary data, not text"
_ENCODINGS = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gb18030", "big5", "cp1252")


class NoSuchPath(TcragError):
    """A path or glob that names nothing."""


class TooLarge(Unreadable):
    """A file or a line that is over its limit."""


def find_files(paths: Iterable[str | Path]) -> list[Path]:
    """The files that paths, folders and globs name: each once, in order, hidden ones left out."""
    found: dict[Path, Path] = {}
    for given in paths:
        path = user_path(given)
        pattern = glob.escape(str(path)) if path.exists() else str(path)
        matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (may be absolute)
        if not matches:
            raise NoSuchPath(f"{given} does not exist.")
        for match in map(Path, matches):
            files = _walk(match, visited=set()) if match.is_dir() else [match]
            for file in files:
                found.setdefault(Path(os.path.realpath(file)), file)
    return list(found.values())


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):  # ~$ is Office's lock file.
            continue
        if not path.is_dir():
            yield path
        elif path.resolve() not in visited:
            yield from _walk(path, visited)


def file_type(path: Path) -> str:
    """`.csv` for both notes.CSV and notes.csv.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def file_stem(path: Path) -> str:
    return Path(re.sub(r"(?i)\.gz$", "", path.name)).stem


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the errors that the standard library raises for a damaged file into `Unreadable`."""
    try:
        yield
    except UnicodeError as error:
        raise Unreadable(path, "its encoding is mixed or unknown. Save it as UTF-8") from error
    except RecursionError:
        raise Unreadable(path, "it is nested too deeply") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error) as error:
        raise Unreadable(path, first_line(error)) from error


def read_bytes(path: Path) -> bytes:
    """The whole of a file that cannot be streamed, unpacked."""
    too_large = "over 1 GiB, the limit for this type. Split it, or use JSON Lines"
    if path.stat().st_size > MAX_WHOLE_FILE_BYTES:
        raise TooLarge(path, too_large)
    data = io.BytesIO()
    for block in _blocks(path):
        data.write(block)
        if data.tell() > MAX_WHOLE_FILE_BYTES:
            raise TooLarge(path, too_large)
    return data.getvalue()


def read_office_file(path: Path) -> io.BytesIO:
    """A DOCX or XLSX file, which is a zip archive, once it is known to unpack to a sane size."""
    data = io.BytesIO(read_bytes(path))
    if not zipfile.is_zipfile(data):
        raise Unreadable(path, "it is damaged, password-protected, or in an older Office format")
    unpacked = sum(member.file_size for member in zipfile.ZipFile(data).infolist())
    _check_expansion(path, path.stat().st_size, unpacked)
    data.seek(0)
    return data


def read_text(path: Path) -> str:
    with reading(path):
        text = read_bytes(path).decode(_encoding(path)).removeprefix("\ufeff")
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


def unix_newlines(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _open_text(path: Path) -> TextIO:
    encoding = _encoding(path)
    file = gzip.GzipFile(path) if _is_gzip(path) else path.open("rb")
    return io.TextIOWrapper(file, encoding, newline="")


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def _blocks(path: Path) -> Iterator[bytes]:
    with reading(path), path.open("rb") as packed:
        file = gzip.GzipFile(fileobj=packed) if _is_gzip(path) else packed
        while block := file.read(_BLOCK):
            _check_expansion(path, packed.tell(), file.tell())
            yield block


def _check_expansion(path: Path, packed: int, unpacked: int) -> None:
    if unpacked > max(_FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise Unreadable(path, f"it unpacks to over {MAX_EXPANSION} times its size")


def _encoding(path: Path) -> str:
    """UTF-8 if the whole file is valid UTF-8. Otherwise chardet judges the block that is not."""
    # 1. Try UTF-8 on every block.
    decoder = codecs.getincrementaldecoder("utf-8")()
    blocks = _blocks(path)
    block = b""
    try:
        for block in blocks:
            if "\0" in decoder.decode(block):  # This is valid UTF-8, but is more likely UTF-16.
                break
        else:
            decoder.decode(b"", final=True)
            return "utf-8"
    except UnicodeDecodeError:
        if _is_mostly_utf8(block):
            raise Unreadable(path, "it is UTF-8, but cut short or damaged") from None

    # 2. Unpack the rest, so that a file that expands too far is refused before any is parsed.
    if _is_gzip(path):
        for _ in blocks:
            pass

    # 3. Guess from the block at which UTF-8 failed.
    found = chardet.detect(block, max_bytes=_BLOCK, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise Unreadable(path, _BINARY)
    return found


def _is_mostly_utf8(block: bytes) -> bool:
    """Whether, beyond ASCII, its valid characters far outnumber its invalid ones."""
    text = block.decode(errors="replace")
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    invalid = text.count("\ufffd")
    return beyond_ascii - invalid > 3 * invalid
