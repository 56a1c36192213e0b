"""The most specific paths of up to three edges between two entities.

A path through a well-connected entity says little, so each entity between the two ends divides
the path's weight by the square root of its degree.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from knowledge.graph.store import Graph, Ints

HUB_DEGREE = 1000  # A path of three edges through such an entity says nothing.
_EXPANDED = 150  # the neighbours from which paths of three edges are tried
_PATHS_THROUGH_ONE = 2


class WeightedPath(NamedTuple):
    weight: float
    entities: tuple[int, ...]  # from one end to the other


def best_paths(graph: Graph, start: int, goal: int, limit: int) -> list[WeightedPath]:
    """At most `limit` paths from `start` to `goal`, best first."""
    near_start = graph.links(start).neighbours
    near_goal = graph.links(goal).neighbours

    # 1. Search from the end that has fewer edges.
    if len(near_start) > len(near_goal):
        backwards = best_paths(graph, goal, start, limit)
        return [WeightedPath(path.weight, path.entities[::-1]) for path in backwards]

    # 2. One edge: the two ends are neighbours.
    paths = []
    if goal in near_start:
        paths.append(WeightedPath(1.0, (start, goal)))
    near_start = np.unique(near_start[near_start != goal])

    # 3. Two edges: the ends share a neighbour.
    for weight, middle in _most_specific(graph, _shared(near_start, near_goal), limit):
        paths.append(WeightedPath(weight, (start, middle, goal)))

    # 4. Three edges: a neighbour of the start shares a neighbour with the goal, and neither is a
    #    hub. Such a path counts half.
    firsts = near_start[graph.degrees(near_start) < HUB_DEGREE]
    for first_weight, first in _most_specific(graph, firsts, _EXPANDED):
        seconds = _shared(graph.links(first).neighbours, near_goal)
        seconds = seconds[(seconds != start) & (graph.degrees(seconds) < HUB_DEGREE)]
        for second_weight, second in _most_specific(graph, seconds, limit=1):
            weight = first_weight * second_weight / 2
            paths.append(WeightedPath(weight, (start, first, second, goal)))

    # 5. Keep the best, but let no entity lie on too many of them.
    return _varied(sorted(paths, reverse=True))[:limit]


def _varied(paths: list[WeightedPath]) -> list[WeightedPath]:
    times_passed: Counter[int] = Counter()
    kept = []
    for path in paths:
        between = path.entities[1:-1]
        if all(times_passed[entity] < _PATHS_THROUGH_ONE for entity in between):
            times_passed.update(between)
            kept.append(path)
    return kept


def _shared(few: Ints, many: Ints) -> Ints:
    """Those of `few` that are in the sorted `many`, found without reading all of `many`."""
    if len(many) == 0:
        return many
    closest = many.take(np.searchsorted(many, few), mode="clip")
    shared: Ints = few[closest == few]
    return shared


def _most_specific(graph: Graph, entities: Ints, limit: int) -> list[tuple[float, int]]:
    """The weight and the number of the `limit` entities that have the fewest edges."""
    weights = graph.degrees(entities) ** -0.5
    best = np.argsort(-weights, kind="stable")[:limit]
    return list(zip(weights[best].tolist(), entities[best].tolist(), strict=True))
