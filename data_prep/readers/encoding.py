"""The encoding of a text, from one call of chardet.

ASCII reads the same in all the encodings that have it, and drowns the evidence. So the library is
shown the bytes beyond ASCII, wherever they first appear. Its answer is then decoded strictly.

A few bytes can fit several encodings, so a weak guess is a warning that quotes the characters.
That is how the user learns of an English file in GBK with only μ or ≥ beyond ASCII, or of a
file in UTF-8 with few such signs and one damaged byte. A lone GBK word such as 头痛 is also valid
UTF-8, and is read as that with no warning.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import chardet

_WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_WEAK_CONFIDENCE = 0.1  # A sentence of Chinese gets about 0.25, and a word or two under 0.05.
_PIECE_BYTES = 4096
_SAMPLE_BYTES = 1024
_MAX_RUNS = 500
# A lone sign such as µ is judged by the ASCII round it, and a Chinese word is drowned by that.
_CONTEXT_OF_A_SIGN = 8
_CONTEXT_OF_A_WORD = 1
_WORD = re.compile(rb"[\x80-\xff]{4}")
_BEYOND_ASCII = bytes(range(0x80, 0x100))
# In GB18030 and Big5, the second byte of a character may be an ASCII letter or digit.
_RUN = re.compile(rb"[\x80-\xff]+(?:[0-~][\x80-\xff]+)*[0-~]?")


class Guess(NamedTuple):
    encoding: str | None  # None if the bytes are not text
    sample: bytes
    is_weak: bool  # The sample is too small or too odd to rule out the other encodings.


def guess_encoding(blocks: Iterable[bytes], western: str = "cp1252") -> Guess:
    """`western` is the code page of Western text that is not Unicode."""
    return _ask_library(_sample(_pieces(blocks)), western)


@lru_cache(maxsize=4)  # A parser may open its file several times.
def _ask_library(sample: bytes, western: str) -> Guess:
    found = chardet.detect(
        sample,
        include_encodings=("utf-8", *_WIDE, "gb18030", "big5", western),
        no_match_encoding="utf-8",
        compat_names=False,
    )
    encoding = found["encoding"]
    is_unicode = encoding in ("utf-8", *_WIDE)
    is_weak = not is_unicode and found["confidence"] <= _WEAK_CONFIDENCE
    return Guess(encoding, sample, is_weak)


def _is_wide(opening: bytes) -> bool:
    return b"\0" in opening or opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _pieces(blocks: Iterable[bytes]) -> Iterator[bytes]:
    for block in blocks:
        for start in range(0, len(block), _PIECE_BYTES):
            yield block[start : start + _PIECE_BYTES]


def _sample(pieces: Iterator[bytes]) -> bytes:
    """The opening of UTF-16 or UTF-32, and otherwise the first distinct runs beyond ASCII."""
    opening = next(pieces, b"")
    if _is_wide(opening):
        return opening
    excerpts: dict[bytes, bytes] = {}
    size = 0
    for run, excerpt in islice(_runs(chain([opening], pieces)), _MAX_RUNS):
        if run not in excerpts:
            excerpts[run] = excerpt
            size += len(excerpt)
        if size >= _SAMPLE_BYTES:
            break
    # The library would take an opening such as the BM of `BMI ≥ 30` for the mark of a picture.
    return b"".join(b"\n" + excerpt for excerpt in excerpts.values())


def _runs(pieces: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Each run of bytes beyond ASCII: alone, and with a little of the ASCII around it."""
    unfinished = b""  # This is the run that the last piece ended in.
    for piece in pieces:
        data = unfinished + piece
        unfinished = b""
        if data.isascii():
            continue
        for run in _RUN.finditer(data):
            if run.end() == len(data) and len(run[0]) < _SAMPLE_BYTES:
                unfinished = _excerpt(data, run)
            else:
                yield run[0], _excerpt(data, run)
    for run in _RUN.finditer(unfinished):
        yield run[0], _excerpt(unfinished, run)


def _excerpt(data: bytes, run: re.Match[bytes]) -> bytes:
    context = _CONTEXT_OF_A_WORD if _WORD.search(run[0]) else _CONTEXT_OF_A_SIGN
    before = data[max(0, run.start() - context) : run.start()]
    after = data[run.end() : run.end() + context]
    return before.translate(None, _BEYOND_ASCII) + run[0] + after.translate(None, _BEYOND_ASCII)
