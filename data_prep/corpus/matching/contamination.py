"""Find benchmark questions in documents, with or without their answers and in any option order.

datatrove's step looks for n-grams of question and answer together, so it misses a bare question.

A stem is a question without its options. Its anchors are its rarest grams. An index of the anchors
names the few stems that a text might hold, and only those are compared with the text.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from data_prep.corpus.matching.benchmark_files import read_excluded
from data_prep.corpus.matching.runs import places_in_runs
from data_prep.corpus.matching.units import Hashes, Units, ngrams
from data_prep.corpus.text.cleaning import clean

_GRAM = 3
_HASH_BYTES = 8

# Sizes of stems. A Han character counts as 1, and a word as 2.
_LONG = 40  # From this size, a stem is found even if it was edited a little.
_DISTINCTIVE = 16  # From this size, it is found wherever it stands whole.
_SHORTEST = 6  # From this size, it is found if it is a sentence. A smaller one needs its options.

_SHARE = 0.75  # A text must have this share of a long stem's grams, close together.
_ANCHORS_OF_LONG = 16
_ANCHORS_OF_SHORT = 3
_ANCHORS_NEEDED = 7
_FILTER_BITS = 24
_OPTIONS_WITHIN = 300  # The options are looked for in this many units after the stem.
_SECOND_LETTER_WITHIN = 60
_BOUNDARY = re.compile("[\n\x01。？！?!:：]|\\.\\s|\\d[.．、)）]|\\(\\s*\\)|（\\s*）")


@dataclass
class _Stem:
    hashes: Hashes
    size: int
    origin: str
    # Each question with this stem has its own options. An option is the bytes of its units' hashes.
    option_sets: list[list[bytes]] = field(default_factory=list)


class Questions:
    """The questions of some benchmark files. `too_short` counts those that cannot be looked for."""

    def __init__(self, files: Sequence[Path]) -> None:
        stems = _read_stems(files)
        self.count = sum(len(stem.option_sets) for stem in stems)
        self._stems = [stem for stem in stems if stem.size]
        grams = [_grams(stem) for stem in self._stems]
        self.too_short = 0
        for stem, own_grams in zip(self._stems, grams, strict=True):
            if not own_grams:
                self.too_short += len(stem.option_sets)
        self._index = _AnchorIndex(self._stems, grams)
        self._letter_a, self._letter_b = Units(["a b"]).hashes[:2]

    def found_in(self, units: Units) -> dict[int, str]:
        """For each text that holds a question, by its number, where that question is from."""
        origins: dict[int, str] = {}
        for text, stem_number in self._index.candidates(units):
            if text in origins:
                continue
            stem = self._stems[stem_number]
            if stem.size >= _LONG:
                holds = _holds_most_of(units, text, stem)
            else:
                holds = self._holds_whole(units, text, stem)
            if holds:
                origins[text] = stem.origin
        return origins

    def _holds_whole(self, units: Units, text: int, stem: _Stem) -> bool:
        """A short stem must stand whole. Many questions share one, such as `Which is true?`."""
        span = units.of(text)
        for start in _occurrences(units, span, stem):
            end = start + len(stem.hashes)
            following = units.hashes[end : min(end + _OPTIONS_WITHIN, span.stop)]

            # 1. If its own options follow, it is the question.
            if _has_most_options(following, stem):
                return True

            # 2. If other options follow, it is another question in the same words.
            if self._starts_options(following) and all(stem.option_sets):
                continue

            # 3. Otherwise the words alone must be telling enough.
            if stem.size >= _DISTINCTIVE:
                return True
            if stem.size >= _SHORTEST and _at_boundary(units, start) and _at_boundary(units, end):
                return True
        return False

    def _starts_options(self, following: Hashes) -> bool:
        """Whether these units read as `A. ... B. ...`."""
        if len(following) <= 2 or following[0] != self._letter_a:
            return False
        return self._letter_b in following[:_SECOND_LETTER_WITHIN]


class _AnchorIndex:
    """A sorted list of anchors. An anchor has one entry for each stem that it belongs to."""

    def __init__(self, stems: Sequence[_Stem], grams: Sequence[set[int]]) -> None:
        # 1. Count the stems that have each gram.
        frequency: Counter[int] = Counter()
        for own_grams in grams:
            frequency.update(own_grams)

        # 2. Take each stem's rarest grams, and settle how many of them a text must have.
        anchors: list[int] = []
        owners: list[int] = []
        needed: list[int] = []
        for number, (stem, own_grams) in enumerate(zip(stems, grams, strict=True)):
            limit = _ANCHORS_OF_LONG if stem.size >= _LONG else _ANCHORS_OF_SHORT
            rarest = sorted(own_grams, key=lambda gram: (frequency[gram], gram))[:limit]
            anchors += rarest
            owners += [number] * len(rarest)
            from_options = len(stem.hashes) < _GRAM
            needed.append(1 if from_options else min(len(rarest), _ANCHORS_NEEDED))

        # 3. Sort the entries for binary search.
        unsorted = np.array(anchors, np.uint64)
        order = np.argsort(unsorted, kind="stable")
        self._anchors = unsorted[order]
        self._owners = np.array(owners, int)[order]
        self._needed = np.array(needed, int)

        # 4. Mark the top bits of each anchor. One look-up then rules out most other grams.
        self._filter = np.zeros(1 << _FILTER_BITS, bool)
        self._filter[_top_bits(self._anchors)] = True

    def candidates(self, units: Units) -> Iterator[tuple[int, int]]:
        """The numbers of each text and stem such that the text has enough of the stem's anchors."""
        # 1. Find the grams that are anchors, and the first entry of each.
        grams = units.grams(_GRAM)
        likely = np.flatnonzero(self._filter[_top_bits(grams)])
        first_entries = np.searchsorted(self._anchors, grams[likely], "left")
        is_anchor = first_entries < np.searchsorted(self._anchors, grams[likely], "right")
        texts = units.owners[likely[is_anchor]]
        first_entries = first_entries[is_anchor]

        # 2. Count an anchor once for a text. Two numbers are joined into one for np.unique.
        base = len(self._anchors) + 1
        texts, first_entries = np.divmod(np.unique(texts * base + first_entries), base)

        # 3. Give each text the stems of all the entries of its anchors.
        entry_ends = np.searchsorted(self._anchors, self._anchors[first_entries], "right")
        entry_counts = entry_ends - first_entries
        entries = np.repeat(first_entries, entry_counts) + places_in_runs(entry_counts)
        texts = np.repeat(texts, entry_counts)
        stems = self._owners[entries]

        # 4. Keep each text and stem that met often enough.
        pairs, anchors_found = np.unique(texts * base + stems, return_counts=True)
        texts, stems = np.divmod(pairs, base)
        enough = anchors_found >= self._needed[stems]
        return zip(texts[enough].tolist(), stems[enough].tolist(), strict=True)


def _top_bits(grams: Hashes) -> Hashes:
    return grams >> np.uint64(64 - _FILTER_BITS)


def _read_stems(files: Sequence[Path]) -> list[_Stem]:
    """Questions that differ only in their options share one stem."""
    stems: dict[bytes, _Stem] = {}
    for path in files:
        for question in read_excluded(path):
            # Text 0 is the stem, and the options follow it.
            units = Units([clean(part) for part in (question.stem, *question.options)])
            hashes = units.hashes[units.of(0)].copy()
            words = int(units.is_word[units.of(0)].sum())
            new_stem = _Stem(hashes=hashes, size=len(hashes) + words, origin=question.origin)
            stem = stems.setdefault(hashes.tobytes(), new_stem)

            options = []
            for number in range(1, len(question.options) + 1):
                if units.counts[number]:
                    options.append(units.hashes[units.of(number)].tobytes())
            stem.option_sets.append(options)
    return list(stems.values())


def _grams(stem: _Stem) -> set[int]:
    """A stem that is shorter than one gram is known by the grams of its options."""
    if len(stem.hashes) >= _GRAM:
        return set(ngrams(stem.hashes, _GRAM).tolist())
    grams: set[int] = set()
    for options in stem.option_sets:
        for option in options:
            grams.update(ngrams(np.frombuffer(option, np.uint64), _GRAM).tolist())
    return grams


def _holds_most_of(units: Units, text: int, stem: _Stem) -> bool:
    """Whether most of a long stem's grams lie close together in the text."""
    # 1. Find where the text has any of the stem's grams.
    wanted = ngrams(stem.hashes, _GRAM)
    grams = ngrams(units.hashes[units.of(text)], _GRAM)
    places = np.flatnonzero(np.isin(grams, wanted))
    if len(places) < _SHARE * len(wanted):
        return False

    # 2. Of the windows that are twice as long as the stem, take the one with most matches.
    window_ends = np.searchsorted(places, places + 2 * len(wanted))
    matches = window_ends - np.arange(len(places))
    best = matches.argmax()
    matched = grams[places[best : window_ends[best]]]

    # 3. The window must have enough of the stem's grams, and not just a few of them many times.
    return bool(np.isin(wanted, matched).mean() >= _SHARE)


def _occurrences(units: Units, span: slice, stem: _Stem) -> Iterator[int]:
    """Each unit of `span` at which the whole stem starts."""
    haystack = units.hashes[span].tobytes()
    needle = stem.hashes.tobytes()
    offset = haystack.find(needle)
    while offset >= 0:
        yield span.start + offset // _HASH_BYTES
        offset = haystack.find(needle, offset + 1)


def _has_most_options(following: Hashes, stem: _Stem) -> bool:
    """Whether these units hold over half the options of one of the stem's questions."""
    haystack = following.tobytes()
    for options in stem.option_sets:
        present = sum(option in haystack for option in options)
        if len(options) > 1 and present > len(options) / 2:
            return True
    return False


def _at_boundary(units: Units, unit: int) -> bool:
    """Whether a sentence, a line or a numbered item ends just before this unit."""
    if unit == 0:
        return True
    gap = units.text[units.places[unit - 1] : units.places[unit] + 1]
    return _BOUNDARY.search(gap) is not None
