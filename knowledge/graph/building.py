"""Write the fused graph: names and cards in SQLite, and edges as arrays that are memory-mapped."""

import json
import sqlite3
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from data_prep.readers.graph_rows import parse_graph
from knowledge.entities.linker import write_names
from knowledge.graph.fusion import Card, Entities
from knowledge.graph.rows import EdgeRow, LabelRow, LeftOutRow, NodeRow, graph_rows
from knowledge.store.database import new_database
from knowledge.store.staging import Collection, Source

_SCHEMA = """
CREATE TABLE files (id INTEGER PRIMARY KEY, path TEXT);
CREATE TABLE relations (id INTEGER PRIMARY KEY, name TEXT);
CREATE TABLE entities (id INTEGER PRIMARY KEY, name TEXT, kind TEXT);
CREATE TABLE cards (entity INTEGER PRIMARY KEY, text TEXT, places TEXT);
CREATE TABLE edges (id INTEGER PRIMARY KEY, file INTEGER, place TEXT);
"""
_VALUES_A_LABEL = 5
_DESCRIPTION_LABEL = ""
_ALIAS_LABEL = "="


class _Nodes(NamedTuple):
    """All that the sources say, apart from their edges."""

    entities: Entities
    relation_names: dict[str, str]  # by abbreviation
    left_out: Counter[str]  # the rows that could not be used, by reason


def build_graph(sources: Sequence[Source], folder: Path) -> dict[str, Any]:
    # 1. Fuse the nodes first, so that an edge can name a node of any file.
    entities, relation_names, left_out = _read_nodes(sources)
    declared_count = len(entities.names)

    relations: dict[str, int] = {}  # the number of each relation, by name
    flat_triples = array("i")  # head, relation and tail of each edge in turn

    def read_edges() -> Iterator[tuple[int, int, str]]:
        """Fill `relations` and `flat_triples`, and yield each edge's row for the database."""
        edge_id = 0
        for file, source in enumerate(sources):
            for edge in graph_rows(source, EdgeRow):
                name = relation_names.get(edge.relation) or edge.relation
                relation = relations.setdefault(name, len(relations))
                head = entities.resolve(edge.head, source.folder)
                tail = entities.resolve(edge.tail, source.folder)
                flat_triples.extend((head, relation, tail))
                yield edge_id, file, edge.place
                edge_id += 1

    with new_database(folder) as database:
        # 2. Stream the edges into the database. An end that no node declared becomes an entity.
        database.executescript(_SCHEMA)
        database.executemany("INSERT INTO edges VALUES (?, ?, ?)", read_edges())
        paths = [source.path for source in sources]
        database.executemany("INSERT INTO files VALUES (?, ?)", enumerate(paths))
        database.executemany("INSERT INTO relations VALUES (?, ?)", enumerate(relations))

        # 3. Write the arrays that searches walk, and then the entities.
        triples = np.frombuffer(flat_triples, dtype=np.int32).reshape(-1, 3)
        kept_edges = _distinct_edges(triples)
        degrees = _write_adjacency(triples, kept_edges, len(entities.names), folder)
        _write_entities(database, entities, degrees)

    heads, _, tails = triples.T
    loops = int((heads == tails).sum())
    left_out["edge to itself"] += loops
    left_out["repeated edge"] += len(triples) - loops - len(kept_edges)
    return {
        "entities": len(entities.names),
        "entities_known_from_edges_only": len(entities.names) - declared_count,
        "entities_without_edges": int((degrees == 0).sum()),
        "relations": len(kept_edges),
        "relation_types": len(relations),
        "left_out": {reason: count for reason, count in left_out.items() if count},
    }


GRAPH = Collection("graph", parse_graph, build_graph)


def _read_nodes(sources: Sequence[Source]) -> _Nodes:
    entities = Entities()
    relation_names = {}
    left_out: Counter[str] = Counter()
    for file, source in enumerate(sources):
        for row in graph_rows(source, NodeRow, LabelRow, LeftOutRow):
            if isinstance(row, NodeRow) and row.kind:
                entities.declare(row, file, source.folder)
            elif isinstance(row, LabelRow):
                relation_names[row.abbreviation] = row.relation
            elif isinstance(row, LeftOutRow):
                left_out[row.reason] += 1
    # Nodes that state no kind come second, so that they can join those that do.
    for file, source in enumerate(sources):
        for node in graph_rows(source, NodeRow):
            if not node.kind:
                entities.declare(node, file, source.folder)
    return _Nodes(entities, relation_names, left_out)


def _distinct_edges(triples: NDArray[np.int32]) -> NDArray[np.int32]:
    """The ids of the edges that neither repeat an earlier edge nor join an entity to itself."""
    heads, relations, tails = triples.T
    order = np.lexsort((relations, tails, heads)).astype(np.int32)
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = (triples[order[1:]] != triples[order[:-1]]).any(axis=1)
    is_loop = heads[order] == tails[order]
    distinct: NDArray[np.int32] = order[is_new & ~is_loop]
    return distinct


def _write_adjacency(
    triples: NDArray[np.int32], edges: NDArray[np.int32], entity_count: int, folder: Path
) -> NDArray[np.int64]:
    """Store each of `edges` at both its ends, sorted by neighbour, and return the degrees.

    links[:, starts[e]:starts[e + 1]] are the neighbours, relations and edge ids of entity e.
    A relation r is stored as 2r where e is the head, and as 2r + 1 where it is the tail.
    """
    heads, relations, tails = triples[edges].T
    owners = np.concatenate([heads, tails])
    links = np.block([[tails, heads], [2 * relations, 2 * relations + 1], [edges, edges]])
    neighbours = links[0]
    links = links[:, np.lexsort((neighbours, owners))]
    np.save(folder / "links.npy", np.ascontiguousarray(links))
    degrees = np.bincount(owners, minlength=entity_count)
    np.save(folder / "starts.npy", np.concatenate([[0], degrees.cumsum()]))
    return degrees


def _write_entities(
    database: sqlite3.Connection, entities: Entities, degrees: NDArray[np.int64]
) -> None:
    entity_rows = zip(range(len(degrees)), entities.names, entities.kinds, strict=True)
    database.executemany("INSERT INTO entities VALUES (?, ?, ?)", entity_rows)

    card_rows = (
        (entity, _card_text(card), json.dumps(list(card.places.items())))
        for entity, card in entities.cards.items()
        if card.places
    )
    database.executemany("INSERT INTO cards VALUES (?, ?, ?)", card_rows)

    # Of namesakes, the one with most edges is the likeliest to be meant, so it goes first.
    by_degree = np.argsort(-degrees, kind="stable").tolist()
    names = [(entities.names[entity], entity) for entity in by_degree]
    for entity, card in entities.cards.items():
        names += [(alias, entity) for alias in card.aliases]
    write_names(database, names)


def _card_text(card: Card) -> str:
    """The description, then the aliases, then a line for each other label, such as ICD9."""
    values: dict[str, list[str]] = {_DESCRIPTION_LABEL: [], _ALIAS_LABEL: list(card.aliases)}
    for label, text in card.facts:
        values.setdefault(label, []).append(text)
    lines = []
    for label, texts in values.items():
        if not texts:
            continue
        listed = "; ".join(texts[:_VALUES_A_LABEL])
        if label == _DESCRIPTION_LABEL:
            lines.append(listed)
        elif label == _ALIAS_LABEL:
            lines.append(f"= {listed}")
        else:
            lines.append(f"{label}: {listed}")
    return "\n".join(lines)
