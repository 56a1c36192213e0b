"""Read a built graph. Opening it loads nothing: the arrays are mapped and the rest is SQLite."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knowledge.store.database import open_database

Ints = NDArray[np.int32]


class Links(NamedTuple):
    """An entity's edges, sorted by neighbour."""

    neighbours: Ints
    relations: Ints  # 2r where the entity is the head, 2r + 1 where it is the tail
    edges: Ints


class CitedCard(NamedTuple):
    text: str  # an entity's description and facts
    origin: str  # the files and rows that state them


def is_incoming(stored_relation: int) -> bool:
    """Whether the entity whose links hold this relation is the edge's tail."""
    return stored_relation % 2 == 1


class Graph:
    def __init__(self, folder: Path) -> None:
        self.database = open_database(folder)
        self._links = np.asarray(np.load(folder / "links.npy", mmap_mode="r"))
        self._starts = np.asarray(np.load(folder / "starts.npy", mmap_mode="r"))

    def links(self, entity: int) -> Links:
        start = self._starts[entity]
        end = self._starts[entity + 1]
        return Links(*self._links[:, start:end])

    def degrees(self, entities: Ints) -> NDArray[np.int64]:
        return np.asarray(self._starts[entities + 1] - self._starts[entities])

    def name(self, entity: int) -> str:
        return self._one("SELECT name FROM entities WHERE id = ?", entity)

    def kind(self, entity: int) -> str:
        return self._one("SELECT kind FROM entities WHERE id = ?", entity)

    def relation(self, stored_relation: int) -> str:
        return self._one("SELECT name FROM relations WHERE id = ?", stored_relation // 2)

    def card(self, entity: int) -> CitedCard | None:
        query = "SELECT text, places FROM cards WHERE entity = ?"
        row = self.database.execute(query, [entity]).fetchone()
        if row is None:
            return None
        text, places = row
        return CitedCard(text, self._cite(json.loads(places)))

    def origin(self, edges: Iterable[int]) -> str:
        """The files and rows that state these edges."""
        query = "SELECT file, place FROM edges WHERE id = ?"
        return self._cite(self.database.execute(query, [int(edge)]).fetchone() for edge in edges)

    def _cite(self, places: Iterable[tuple[int, str]]) -> str:
        """Write (file, place) pairs as `a.csv, row 2, row 5; b.csv, row 1`."""
        places_by_file: dict[int, list[str]] = {}
        for file, place in places:
            places_by_file.setdefault(file, []).append(place)
        citations = []
        for file, its_places in places_by_file.items():
            path = self._one("SELECT path FROM files WHERE id = ?", file)
            parts = [path, *dict.fromkeys(its_places)]
            citations.append(", ".join(part for part in parts if part))
        return "; ".join(citations)

    def _one(self, query: str, key: int) -> str:
        return str(self.database.execute(query, [int(key)]).fetchone()[0])
