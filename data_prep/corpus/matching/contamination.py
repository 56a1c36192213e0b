"""Find benchmark questions in documents, with or without their answers and in any option order.

datatrove's step looks for n-grams of question and answer together, so it misses a bare question.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from data_prep.corpus.matching.units import Hashes, Units, ngrams
from data_prep.corpus.text.cleaning import clean
from data_prep.readers import fields as keys
from data_prep.readers.document import Unreadable
from data_prep.readers.fields import Fields, as_text
from data_prep.readers.options import inline_options, listed_options
from data_prep.readers.reading import holds_records, read_documents, read_records

_GRAM = 3
# A question's size counts a Han character as 1 and a word as 2.
_LONG, _DISTINCTIVE, _SHORTEST = 40, 16, 6
_SHARE = 0.75  # of a long question's grams, close together
_ANCHORS_LONG, _ANCHORS_NEEDED, _ANCHORS_SHORT = 16, 7, 3
_FILTER_BITS = 24
_BOUNDARY = re.compile("[\n\x01。？！?!:：]|\\.\\s|\\d[.．、)）]|\\(\\s*\\)|（\\s*）")


@dataclass
class _Stem:
    units: Hashes
    size: int
    origin: str
    option_sets: list[list[bytes]] = field(default_factory=list)  # of all the questions with it


class Questions:
    def __init__(self, files: Sequence[Path]) -> None:
        self.count = 0
        stems: dict[bytes, _Stem] = {}
        for path in files:
            for origin, text, options in _questions(path):
                units = Units([clean(part) for part in (text, *options)])
                own = units.hashes[units.of(0)].copy()
                size = len(own) + int(units.is_word[units.of(0)].sum())
                stem = stems.setdefault(own.tobytes(), _Stem(own, size, origin))
                spelled = (units.hashes[units.of(n + 1)].tobytes() for n in range(len(options)))
                stem.option_sets.append(list(filter(None, spelled)))
                self.count += 1
        self._stems = [stem for stem in stems.values() if stem.size]
        self._labels = Units(["a b"]).hashes[:2]
        self._index()

    def _index(self) -> None:
        """A document is compared with a question only if it has some of its rarest grams."""
        grams = [_grams(stem) for stem in self._stems]
        frequency = Counter(gram for each in grams for gram in each)
        anchors, owners, needed = [], [], []
        for number, (stem, each) in enumerate(zip(self._stems, grams, strict=True)):
            long = stem.size >= _LONG
            rarest = sorted(each, key=lambda gram: (frequency[gram], gram))
            rarest = rarest[: _ANCHORS_LONG if long else _ANCHORS_SHORT]
            anchors += rarest
            owners += [number] * len(rarest)
            needed.append(min(len(rarest), _ANCHORS_NEEDED) if len(stem.units) >= _GRAM else 1)
        self.too_short = sum(
            len(s.option_sets) for s, g in zip(self._stems, grams, strict=True) if not g
        )
        order = np.argsort(np.array(anchors, np.uint64), kind="stable")
        self._anchors, self._owners = (
            np.array(anchors, np.uint64)[order],
            np.array(owners, int)[order],
        )
        self._needed = np.array(needed)
        self._filter = np.zeros(1 << _FILTER_BITS, bool)
        self._filter[self._anchors >> np.uint64(64 - _FILTER_BITS)] = True

    def found_in(self, units: Units) -> dict[int, str]:
        """For each text that holds a question, where that question is from."""
        grams = units.grams(_GRAM)
        maybe = np.flatnonzero(self._filter[grams >> np.uint64(64 - _FILTER_BITS)])
        first, last = (
            np.searchsorted(self._anchors, grams[maybe], side) for side in ("left", "right")
        )
        hit, width = first < last, len(self._anchors) + 1
        texts, first = np.divmod(np.unique(units.owners[maybe[hit]] * width + first[hit]), width)
        sizes = np.searchsorted(self._anchors, self._anchors[first], "right") - first
        postings = np.arange(sizes.sum()) + np.repeat(first - (sizes.cumsum() - sizes), sizes)
        pairs, hits = np.unique(
            np.repeat(texts, sizes) * width + self._owners[postings], return_counts=True
        )
        found: dict[int, str] = {}
        for pair in pairs[hits >= self._needed[pairs % width]].tolist() if len(pairs) else ():
            text, number = divmod(pair, width)
            stem = self._stems[number]
            if text not in found and (_nearly_holds if stem.size >= _LONG else self._holds)(
                units, text, stem
            ):
                found[text] = stem.origin
        return found

    def _holds(self, units: Units, text: int, stem: _Stem) -> bool:
        """A short question must stand whole. Many share one, such as `Which is true?`."""
        span = units.of(text)
        data, wanted, at = units.hashes[span].tobytes(), stem.units.tobytes(), -1
        while (at := data.find(wanted, at + 1)) >= 0:
            start, end = span.start + at // 8, span.start + at // 8 + len(stem.units)
            after = units.hashes[end : min(end + 300, span.stop)]
            following = after.tobytes()
            if any(
                2 * sum(o in following for o in each) > len(each) > 1 for each in stem.option_sets
            ):
                return True
            lettered = (
                len(after) > 2 and after[0] == self._labels[0] and self._labels[1] in after[:60]
            )
            if lettered and all(stem.option_sets):
                continue  # the same words, but another question
            gaps = (
                units.text[units.places[n - 1] : units.places[n] + 1] for n in (start, end) if n
            )
            if stem.size >= _DISTINCTIVE or (
                stem.size >= _SHORTEST and all(map(_BOUNDARY.search, gaps))
            ):
                return True
        return False


def _nearly_holds(units: Units, text: int, stem: _Stem) -> bool:
    wanted, grams = ngrams(stem.units, _GRAM), ngrams(units.hashes[units.of(text)], _GRAM)
    at = np.flatnonzero(np.isin(grams, wanted))
    if len(at) < _SHARE * len(wanted):
        return False
    near = np.searchsorted(at, at + 2 * len(wanted)) - np.arange(len(at))
    window = grams[at[near.argmax() :][: near.max()]]
    return bool(np.isin(wanted, window).mean() >= _SHARE)


def _grams(stem: _Stem) -> set[int]:
    """Those of its options, for a question of fewer words than a gram has."""
    if len(stem.units) >= _GRAM:
        return set(ngrams(stem.units, _GRAM).tolist())
    options = (np.frombuffer(option, np.uint64) for each in stem.option_sets for option in each)
    return {gram for option in options for gram in ngrams(option, _GRAM).tolist()}


def _questions(path: Path) -> Iterator[tuple[str, str, list[str]]]:
    """(origin, question, options). A file of prose has a question on each line."""
    if not holds_records(path):
        lines = (line for document in read_documents(path) for line in document.text.split("\n"))
        yield from ((path.name, line, []) for line in lines if line.strip())
        return
    any_found = False
    for record in read_records(path):
        fields, origin = Fields(record.fields), f"{path.name}, {record.place}"
        for text in filter(
            None,
            (
                as_text(fields.get(*keys.QUESTION, "body", "text")),
                as_text(fields.get("description")) if fields.get("qapairs") else "",
            ),
        ):
            any_found, (stem, inline) = True, inline_options(text)
            options = listed_options(fields)
            yield origin, text if options else stem, list((options or inline).values())
    if not any_found:
        raise Unreadable(path, "no record has a `question`, so it cannot be excluded")
