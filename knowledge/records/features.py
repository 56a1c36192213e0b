"""What cases and queries are compared by: codes, their categories, and the words of diagnoses."""

import math
import re
from functools import lru_cache
from itertools import pairwise

from knowledge.records.icd import category
from knowledge.words import STOP_WORDS, words

CODE, WORD = "#", "~"  # a feature's first character says which of the two spaces it is in
_FILLER = STOP_WORDS | {"unspecified", "other", "without", "mention", "patient", "similar", "icd"}


def code_features(code: str, version: int) -> set[str]:
    """An ICD-10 code that could not be translated still meets its equals."""
    stem = category(code) if version == 9 else code[:3]
    return {f"{CODE}{version}:{code}", f"{CODE}{version}:{stem}"}


@lru_cache(maxsize=1 << 16)  # the same few thousand diagnoses recur
def word_features(text: str) -> frozenset[str]:
    """Pairs too, or heart block with renal failure would pass for heart failure."""
    text = re.sub(r"(?i)\btype (ii?)\b", lambda match: f"type {len(match[1])}", text)
    text = re.sub(r"^ICD-\d+ .*", "", text)  # stands for a code that has no title
    keys = [word.key for word in words(text) if word.key not in _FILLER]
    return frozenset(WORD + key for key in (*keys, *map(" ".join, pairwise(keys))))


def rarity(cases_with: int, cases: int) -> float:
    return math.log(1 + cases / cases_with)
