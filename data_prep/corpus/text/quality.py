"""Documents that are not worth training on. datatrove's Gopher filters would drop most Chinese."""

import re

import numpy as np
from numpy.typing import NDArray

from data_prep.corpus.matching.runs import opens_run
from data_prep.corpus.matching.units import LONGEST_GRAM, Units

_FEWEST_UNITS_TO_JUDGE = 50  # A shorter text is never called repetitive.
_LEAST_DISTINCT = 0.3  # At least this share of a text's grams must be distinct.
# What a failed decoding or OCR leaves: replacement and private-use characters, loose accents,
# UTF-8 read as Latin-1 or GBK, and Roman numerals inside words.
_DAMAGE = re.compile(
    "[\ufffd\ue000-\uf8ffˉ¨ˇ˙˚]|Ã[\xa0-\xbf]|â€|锟斤拷|烫烫烫|[Ⅰ-Ⅻ](?<=[a-z].)[a-z]"
)
_MOST_DAMAGE = 0.004  # A text may have this many such marks per character.
_LEAST_LETTERS = 0.35  # Letters and digits must be this share of the visible characters.


def faults(texts: list[str], units: Units) -> list[str]:
    """For each text, the reason to drop it, or an empty string."""
    unit_counts = units.counts.tolist()
    letter_counts = units.letters.tolist()
    repetitive = _repetitive(units).tolist()
    reasons = []
    for number, text in enumerate(texts):
        if unit_counts[number] == 0:
            reasons.append("empty")
        elif _has_few_letters(text, letter_counts[number]) or _is_damaged(text):
            reasons.append("garbled")
        elif repetitive[number]:
            reasons.append("repetition")
        else:
            reasons.append("")
    return reasons


def _repetitive(units: Units) -> NDArray[np.bool_]:
    """For each text, whether too few of its grams are distinct."""
    # 1. Make a key of the text's number (24 bits) and the top of the gram's hash (40 bits).
    owners = units.owners.astype(np.uint64) << np.uint64(40)
    grams = units.grams(LONGEST_GRAM) >> np.uint64(24)
    keys = np.sort(owners | grams)

    # 2. Count the distinct keys of each text.
    distinct_keys = keys[opens_run(keys)]
    distinct_owners = (distinct_keys >> np.uint64(40)).astype(np.int64)
    distinct = np.bincount(distinct_owners, minlength=len(units.counts))
    long_enough = units.counts >= _FEWEST_UNITS_TO_JUDGE
    repetitive: NDArray[np.bool_] = long_enough & (distinct < _LEAST_DISTINCT * units.counts)
    return repetitive


def _has_few_letters(text: str, letters: int) -> bool:
    if len(text) <= 40:
        return False
    visible = len(text) - text.count(" ") - text.count("\n")
    return letters < _LEAST_LETTERS * visible


def _is_damaged(text: str) -> bool:
    if text.isascii():
        return False
    marks = len(_DAMAGE.findall(text))
    return marks >= 3 and marks > _MOST_DAMAGE * len(text)
