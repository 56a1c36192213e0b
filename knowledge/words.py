"""The words of a text, for matching names and queries without any model."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from knowledge.scripts import simplified
from tcrag_core.text.language import HAN

_WORD = re.compile(f"[{HAN}]|[^\\W_{HAN}]+\\+?(?:['’]s\\b)?")
_HAN_WORD = re.compile(f"[{HAN}]")
STOP_WORDS = frozenset(
    "a about all an and any are as at be been but by can could did do doe for from had has have "  # noqa: SIM905
    "how i if in into is it its may me my no not of on or should so than that the their there "
    "these they this to up was we were what when where which who why will with would you your "
    "的 了 是 有 吗 呢 和 与 或 及 我 你 他 她 什 么 怎 哪 些 请 问 会 能 要 在 该".split()
)
_STEM_LETTERS = 5
_CACHED_WORDS = 16384
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii", "xiii")
ARABIC = {numeral: str(number) for number, numeral in enumerate(_NUMERALS, start=1)}
NUMBERED_KINDS = ("type", "class", "stage", "grade", "phase", "factor")  # as in type II


class Word(NamedTuple):
    key: str  # folded: no case, width, accent, plural, possessive or traditional character
    start: int
    end: int


def words(text: str) -> list[Word]:
    """Each Han character counts as a word, so that no segmenter can hide a drug's name."""
    return [Word(_fold(match[0]), *match.span()) for match in _WORD.finditer(text)]


def is_han(key: str) -> bool:
    return _HAN_WORD.fullmatch(key) is not None


def terms(text: str) -> set[str]:
    """Han characters, their pairs, and five-letter stems, so that `treats` matches `treatment`."""
    keys = [word.key for word in words(text)]
    han_pairs = {left + right for left, right in pairwise(keys) if is_han(left) and is_han(right)}
    stems = {key[:_STEM_LETTERS] for key in keys if key not in STOP_WORDS}
    return han_pairs | stems


@lru_cache(_CACHED_WORDS)
def _fold(word: str) -> str:
    if not word.isascii():
        decomposed = unicodedata.normalize("NFKD", word.replace("’", "'"))
        unaccented = "".join(char for char in decomposed if char.isalnum() or char in "+'")
        word = simplified(unaccented or word)
    word = word.casefold().removesuffix("'s")
    is_plural = len(word) > 3 and word[-1] == "s" and not word.endswith(("ss", "us", "is"))
    return word[:-1] if is_plural else word
