"""Read a built graph. Opening it loads nothing: the arrays are mapped and the rest is SQLite."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knowledge.store.staging import open_database

Ints = NDArray[np.int32]


class Links(NamedTuple):
    """An entity's edges, sorted by neighbour."""

    neighbours: Ints
    relations: Ints  # 2r where the entity is the head, 2r + 1 where it is the tail
    edges: Ints


class Graph:
    def __init__(self, folder: Path) -> None:
        self.database = open_database(folder)
        self._links = np.asarray(np.load(folder / "links.npy", mmap_mode="r"))
        self._starts = np.asarray(np.load(folder / "starts.npy", mmap_mode="r"))

    def links(self, entity: int) -> Links:
        return Links(*self._links[:, self._starts[entity] : self._starts[entity + 1]])

    def degrees(self, entities: Ints) -> NDArray[np.int64]:
        return np.asarray(self._starts[entities + 1] - self._starts[entities])

    def name(self, entity: int) -> str:
        return self._one("SELECT name FROM entities WHERE id = ?", entity)

    def kind(self, entity: int) -> str:
        return self._one("SELECT kind FROM entities WHERE id = ?", entity)

    def relation(self, stored: int) -> str:
        return self._one("SELECT name FROM relations WHERE id = ?", stored // 2)

    def card(self, entity: int) -> tuple[str, str] | None:
        """The entity's description and facts, and where they are from."""
        query = "SELECT text, places FROM cards WHERE entity = ?"
        row = self.database.execute(query, [entity]).fetchone()
        return (row[0], self._cite(json.loads(row[1]))) if row else None

    def origin(self, edges: Iterable[int]) -> str:
        """The files and rows that state these edges."""
        query = "SELECT file, place FROM edges WHERE id = ?"
        return self._cite(self.database.execute(query, [int(edge)]).fetchone() for edge in edges)

    def _cite(self, places: Iterable[tuple[int, str]]) -> str:
        files: dict[int, dict[str, None]] = {}
        for file, place in places:
            files.setdefault(file, {})[place] = None
        return "; ".join(
            ", ".join(filter(None, [self._one("SELECT path FROM files WHERE id = ?", file), *rows]))
            for file, rows in files.items()
        )

    def _one(self, query: str, key: int) -> str:
        return str(self.database.execute(query, [int(key)]).fetchone()[0])
