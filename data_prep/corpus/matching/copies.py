"""Among similar documents, find those that say nothing more than one that is kept.

A family may be a million documents from one template. So each is compared with a few others only,
which are looked up by its own words.

The same paragraphs in another order are no copy, since each may mean the drug named before it.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain

from data_prep.corpus.matching.excerpts import is_excerpt, openings
from data_prep.corpus.matching.wording import Wording

_FEW = 8
_HEADER_LINES = 3  # In a large family, an original is found behind this many lines or sentences.


def near_originals(family: Sequence[Wording]) -> list[int]:
    """For each text, an earlier one that is kept and says all that it says, or -1.

    A copy is checked against that very text, so a chain of small changes loses nothing.
    """
    index = _Beginnings(family if len(family) > _FEW else [])
    originals: list[int] = []
    first_kept: list[int] = []
    for number, text in enumerate(family):
        # Look for a text that holds this one. One that was dropped stands for its original.
        earlier = (other for other in index.starting_with(text.words) if other < number)
        kept = (other if originals[other] < 0 else originals[other] for other in earlier)
        holders = (other for other in chain(first_kept, kept) if is_excerpt(text, family[other]))
        original = next(holders, -1)
        originals.append(original)
        if original < 0 and len(first_kept) < _FEW:
            first_kept.append(number)
    return originals


class _Beginnings:
    """The texts in the order of a dictionary, with and without their first lines."""

    def __init__(self, texts: Sequence[Wording]) -> None:
        self._numbers: dict[str, int] = {}
        for number, text in enumerate(texts):
            for start in [0, *openings(text)[:_HEADER_LINES]]:
                self._numbers.setdefault(text.words[start:], number)
        self._sorted = sorted(self._numbers)

    def starting_with(self, words: str) -> Iterator[int]:
        first = bisect_left(self._sorted, words)
        for entry in self._sorted[first : first + _FEW]:
            if entry.startswith(words):
                yield self._numbers[entry]
