"""Graph search: reasoning chains between a query's entities, and the community around each."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise, product
from pathlib import Path

import numpy as np

from data_prep.readers.document import stable_id
from data_prep.readers.graphs.negation import is_negative
from knowledge.entities.linker import Linker, Recogniser, longest_first
from knowledge.graph.paths import HUB_DEGREE, best_paths
from knowledge.graph.store import Graph, Links, is_incoming
from knowledge.models.reranking import Reranker
from knowledge.tool import BlockingTool, Passage

_MAX_MENTIONS = 6
_MAX_PAIRS = 12
_CHAINS_A_PAIR = 6
_DIRECT_RELATIONS_SHOWN = 4
_MAX_RELATIONS = 24  # in one entity's community
_NEIGHBOURS_CONSIDERED = 10 * HUB_DEGREE
_NEIGHBOURS_SHOWN = 12
_CARD_CHARACTERS = 600
_SENTENCE_END = re.compile(r"[。！？\n]|[.!?] ")


class GraphSearch(BlockingTool):
    name = "graph"
    description = "name diseases, drugs or symptoms, to see how the knowledge graph relates them."

    def __init__(self, folder: Path, reranker: Reranker, recogniser: Recogniser | None) -> None:
        self.reranker = reranker
        self._graph = Graph(folder)
        self._linker = Linker(self._graph.database, recogniser)

    def find(self, query: str, k: int) -> list[Passage]:
        # 1. Link the query's mentions to entities. A mention may mean several, likeliest first.
        mentions = longest_first(self._linker.link(query))
        meanings = list(dict.fromkeys(mention.entities for mention in mentions))[:_MAX_MENTIONS]

        # 2. Collect the chains between the entities, and the community around each.
        passages: list[Passage] = []
        for start, goal in _likeliest_pairs(meanings):
            passages += self._chains(start, goal)
        for entities in meanings:
            for rank, entity in enumerate(entities):
                passages += self._community(entity, score=0.2 - 0.05 * rank)

        # 3. Rerank them. With the names taken out, the query says which relation is wanted.
        focus = query
        for mention in mentions:
            focus = focus.replace(query[mention.start : mention.end], " ")
        return self.reranker.select(query, passages, k, focus)

    def _chains(self, start: int, goal: int) -> Iterator[Passage]:
        graph = self._graph
        for path in best_paths(graph, start, goal, _CHAINS_A_PAIR):
            # Between direct neighbours, show several relations: "treats" and also "causes".
            is_direct = len(path.entities) == 2
            relations_a_step = _DIRECT_RELATIONS_SHOWN if is_direct else 1
            statements = []
            edges = []
            for here, there in pairwise(path.entities):
                links = graph.links(here)
                for position in self._shown_positions(links, there, relations_a_step):
                    relation = int(links.relations[position])
                    statement = self._statement(graph.name(here), relation, graph.name(there))
                    statements.append(statement)
                    edges.append(int(links.edges[position]))
            yield _passage(
                text="; ".join(statements),
                route=" - ".join(graph.name(entity) for entity in path.entities),
                origin=graph.origin(edges),
                score=0.2 + 0.4 * path.weight,
            )

    def _shown_positions(self, links: Links, neighbour: int, limit: int) -> list[int]:
        """The first edges to a neighbour, and every negative one: a warning is never cut off."""
        positions = _positions_of(neighbour, links)
        shown = list(positions[:limit])
        for position in positions[limit:]:
            if is_negative(self._graph.relation(int(links.relations[position]))):
                shown.append(position)
        return shown

    def _community(self, entity: int, score: float) -> Iterator[Passage]:
        """The entity's card, then a passage for each relation that it has, commonest first."""
        graph = self._graph
        name = graph.name(entity)
        card = graph.card(entity)
        if card:
            kind = graph.kind(entity)
            title = f"{name} ({kind})" if kind else name
            text = f"{title}\n{_shortened(card.text)}"
            yield _passage(text=text, route=name, origin=card.origin, score=score)

        links = graph.links(entity)
        counts = np.bincount(links.relations)
        for relation in np.argsort(-counts, kind="stable")[:_MAX_RELATIONS].tolist():
            total = int(counts[relation])
            if total == 0:
                break
            # Neighbours are shown in the order of the files, except that hubs go last.
            positions = np.flatnonzero(links.relations == relation)[:_NEIGHBOURS_CONSIDERED]
            is_hub = graph.degrees(links.neighbours[positions]) >= HUB_DEGREE
            order = np.lexsort((links.edges[positions], is_hub))
            shown = positions[order[:_NEIGHBOURS_SHOWN]]
            others = ", ".join(graph.name(other) for other in links.neighbours[shown].tolist())
            if total > len(shown):
                others += f" ({len(shown)} of {total:,})"
            yield _passage(
                text=self._statement(name, relation, others),
                route=f"{name} - {graph.relation(relation)}",
                origin=graph.origin(links.edges[shown]),
                # The entity's own edges rank above those that point at it.
                score=score - 0.02 if is_incoming(relation) else score,
            )

    def _statement(self, name: str, stored_relation: int, others: str) -> str:
        """Write one of an entity's relations as `head relation tail`, whichever end it is."""
        verb = self._graph.relation(stored_relation)
        if is_incoming(stored_relation):
            return f"{others} {verb} {name}"
        return f"{name} {verb} {others}"


def _likeliest_pairs(meanings: list[tuple[int, ...]]) -> list[tuple[int, int]]:
    """Pairs of entities from two different mentions, in order of the sum of their ranks."""
    pairs_by_rank: dict[int, list[tuple[int, int]]] = {}
    for starts, goals in combinations(meanings, 2):
        for (start_rank, start), (goal_rank, goal) in product(enumerate(starts), enumerate(goals)):
            if start != goal:
                pairs_by_rank.setdefault(start_rank + goal_rank, []).append((start, goal))
    pairs = []
    for rank in sorted(pairs_by_rank):
        pairs += pairs_by_rank[rank]
    return pairs[:_MAX_PAIRS]


def _positions_of(neighbour: int, links: Links) -> range:
    """Where the edges to `neighbour` stand in `links`."""
    bounds = np.array([neighbour, neighbour + 1], np.int32)
    first, end = links.neighbours.searchsorted(bounds)
    return range(first, end)


def _shortened(card: str) -> str:
    """Cut a long card after a whole sentence, since half of one may lack its unit or its `not`."""
    if len(card) <= _CARD_CHARACTERS:
        return card
    ends = [end.end() for end in _SENTENCE_END.finditer(card, 0, _CARD_CHARACTERS)]
    cut = ends[-1] if ends else _CARD_CHARACTERS
    return f"{card[:cut].rstrip()} …"


def _passage(*, text: str, route: str, origin: str, score: float) -> Passage:
    return Passage(stable_id(text), text, f"graph: {route} ({origin})", score)
