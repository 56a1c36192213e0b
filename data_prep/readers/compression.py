"""Unpack a file that is compressed as a whole."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import zstandard

MAX_EXPANSION = 200  # Text compresses about 4 times, and a sparse table 50 times.
EXPANDS_TOO_FAR = f"it unpacks to over {MAX_EXPANSION} times its size"
_FREE_EXPANSION_BYTES = 64 << 20
_ZSTD_INPUT_BYTES = 1024  # These can unpack to 32 MiB, all of which the library returns at once.
_ZSTD_WINDOW_BYTES = 1 << 31  # Large data sets are packed with `zstd --long=31`.


class _BlockStream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self._block = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._block.readinto(buffer)
        if not count:
            self._block = io.BytesIO(next(self._blocks, b""))
            count = self._block.readinto(buffer)
        return count


def as_file(blocks: Iterator[bytes]) -> io.BufferedReader:
    """A file that holds the blocks, none of which may be empty."""
    return io.BufferedReader(_BlockStream(blocks))


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in UNPACKERS


def allowed_bytes(packed_bytes: int) -> int:
    """The most that so many bytes may unpack to."""
    return max(_FREE_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes)


def _zstd_blocks(packed: IO[bytes]) -> Iterator[bytes]:
    """Go frame by frame, since the library's own reader takes a cut file for a whole one."""
    decompressor = zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW_BYTES)
    frame = None
    data = packed.read(_ZSTD_INPUT_BYTES)
    while data:
        frame = frame or decompressor.decompressobj()
        block = frame.decompress(data)
        if block:
            yield block
        data = b""
        if frame.eof:
            data = frame.unused_data
            frame = None
        data = data or packed.read(_ZSTD_INPUT_BYTES)
    if frame:
        raise EOFError("Compressed file ended before the end-of-stream marker was reached")


UNPACKERS: dict[str, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    ".gz": lambda packed: gzip.GzipFile(fileobj=packed, mode="rb"),
    ".bz2": bz2.BZ2File,
    ".xz": lzma.LZMAFile,
    ".zst": lambda packed: as_file(_zstd_blocks(packed)),
}
