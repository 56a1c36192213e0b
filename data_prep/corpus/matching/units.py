"""Many texts at once as hashed units. A unit is a word, or a single Han character.

Case, width and punctuation are ignored. No word segmenter is needed, and no Python loop runs
over the text, which is what makes the steps on top of this fast.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from data_prep.corpus.matching.runs import run_starts
from tcrag_core.text.language import HAN

Hashes = NDArray[np.uint64]
LONGEST_GRAM = 8
_PADDING = "\x01" * LONGEST_GRAM  # These units stand between two texts, so no gram spans both.
_SIGNS = "+<>≤≥"  # These are units too, since HBsAg(+) is not HBsAg(-).
_CODE_POINTS = 0x30000  # A character above these counts as a space.
_PRIME = np.uint64(0x9E3779B97F4A7C15)

# The classes of characters. Class 0 separates units, and is part of none.
_LETTER = 1  # Letters and digits that touch each other make a word.
_SINGLE = 2  # The character is a unit by itself.


def mixed(values: Hashes) -> Hashes:
    """SplitMix64's finaliser: every bit of the result depends on every bit of the value."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


@cache
def _character_tables() -> tuple[NDArray[np.uint8], Hashes]:
    """By code point: the character's class, and its hash once case and width are folded."""
    classes = np.zeros(_CODE_POINTS, np.uint8)
    folded = np.arange(_CODE_POINTS, dtype=np.uint64)
    characters = np.arange(_CODE_POINTS, dtype="<u4").tobytes().decode("utf-32-le", "replace")
    for run in re.finditer(f"[{HAN}{_SIGNS}\x01]+", characters):
        classes[run.start() : run.end()] = _SINGLE
    for letter in re.finditer(f"[^\\W_{HAN}]", characters[:0x10000]):
        plain = unicodedata.normalize("NFKC", letter[0]).casefold()
        classes[letter.start()] = _LETTER
        folded[letter.start()] = ord(plain[0])
    for wide_sign in "＋＜＞":
        classes[ord(wide_sign)] = _SINGLE
        folded[ord(wide_sign)] = ord(unicodedata.normalize("NFKC", wide_sign))
    return classes, mixed(folded)


class Units:
    """The units of some texts. No text may hold U+0001, which cleaning removes.

    `text` is all the texts, joined by padding. The arrays are:

    - for each unit, padding included: `hashes`, `is_word`, and `places`, where it starts in `text`;
    - for each text: `starts`, its first unit; `counts`, its number of units; and `letters`, its
      number of characters that are part of a unit;
    - for each unit that is not padding: `owners`, the number of its text.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self.text = _PADDING.join([*texts, _PADDING])
        class_of, hash_of = _character_tables()

        # 1. Keep the characters that are part of a unit.
        points = np.frombuffer(self.text.encode("utf-32-le", "replace"), "<u4")
        points = np.where(points < _CODE_POINTS, points, ord(" "))
        kept_places = np.flatnonzero(class_of[points])
        points = points[kept_places]

        # 2. Find the first character of each unit. A letter straight after a letter is not one.
        is_letter = class_of[points] == _LETTER
        continues_word = is_letter[1:] & is_letter[:-1] & (np.diff(kept_places) == 1)
        firsts = np.flatnonzero(np.concatenate([[True], ~continues_word]))
        self.places = kept_places[firsts]
        self.is_word = is_letter[firsts]

        # 3. Hash each unit: the sum of its characters' hashes, weighted by their place in it.
        unit_lengths = np.diff(firsts, append=len(points))
        place_in_unit = np.arange(len(points)) - np.repeat(firsts, unit_lengths)
        weights = mixed(np.arange(1, 65, dtype=np.uint64)) | np.uint64(1)
        self.hashes: Hashes = np.add.reduceat(hash_of[points] * weights[place_in_unit & 63], firsts)

        # 4. Work out which units belong to which text.
        padded_lengths = np.array([len(text) + LONGEST_GRAM for text in texts], dtype=np.int64)
        padded_ends = padded_lengths.cumsum()
        self.starts = np.searchsorted(self.places, run_starts(padded_lengths))
        self.counts = np.searchsorted(self.places, padded_ends - LONGEST_GRAM) - self.starts
        kept_so_far = np.searchsorted(kept_places, padded_ends)
        self.letters = np.diff(kept_so_far, prepend=0) - LONGEST_GRAM
        self.owners = np.repeat(np.arange(len(texts)), self.counts)
        self._not_padding = np.arange(len(self.owners)) + self.owners * LONGEST_GRAM

    def of(self, index: int) -> slice:
        """Where one text's units are in `hashes`."""
        return slice(self.starts[index], self.starts[index] + self.counts[index])

    def grams(self, length: int) -> Hashes:
        """The gram that starts at each unit that is not padding, in step with `owners`."""
        grams: Hashes = ngrams(self.hashes, length)[self._not_padding]
        return grams


def ngrams(hashes: Hashes, length: int) -> Hashes:
    """One hash for every `length` neighbouring units."""
    count = max(len(hashes) - length + 1, 0)
    grams = hashes[:count].copy()
    for offset in range(1, length):
        grams *= _PRIME
        grams += hashes[offset : offset + count]
    return mixed(grams)
