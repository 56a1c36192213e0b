"""Link a query to entities through a dictionary of their names, kept in SQLite."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice

from knowledge.words import STOP_WORDS, Word, is_han, words

Recogniser = Callable[[str], Sequence[tuple[int, int]]]  # text -> the spans of its mentions

_QUALIFIER = re.compile(r"[a-z]?\d*|[ivx]{2,4}|acute|chronic|benign|malignant|[甲乙丙丁戊急慢]")
_MAX_NAME_WORDS = 24
_MAX_ENTITIES_A_NAME = 4
_MAX_PHRASE_WORDS, _MAX_PARTIAL_LOOKUPS = 6, 64


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    entities: tuple[int, ...]


def write_names(database: sqlite3.Connection, names: Iterable[tuple[str, int]]) -> None:
    """Store (name or alias, entity) pairs. Where a name is shared, earlier pairs are preferred."""
    database.executescript(
        "CREATE TEMP TABLE unsorted (key, entity, weak);"
        "CREATE TABLE names (key TEXT, entity INTEGER, weak INTEGER);"
        "CREATE VIRTUAL TABLE name_words USING fts5"
        "  (key, content=names, columnsize=0, tokenize=\"ascii tokenchars '+'\");"
    )
    rows = ((_key(words(name)), entity, _is_weak(name)) for name, entity in names)
    database.executemany("INSERT INTO unsorted VALUES (?, ?, ?)", (row for row in rows if row[0]))
    # Shortest first, so that a search for part of a name meets the closest names first.
    database.executescript(
        "INSERT INTO names SELECT * FROM unsorted ORDER BY length(key), rowid;"
        "DROP TABLE unsorted;"
        "CREATE INDEX names_by_key ON names (key);"
        "INSERT INTO name_words (name_words) VALUES ('rebuild');"
    )


class Linker:
    def __init__(self, database: sqlite3.Connection, recogniser: Recogniser | None = None) -> None:
        self._database, self._recogniser = database, recogniser

    def link(self, query: str) -> list[Mention]:
        """Whole names first, then phrases that are part of a name: `type 2 diabetes` (mellitus)."""
        found = self.exact(query)
        recognised = self._recogniser(query) if self._recogniser else []
        # A mere phrase must make up half of the name. What the recogniser vouches for need not.
        spans = chain(
            ((span, _MAX_NAME_WORDS) for span in recognised),
            ((span, 2) for span in _phrases(query, bool(found))),
        )
        partial: list[Mention] = []
        asked = _qualifiers(w.key for w in words(query) if query[w.start : w.end] not in "aI")
        for (start, end), stretch in islice(spans, _MAX_PARTIAL_LOOKUPS):
            if any(m.start <= start and end <= m.end for m in found) or any(
                m.start < end and start < m.end for m in partial
            ):
                continue
            if entities := self._containing(words(query[start:end]), stretch, asked):
                partial.append(Mention(start, end, entities))
        return found + partial

    def exact(self, text: str) -> list[Mention]:
        """The longest names in the text, from left to right."""
        tokens = words(text)
        spans = {
            (first, last): _key(tokens[first:last])
            for first in range(len(tokens))
            for last in range(first + 1, min(first + _MAX_NAME_WORDS, len(tokens)) + 1)
        }
        known: dict[str, dict[int, bool]] = defaultdict(dict)
        for key, entity, weak in self._database.execute(
            "SELECT key, entity, weak FROM names WHERE key IN (SELECT value FROM json_each(?)) "
            "ORDER BY rowid",
            [json.dumps(list(set(spans.values())))],
        ):
            known[key][entity] = weak and known[key].get(entity, True)
        sure: list[Mention] = []
        doubtful: list[Mention] = []
        taken = 0
        for first, last in sorted((s for s in spans if spans[s] in known), key=_leftmost_longest):
            start, end, key = tokens[first].start, tokens[last - 1].end, spans[first, last]
            capitals = text[start:end].isupper() and end - start > 1
            if first < taken or (key in STOP_WORDS and not capitals):
                continue
            strong = [entity for entity, weak in known[key].items() if capitals or not weak]
            entities = tuple(strong or known[key])[:_MAX_ENTITIES_A_NAME]
            (sure if strong else doubtful).append(Mention(start, end, entities))
            taken = last
        return sure or doubtful

    def _containing(self, phrase: Sequence[Word], stretch: int, asked: set[str]) -> tuple[int, ...]:
        """Those of the shortest names that hold `phrase`, `stretch` times its length at most."""
        rows = self._database.execute(
            "SELECT key, entity FROM names WHERE rowid IN "
            "(SELECT rowid FROM name_words WHERE name_words MATCH ? LIMIT 3)",
            [f'"{_key(phrase)}"'],  # a key holds no quote
        )
        close = []
        for key, entity in rows:
            # Hepatitis A is no answer to hepatitis B, nor type 2 diabetes to type 1.
            other_kind = asked and _qualifiers(key.split()) - asked
            if len(key.split()) <= stretch * len(phrase) and not other_kind:
                close.append(entity)
        return tuple(dict.fromkeys(close))


def _qualifiers(keys: Iterable[str]) -> set[str]:
    return {key for key in keys if _QUALIFIER.fullmatch(key)}


def _key(tokens: Sequence[Word]) -> str:
    return " ".join(token.key for token in tokens)


def _leftmost_longest(span: tuple[int, int]) -> tuple[int, int]:
    return span[0], -span[1]


def _is_weak(name: str) -> bool:
    """The genes SET and MAX, and the organ 心, are also everyday words or parts of them."""
    if name.isascii():
        return len(name) < 3 or (name.isalpha() and name.isupper())
    return len(name) == 1


def _phrases(query: str, has_names: bool) -> Iterator[tuple[int, int]]:
    """The phrases without stop words, longest first. Short ones only if there is nothing better."""
    groups = groupby(words(query), lambda token: token.key not in STOP_WORDS)
    runs = [list(run) for meaningful, run in groups if meaningful]
    for length in range(_MAX_PHRASE_WORDS, 0, -1):
        for run in runs:
            for first in range(len(run) - length + 1):
                least = (2 if has_names else 1) * (2 if is_han(run[first].key) else 1)
                if length >= least and (length > 1 or len(run) < 3):
                    yield run[first].start, run[first + length - 1].end
