"""Link a query to entities through a dictionary of their names, kept in SQLite.

It takes the longest names and aliases first. It ignores case, accents, plurals, the Chinese script,
a symbol's hyphen (IL6) and the kind of numeral (type II). It then takes phrases that make up half
of a name, unless that name is of another kind, as hepatitis A is for hepatitis B. A mention that
W2NER finds is linked to the shortest names that contain it.

Gene symbols such as SET, and names of one character, count only when they are typed in capitals or
when nothing else is named.
"""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise
from typing import NamedTuple

from knowledge.entities.spellings import run_keys, spellings
from knowledge.words import ARABIC, NUMBERED_KINDS, STOP_WORDS, Word, is_han, words

Recogniser = Callable[[str], Sequence[tuple[int, int]]]  # text -> the spans of its mentions
Allows = Callable[[str, int], bool]  # whether a key may be used as a name of an entity

# A qualifier tells one kind of a disease from another: type 2, hepatitis B, chronic.
_QUALIFIER = re.compile(r"[a-z]?\d*|[ivx]{2,4}|acute|chronic|benign|malignant|[甲乙丙丁戊急慢]")
_MAX_NAME_WORDS = 24
_MAX_ENTITIES_A_NAME = 4
_MAX_PHRASE_WORDS = 6
_MAX_PARTIAL_LOOKUPS = 64
_CLOSEST_NAMES = 3


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    entities: tuple[int, ...]  # what it may mean, likeliest first


class _Phrase(NamedTuple):
    """A part of a query that may be part of a name."""

    start: int
    end: int
    stretch: int  # how many times as many words the name may have


def longest_first(mentions: Iterable[Mention]) -> list[Mention]:
    return sorted(mentions, key=lambda mention: mention.end - mention.start, reverse=True)


def name_key(name: str) -> str:
    """The key under which `write_names` stores a name."""
    return " ".join(word.key for word in words(name))


def write_names(database: sqlite3.Connection, names: Iterable[tuple[str, int]]) -> None:
    """Store (name or alias, entity) pairs. Where a name is shared, earlier pairs are preferred."""
    database.executescript(
        "CREATE TEMP TABLE unsorted (key, entity, weak);"
        "CREATE TABLE names (key TEXT, entity INTEGER, weak INTEGER);"
        "CREATE VIRTUAL TABLE name_words USING fts5"
        "  (key, content=names, columnsize=0, tokenize=\"ascii tokenchars '+'\");"
    )
    database.executemany("INSERT INTO unsorted VALUES (?, ?, ?)", _name_rows(names))
    # The shortest go first, so that a search for part of a name meets the closest names first.
    database.executescript(
        "INSERT INTO names SELECT * FROM unsorted ORDER BY length(key), rowid;"
        "DROP TABLE unsorted;"
        "CREATE INDEX names_by_key ON names (key);"
        "INSERT INTO name_words (name_words) VALUES ('rebuild');"
    )


def _name_rows(names: Iterable[tuple[str, int]]) -> Iterator[tuple[str, int, bool]]:
    for name, entity in names:
        key = name_key(name)
        if key:
            yield key, entity, _is_weak(name)


class Linker:
    def __init__(self, database: sqlite3.Connection, recogniser: Recogniser | None = None) -> None:
        self._database = database
        self._recogniser = recogniser

    def link(self, query: str, allows: Allows | None = None) -> list[Mention]:
        """Whole names first, then phrases that are part of a name: `type 2 diabetes` (mellitus)."""
        whole = self.exact(query, allows)
        qualifiers = _query_qualifiers(query)
        partial: list[Mention] = []
        phrases = self._phrases(query, has_names=bool(whole))
        for start, end, stretch in islice(phrases, _MAX_PARTIAL_LOOKUPS):
            is_inside_a_name = any(name.start <= start and end <= name.end for name in whole)
            overlaps_a_phrase = any(other.start < end and start < other.end for other in partial)
            if is_inside_a_name or overlaps_a_phrase:
                continue
            entities = self._containing(query[start:end], stretch, qualifiers, allows)
            if entities:
                partial.append(Mention(start, end, entities))
        return whole + partial

    def exact(self, text: str, allows: Allows | None = None) -> list[Mention]:
        """The longest names in the text, from left to right."""
        # 1. Look up every run of words that is short enough to be a name.
        tokens = words(text)
        spelt = spellings(text, tokens)
        keys = {}  # by the run's first word, and the word after its last
        for first in range(len(tokens)):
            furthest = min(first + _MAX_NAME_WORDS, len(tokens))
            for after in range(furthest, first, -1):
                keys[first, after] = run_keys(spelt, first, after)
        known = self._look_up((key for run in keys.values() for key in run), allows)

        # 2. The runs are in order, leftmost and then longest. Take each name that is still free.
        sure: list[Mention] = []
        doubtful: list[Mention] = []
        next_free = 0
        for (first, after), its_keys in keys.items():
            key = next((key for key in its_keys if key in known), None)
            if key is None or first < next_free:
                continue
            start = tokens[first].start
            end = tokens[after - 1].end
            # Capitals show that an everyday word is meant as a name, as with the gene WAS.
            in_capitals = text[start:end].isupper() and end - start > 1
            if key in STOP_WORDS and not in_capitals:
                continue
            strong = [entity for entity, weak in known[key].items() if in_capitals or not weak]
            if strong:
                sure.append(Mention(start, end, tuple(strong)[:_MAX_ENTITIES_A_NAME]))
            else:
                doubtful.append(Mention(start, end, tuple(known[key])[:_MAX_ENTITIES_A_NAME]))
            next_free = after

        # 3. Weak names count only in a text that has no others.
        return sure or doubtful

    def is_shared(self, name: str) -> bool:
        """Whether several entities have this name or alias, in any of its spellings."""
        tokens = words(name)
        known = self._look_up(run_keys(spellings(name, tokens), 0, len(tokens)), allows=None)
        return len({entity for entities in known.values() for entity in entities}) > 1

    def _look_up(self, keys: Iterable[str], allows: Allows | None) -> dict[str, dict[int, bool]]:
        """For each key that is a name: its entities, and whether it is a weak name of each."""
        rows = self._database.execute(
            "SELECT key, entity, weak FROM names WHERE key IN (SELECT value FROM json_each(?)) "
            "ORDER BY rowid",
            [json.dumps(list(set(keys)))],
        )
        known: dict[str, dict[int, bool]] = defaultdict(dict)
        for key, entity, weak in rows:
            if allows and not allows(key, entity):
                continue
            # An entity may have several spellings of one key. One strong spelling is enough.
            known[key][entity] = weak and known[key].get(entity, True)
        return known

    def _phrases(self, query: str, has_names: bool) -> Iterator[_Phrase]:
        """The recogniser's mentions may be any part of a name. Other phrases must be half of it."""
        if self._recogniser:
            for start, end in self._recogniser(query):
                yield _Phrase(start, end, stretch=_MAX_NAME_WORDS)
        for start, end in _spans_without_stop_words(query, has_names):
            yield _Phrase(start, end, stretch=2)

    def _containing(
        self, phrase: str, stretch: int, qualifiers: set[str], allows: Allows | None
    ) -> tuple[int, ...]:
        """The entities of the three shortest names that hold `phrase`, if those names fit it."""
        tokens = words(phrase)
        keys = run_keys(spellings(phrase, tokens), 0, len(tokens))
        rows = self._database.execute(
            "SELECT names.key, entity FROM name_words JOIN names ON names.rowid = name_words.rowid "
            "WHERE name_words MATCH ? ORDER BY name_words.rowid",
            [" OR ".join(f'"{key}"' for key in keys)],  # A key holds no quote.
        )
        allowed = (row for row in rows if not allows or allows(*row))
        fitting = []
        for key, entity in islice(allowed, _CLOSEST_NAMES):
            name_words = key.split()
            is_too_long = len(name_words) > stretch * len(tokens)
            # Hepatitis A is no answer to hepatitis B, nor type 2 diabetes to type 1.
            is_another_kind = bool(qualifiers) and not _qualifiers(name_words) <= qualifiers
            if not is_too_long and not is_another_kind:
                fitting.append(entity)
        return tuple(dict.fromkeys(fitting))


def _qualifiers(keys: Iterable[str]) -> set[str]:
    return {ARABIC.get(key, key) for key in keys if _QUALIFIER.fullmatch(key)}


def _query_qualifiers(query: str) -> set[str]:
    """The English words `a` and `I` look like qualifiers, but count only as in `type I`."""
    keys: list[str] = []
    for word in words(query):
        is_a_kind = bool(keys) and keys[-1] in NUMBERED_KINDS
        if is_a_kind or query[word.start : word.end] not in ("a", "I"):
            keys.append(word.key)
    return _qualifiers(keys)


def _is_weak(name: str) -> bool:
    """The genes SET and MAX, and the organ 心, are also everyday words or parts of them."""
    if name.isascii():
        return len(name) < 3 or (name.isalpha() and name.isupper())
    return len(name) == 1


def _spans_without_stop_words(query: str, has_names: bool) -> Iterator[tuple[int, int]]:
    """The spans of the query's phrases that hold no stop word, longest first."""
    tokens = words(query)
    numerals = {word for before, word in pairwise(tokens) if before.key in NUMBERED_KINDS}
    stop_words = {word for word in tokens if word.key in STOP_WORDS}
    stop_words -= {word for word in numerals if word.key == "i"}
    groups = groupby(tokens, stop_words.__contains__)
    runs = [list(run) for are_stop_words, run in groups if not are_stop_words]
    for length in range(_MAX_PHRASE_WORDS, 0, -1):
        for run in runs:
            if length == 1 and len(run) >= 3:
                continue  # One word out of a long run says too little.
            for first in range(len(run) - length + 1):
                if length >= _fewest_words(run[first], has_names):
                    yield run[first].start, run[first + length - 1].end


def _fewest_words(first_word: Word, has_names: bool) -> int:
    """A phrase must be twice as long in Chinese, and twice again if whole names were found."""
    fewest = 2 if is_han(first_word.key) else 1
    return 2 * fewest if has_names else fewest
