"""Graph search: reasoning chains between a query's entities, and the community around each."""

from collections.abc import Iterator
from itertools import combinations, islice, pairwise, product
from pathlib import Path

import numpy as np

from data_prep.readers.document import stable_id
from knowledge.entities.linker import Linker, Recogniser
from knowledge.graph.paths import HUB_DEGREE, best_paths
from knowledge.graph.store import Graph
from knowledge.models.reranking import Reranker
from knowledge.tool import BlockingTool, Passage

_MAX_MENTIONS, _MAX_PAIRS, _CHAINS_A_PAIR = 6, 12, 6
_MAX_GROUPS, _NEIGHBOURS_SHOWN, _CARD_CHARACTERS = 24, 12, 600


class GraphSearch(BlockingTool):
    name = "graph"
    description = "name diseases, drugs or symptoms, to see how the knowledge graph relates them."

    def __init__(self, folder: Path, reranker: Reranker, recogniser: Recogniser | None) -> None:
        self._graph, self.reranker = Graph(folder), reranker
        self._linker = Linker(self._graph.database, recogniser)

    def find(self, query: str, k: int) -> list[Passage]:
        longest = sorted(self._linker.link(query), key=lambda mention: mention.start - mention.end)
        groups = list(dict.fromkeys(mention.entities for mention in longest))[:_MAX_MENTIONS]
        ranked = (
            (i + j, a, b)  # the likeliest meanings of each two mentions go first
            for one, other in combinations(groups, 2)
            for (i, a), (j, b) in product(enumerate(one), enumerate(other))
            if a != b
        )
        pairs = sorted(ranked, key=lambda pair: pair[0])[:_MAX_PAIRS]
        passages = [chain for _, a, b in pairs for chain in self._chains(a, b)]
        for entities in groups:
            for rank, entity in enumerate(entities):
                passages += self._community(entity, score=0.2 - 0.05 * rank)
        focus = query  # without the names, what is left says which relation is wanted
        for mention in longest:
            focus = focus.replace(query[mention.start : mention.end], " ")
        return self.reranker.select(query, passages, k, focus)

    def _chains(self, start: int, goal: int) -> Iterator[Passage]:
        graph = self._graph
        for weight, path in best_paths(graph, start, goal, _CHAINS_A_PAIR):
            steps, edges = [], []
            for here, there in pairwise(path):
                links = graph.links(here)
                first, last = links.neighbours.searchsorted(np.array([there, there + 1], np.int32))
                # Between the ends themselves, show every relation: "treats" and also "causes".
                for at in islice(range(first, last), 4 if len(path) == 2 else 1):
                    relation = int(links.relations[at])
                    head, tail = (there, here) if relation % 2 else (here, there)
                    steps.append(
                        f"{graph.name(head)} {graph.relation(relation)} {graph.name(tail)}"
                    )
                    edges.append(int(links.edges[at]))
            route = " - ".join(map(graph.name, path))
            yield _passage("; ".join(steps), route, graph.origin(edges), 0.2 + 0.4 * weight)

    def _community(self, entity: int, score: float) -> Iterator[Passage]:
        """The entity's card, then a passage for each relation that it has."""
        graph = self._graph
        name, links = graph.name(entity), graph.links(entity)
        if card := graph.card(entity):
            title = f"{name} ({kind})" if (kind := graph.kind(entity)) else name
            yield _passage(f"{title}\n{card[0][:_CARD_CHARACTERS]}", name, card[1], score)
        counts = np.bincount(links.relations)
        for relation in np.argsort(-counts, kind="stable")[:_MAX_GROUPS].tolist():
            if not (total := int(counts[relation])):
                break
            members = np.flatnonzero(links.relations == relation)[: 10 * HUB_DEGREE]
            is_hub = graph.degrees(links.neighbours[members]) >= HUB_DEGREE
            shown = members[np.lexsort((links.edges[members], is_hub))[:_NEIGHBOURS_SHOWN]]
            others = ", ".join(map(graph.name, links.neighbours[shown].tolist()))
            others += f" ({len(shown)} of {total:,})" if total > len(shown) else ""
            verb = graph.relation(relation)
            text = f"{others} {verb} {name}" if relation % 2 else f"{name} {verb} {others}"
            # What an entity says of itself comes before what others say of it.
            own = score - 0.02 * (relation % 2)
            yield _passage(text, f"{name} - {verb}", graph.origin(links.edges[shown]), own)


def _passage(text: str, route: str, origin: str, score: float) -> Passage:
    return Passage(stable_id(text), text, f"graph: {route} ({origin})", score)
