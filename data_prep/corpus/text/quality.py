"""Documents that are not worth training on. datatrove's Gopher filters would drop most Chinese."""

import re

import numpy as np

from data_prep.corpus.matching.units import LONGEST_GRAM, Units

_FEWEST_TO_JUDGE = 50  # units, for repetition
_LEAST_DISTINCT = 0.3
# What a failed decoding or OCR leaves: replacement and private-use characters, loose accents,
# UTF-8 read as Latin-1 or GBK, and Roman numerals inside words.
_DAMAGE = re.compile(
    "[\ufffd\ue000-\uf8ffˉ¨ˇ˙˚]|Ã[\xa0-\xbf]|â€|锟斤拷|烫烫烫|[Ⅰ-Ⅻ](?<=[a-z].)[a-z]"
)
_MOST_DAMAGE = 0.004  # marks a character
_LEAST_LETTERS = 0.35  # of the characters that are no spaces


def faults(texts: list[str], units: Units) -> list[str]:
    """For each text, the reason to drop it, or nothing."""
    grams = units.grams(LONGEST_GRAM) >> np.uint64(24)
    keys = np.sort(units.owners.astype(np.uint64) << np.uint64(40) | grams)
    firsts = keys[np.concatenate([[True], keys[1:] != keys[:-1]])[: len(keys)]]
    distinct = np.bincount((firsts >> np.uint64(40)).astype(np.int64), minlength=len(texts))
    repeats = (units.counts >= _FEWEST_TO_JUDGE) & (distinct < _LEAST_DISTINCT * units.counts)
    return [
        "empty" if not count else "garbled" if _garbled(text, letters) else "repetition" * repeated
        for text, count, letters, repeated in zip(
            texts, units.counts.tolist(), units.letters.tolist(), repeats.tolist(), strict=True
        )
    ]


def _garbled(text: str, letters: int) -> bool:
    if len(text) > 40 and letters < _LEAST_LETTERS * (
        len(text) - text.count(" ") - text.count("\n")
    ):
        return True
    marks = 0 if text.isascii() else len(_DAMAGE.findall(text))
    return marks >= 3 and marks > _MOST_DAMAGE * len(text)
