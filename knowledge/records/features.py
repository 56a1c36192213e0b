"""What cases and queries are compared by: codes, their categories, and the words of diagnoses."""

import math
import re
from functools import lru_cache
from itertools import pairwise

from knowledge.records.icd import stem
from knowledge.words import STOP_WORDS, words

# A feature's first character says whether it comes from a code or from words.
CODE = "#"
WORD = "~"
SPACES = (CODE, WORD)  # A case has a vector, and so a norm, in each.
_FILLER = STOP_WORDS | {"unspecified", "other", "without", "mention", "patient", "similar", "icd"}


def space_of(feature: str) -> int:
    return SPACES.index(feature[0])


def code_features(code: str, version: int) -> set[str]:
    """The code and its category. An untranslated ICD-10 code matches other ICD-10 codes only."""
    return {f"{CODE}{version}:{code}", f"{CODE}{version}:{stem(code, version)}"}


@lru_cache(maxsize=1 << 16)  # The same few thousand diagnoses recur.
def word_features(text: str) -> frozenset[str]:
    """The words and their adjacent pairs.

    Without the pairs, heart block with renal failure would pass for heart failure.
    """
    # Write `type II` as `type 2`.
    text = re.sub(r"(?i)\btype (ii?)\b", lambda match: f"type {len(match[1])}", text)
    # A text such as `ICD-9 401.9` only stands in for a missing title.
    text = re.sub(r"^ICD-\d+ .*", "", text)
    keys = [word.key for word in words(text) if word.key not in _FILLER]
    pairs = [f"{left} {right}" for left, right in pairwise(keys)]
    return frozenset(WORD + key for key in (*keys, *pairs))


def rarity(cases_with: int, cases: int) -> float:
    return math.log(1 + cases / cases_with)
