"""The distance between two nodes, and how strongly their shortest paths tie them."""

import numpy as np

from oodlink.compiled import kernel, run_in_slices
from oodlink.graph import Graph

# The most arcs that one pair's search may scan, which bounds the cost of hubs.
SEARCH_BUDGET = 20_000


def shortest_paths(
    graph: Graph, pairs: np.ndarray, budget: int = SEARCH_BUDGET
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's distance, and the sum over its shortest paths of `Π 1 / d` over inner nodes.

    The sum extends resource allocation to any distance. A pair that is not joined within the
    budget gets infinity and 0. The search takes whole levels, so node ids do not decide that.
    """
    distances, ties = np.full(len(pairs), np.inf), np.zeros(len(pairs))
    costs = np.full(len(pairs), budget // 20)
    run_in_slices(_search_pairs, costs, *graph.csr, pairs, budget, distances, ties)
    return distances, ties


@kernel
def _search_pairs(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    pairs: np.ndarray,
    budget: int,
    distances: np.ndarray,
    ties: np.ndarray,
) -> None:
    nodes = len(indptr) - 1
    # Per end of the pair: the level at which each node was reached, counted from 1; the weight of
    # the paths to it; the nodes in order of arrival; the frontier's place there, and its arcs.
    levels, weights = np.zeros((nodes, 2), np.int32), np.zeros((nodes, 2))
    queues = np.empty((2, min(nodes, budget + 1)), np.int32)
    firsts, lasts, arcs = np.zeros(2, np.int64), np.zeros(2, np.int64), np.zeros(2, np.int64)
    for pair in range(start, stop):
        for end in range(2):
            node = pairs[pair, end]
            levels[node, end], weights[node, end], queues[end, 0] = 1, 1.0, node
            firsts[end], lasts[end], arcs[end] = 0, 1, indptr[node + 1] - indptr[node]
        spent = steps = 0
        while ties[pair] == 0 and arcs.min() > 0:
            # Where the frontiers cost the same, both are charged: the pair's order must not matter.
            cheapest, is_tie = arcs.min(), arcs[0] == arcs[1]
            spent += cheapest * (1 + is_tie)
            if spent > budget:
                break
            moving = (arcs[0] == cheapest, arcs[1] == cheapest)
            for end in range(2):
                if moving[end] and ties[pair] == 0:
                    frontier = queues[end, firsts[end] : lasts[end]]
                    firsts[end], steps = lasts[end], steps + 1
                    added, arcs[end], ties[pair] = _advance(
                        indptr, indices, end, frontier, queues[end, lasts[end] :], levels, weights
                    )
                    lasts[end] += added
        if ties[pair] > 0:
            distances[pair] = steps
        for end in range(2):
            for node in queues[end, : lasts[end]]:
                levels[node, end], weights[node, end] = 0, 0.0


@kernel
def _advance(
    indptr: np.ndarray,
    indices: np.ndarray,
    end: int,
    frontier: np.ndarray,
    room: np.ndarray,
    levels: np.ndarray,
    weights: np.ndarray,
) -> tuple[int, int, float]:
    """Move one end's frontier a level out. Returns its nodes and arcs, and the paths that meet."""
    level, added, arcs, meeting = levels[frontier[0], end] + 1, 0, 0, 0.0
    for u in frontier:
        for v in indices[indptr[u] : indptr[u + 1]]:
            if levels[v, 1 - end]:
                meeting += weights[u, end] * weights[v, 1 - end]
            elif levels[v, end] == 0:
                levels[v, end], room[added] = level, v
                added += 1
            if levels[v, end] == level:
                weights[v, end] += weights[u, end]
    for v in room[:added]:
        degree = indptr[v + 1] - indptr[v]
        # The floor keeps the weight of a very long path from rounding to 0, which means no path.
        weights[v, end] = max(weights[v, end] / degree, 1e-150)
        arcs += degree
    return added, arcs, meeting
