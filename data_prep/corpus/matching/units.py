"""Many texts at once as hashed units: words, and single Han characters.

Case, width and punctuation are ignored. No word segmenter is needed, and no Python loop runs
over the text, which is what makes the steps on top of this fast.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from tcrag_core.text.language import HAN

Hashes = NDArray[np.uint64]
LONGEST_GRAM = 8
_PADDING = "\x01" * LONGEST_GRAM  # units between two texts, so that no gram spans both
_SIGNS = "+<>≤≥"  # HBsAg(+) is not HBsAg(-)
_CHARACTERS = 0x30000
_LETTER, _SINGLE = 1, 2  # and 0 for a separator
_PRIME = np.uint64(0x9E3779B97F4A7C15)


def mixed(values: Hashes) -> Hashes:
    """SplitMix64's finaliser: every bit of the result depends on every bit of the value."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


@cache
def _tables() -> tuple[NDArray[np.uint8], Hashes]:
    """Each character's class, and the hash of its folded form."""
    classes, folded = np.zeros(_CHARACTERS, np.uint8), np.arange(_CHARACTERS, dtype=np.uint64)
    every = np.arange(_CHARACTERS, dtype="<u4").tobytes().decode("utf-32-le", "replace")
    for run in re.finditer(f"[{HAN}{_SIGNS}\x01]+", every):
        classes[slice(*run.span())] = _SINGLE
    for letter in re.finditer(f"[^\\W_{HAN}]", every[:0x10000]):
        classes[letter.start()] = _LETTER
        folded[letter.start()] = ord(unicodedata.normalize("NFKC", letter[0]).casefold()[0])
    for wide in "＋＜＞":
        classes[ord(wide)], folded[ord(wide)] = _SINGLE, ord(unicodedata.normalize("NFKC", wide))
    return classes, mixed(folded)


class Units:
    def __init__(self, texts: Sequence[str]) -> None:
        """No text may hold U+0001, which cleaning removes."""
        self.text = _PADDING.join([*texts, _PADDING])
        class_of, hash_of = _tables()
        points = np.frombuffer(self.text.encode("utf-32-le", "replace"), "<u4")
        points = np.where(points < _CHARACTERS, points, 32)
        at = np.flatnonzero(class_of[points])
        points = points[at]
        letter = class_of[points] == _LETTER
        goes_on = letter[1:] & letter[:-1] & (np.diff(at) == 1)
        firsts = np.flatnonzero(np.concatenate([[True], ~goes_on]))
        within = np.arange(len(at)) - np.repeat(firsts, np.diff(firsts, append=len(at)))
        weights = mixed(np.arange(1, 65, dtype=np.uint64)) | np.uint64(1)
        self.hashes: Hashes = np.add.reduceat(hash_of[points] * weights[within & 63], firsts)
        self.places = at[firsts]  # where in `text` each unit starts
        self.is_word = letter[firsts]
        sizes = np.array([len(text) + LONGEST_GRAM for text in texts], dtype=np.int64)
        self.starts = np.searchsorted(self.places, sizes.cumsum() - sizes)
        self.counts = np.searchsorted(self.places, sizes.cumsum() - LONGEST_GRAM) - self.starts
        ends = np.searchsorted(at, sizes.cumsum())
        self.letters = np.diff(ends, prepend=0) - LONGEST_GRAM  # and digits, in each text
        self.owners = np.repeat(np.arange(len(texts)), self.counts)  # the text of each real unit
        self._real = np.arange(len(self.owners)) + self.owners * LONGEST_GRAM

    def of(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index] + self.counts[index])

    def grams(self, length: int) -> Hashes:
        """The gram that starts at each real unit, in step with `owners`."""
        grams: Hashes = ngrams(self.hashes, length)[self._real]
        return grams


def ngrams(hashes: Hashes, length: int) -> Hashes:
    count = max(len(hashes) - length + 1, 0)
    grams = hashes[:count].copy()
    for offset in range(1, length):
        grams *= _PRIME
        grams += hashes[offset : offset + count]
    return mixed(grams)
