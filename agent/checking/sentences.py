"""Where the clauses of a sentence lie, and its plain form, in English and Chinese."""

import re
import unicodedata
from functools import cache

from tcrag_core.text.sentences import Stretch

_CLAUSE_END = re.compile(r"(?<!\d),|,(?!\d)|[;，；]|\b(?:but|whereas|while)\b|但是?")


def clause_stretches(text: str, sentence: Stretch) -> list[Stretch]:
    """They cover the whole sentence. Each ends with its comma or its conjunction."""
    ends = [ending.end() for ending in _CLAUSE_END.finditer(text, *sentence)]
    starts = [sentence.start, *ends]
    return [Stretch(*bounds) for bounds in zip(starts, [*ends, sentence.end], strict=True)]


def folded(text: str) -> str:
    """Lower case and plain forms, such as `2` for `２`. Every character keeps its offset."""
    if text.isascii():
        return text.lower()
    return "".join(map(_folded_character, text))


@cache
def _folded_character(character: str) -> str:
    plain = unicodedata.normalize("NFKC", character).lower()
    return plain if len(plain) == 1 else character
