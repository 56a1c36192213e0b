"""The most specific paths of up to three edges between two entities."""

from collections import Counter

import numpy as np

from knowledge.graph.store import Graph, Ints

Path = tuple[int, ...]  # entities, from one end to the other

HUB_DEGREE = 1000  # a path of three edges through such an entity says nothing
_EXPANDED = 150
_PATHS_THROUGH_ONE = 2


def best_paths(graph: Graph, start: int, goal: int, limit: int) -> list[tuple[float, Path]]:
    """(weight, path), best first. Each entity on the way divides the weight by √degree."""
    near, far = graph.links(start).neighbours, graph.links(goal).neighbours
    if len(near) > len(far):  # search from the end with fewer edges
        return [(weight, path[::-1]) for weight, path in best_paths(graph, goal, start, limit)]
    found: list[tuple[float, Path]] = []
    if len(_shared(np.array([goal], dtype=np.int32), near)):
        found.append((1.0, (start, goal)))
    near = np.unique(near[near != goal])
    found += (
        (w, (start, middle, goal)) for w, middle in _specific(graph, _shared(near, far), limit)
    )
    for weight, first in _specific(graph, near[graph.degrees(near) < HUB_DEGREE], _EXPANDED):
        seconds = _shared(graph.links(first).neighbours, far)
        seconds = seconds[(seconds != start) & (graph.degrees(seconds) < HUB_DEGREE)]
        for other, second in _specific(graph, seconds, 1):
            found.append((weight * other / 2, (start, first, second, goal)))
    used: Counter[int] = Counter()
    kept = []
    for weight, path in sorted(found, reverse=True):
        if all(used[entity] < _PATHS_THROUGH_ONE for entity in path[1:-1]):
            used.update(path[1:-1])
            kept.append((weight, path))
    return kept[:limit]


def _shared(few: Ints, many: Ints) -> Ints:
    """Those of `few` that are in the sorted `many`, without reading all of `many`."""
    return few[many.take(np.searchsorted(many, few), mode="clip") == few] if len(many) else many


def _specific(graph: Graph, entities: Ints, limit: int) -> list[tuple[float, int]]:
    weights = graph.degrees(entities) ** -0.5
    best = np.argsort(-weights, kind="stable")[:limit]
    return list(zip(weights[best].tolist(), entities[best].tolist(), strict=True))
