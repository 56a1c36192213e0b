"""Write the fused graph: names and cards in SQLite, and edges as arrays that are memory-mapped."""

import json
import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data_prep.readers.graph_rows import parse_graph
from knowledge.entities.linker import write_names
from knowledge.graph.fusion import Card, Entities
from knowledge.store.staging import Collection, Source, new_database

_SCHEMA = """
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT);
CREATE TABLE relations (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE entities (id INTEGER PRIMARY KEY, name TEXT, kind TEXT);
CREATE TABLE cards (entity INTEGER PRIMARY KEY, text TEXT, places TEXT);
CREATE TABLE edges (id INTEGER PRIMARY KEY, file INTEGER, place TEXT);
"""


def build_graph(sources: Sequence[Source], folder: Path) -> dict[str, Any]:
    entities, labels, left_out = _read_nodes(sources)
    declared = len(entities.names)
    relations: dict[str, int] = {}
    triples = array("i")

    def edges() -> Iterator[tuple[int, int, str]]:
        for file, source in enumerate(sources):
            for row in source.rows():
                if row[0] == "edge":
                    _, head, relation, tail, place = row
                    kind = relations.setdefault(labels.get(relation) or relation, len(relations))
                    resolve, where = entities.resolve, source.folder
                    triples.extend((resolve(head, where), kind, resolve(tail, where)))
                    yield len(triples) // 3 - 1, file, place

    with new_database(folder) as database:
        database.executescript(_SCHEMA)
        database.executemany("INSERT INTO edges VALUES (?, ?, ?)", edges())
        database.executemany("INSERT INTO files VALUES (?, ?)", enumerate(s.path for s in sources))
        database.executemany("INSERT INTO relations VALUES (?, ?)", enumerate(relations))
        table = np.frombuffer(triples, dtype=np.int32).reshape(-1, 3)
        degrees, kept = _write_adjacency(table, len(entities.names), folder)
        _write_entities(database, entities, degrees)
    loops = int((table[:, 0] == table[:, 2]).sum())
    left_out.update({"edge to itself": loops, "repeated edge": len(table) - loops - kept})
    return {
        "entities": len(entities.names),
        "entities_known_from_edges_only": len(entities.names) - declared,
        "entities_without_edges": int((degrees == 0).sum()),
        "relations": kept,
        "relation_types": len(relations),
        "left_out": dict(+left_out),
    }


GRAPH = Collection("graph", parse_graph, build_graph)


def _read_nodes(sources: Sequence[Source]) -> tuple[Entities, dict[str, str], Counter[str]]:
    entities, labels = Entities(), {}
    left_out: Counter[str] = Counter()
    # Rows that state a kind go first, so that those which do not can join them.
    for with_kind in (True, False):
        for file, source in enumerate(sources):
            for row in source.rows():
                if row[0] == "node" and bool(row[3]) == with_kind:
                    _, identity, name, kind, aliases, facts, place = row
                    entity = entities.declare(identity, name, kind, aliases, file, source.folder)
                    if facts or aliases:
                        card = entities.cards.setdefault(entity, Card())
                        card.facts.update(dict.fromkeys(map(tuple, facts)))
                        card.places.setdefault(file, place)
                elif row[0] == "label":
                    labels[row[1]] = row[2]
                elif row[0] == "left out" and with_kind:
                    left_out[row[1]] += 1
    return entities, labels, left_out


def _write_adjacency(
    triples: NDArray[np.int32], count: int, folder: Path
) -> tuple[NDArray[np.int64], int]:
    """Store each edge at both its ends, sorted by neighbour. Returns degrees and distinct edges.

    links[:, starts[e]:starts[e + 1]] are the neighbours, relations and edge ids of entity e.
    A relation r is stored as 2r where e is the head, and as 2r + 1 where it is the tail.
    """
    head, relation, tail = triples.T
    order = np.lexsort((relation, tail, head)).astype(np.int32)
    first = np.ones(len(order), dtype=bool)
    first[1:] = (triples[order[1:]] != triples[order[:-1]]).any(axis=1)
    edge = order[first & (head[order] != tail[order])]
    head, relation, tail = triples[edge].T
    owner = np.concatenate([head, tail])
    links = np.block([[tail, head], [2 * relation, 2 * relation + 1], [edge, edge]])
    degrees = np.bincount(owner, minlength=count)
    np.save(folder / "links.npy", np.ascontiguousarray(links[:, np.lexsort((links[0], owner))]))
    np.save(folder / "starts.npy", np.concatenate([[0], degrees.cumsum()]))
    return degrees, len(edge)


def _write_entities(
    database: sqlite3.Connection, entities: Entities, degrees: NDArray[np.int64]
) -> None:
    rows = zip(range(len(degrees)), entities.names, entities.kinds, strict=True)
    database.executemany("INSERT INTO entities VALUES (?, ?, ?)", rows)
    database.executemany(
        "INSERT INTO cards VALUES (?, ?, ?)",
        (
            (entity, _card_text(card), json.dumps(list(card.places.items())))
            for entity, card in entities.cards.items()
            if card.places
        ),
    )
    # Of namesakes, the one with most edges is the likeliest to be meant.
    order = np.argsort(-degrees, kind="stable").tolist()
    aliases = [(alias, e) for e, card in entities.cards.items() for alias in card.aliases]
    write_names(database, (*((entities.names[e], e) for e in order), *aliases))


def _card_text(card: Card) -> str:
    """The description first. Of the values under one label, such as ICD9, at most five."""
    values: dict[str, list[str]] = {"": [], "=": list(card.aliases)}
    for label, text in card.facts:
        values.setdefault(label, []).append(text)
    leads = {"": "", "=": "= "}
    return "\n".join(
        leads.get(label, f"{label}: ") + "; ".join(texts[:5])
        for label, texts in values.items()
        if texts
    )
