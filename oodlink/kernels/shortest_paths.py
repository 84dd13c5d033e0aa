"""The distance between two nodes, and a degree-weighted count of their shortest paths."""

import numpy as np

from oodlink.kernels.adjacency import Adjacency
from oodlink.kernels.compiling import kernel, run_in_slices

# The most arcs that one pair's search may scan, which bounds the cost of hubs.
SEARCH_BUDGET = 20_000
# The mark of a node in the level that is being made.
_NEW = 4


def shortest_paths(
    graph: Adjacency, pairs: np.ndarray, budget: int = SEARCH_BUDGET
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
    # A byte per node says how each end has reached it, and stays in the cache. The other arrays
    # are per end: the weight of the paths to a node; the nodes in order of arrival; the frontier's
    # place there, and its arcs.
    marks, weights = np.zeros(nodes, np.uint8), np.empty((2, nodes))
    queues = np.empty((2, min(nodes, budget + 1) + 1), np.int32)
    firsts, lasts, arcs = np.zeros(2, np.int64), np.zeros(2, np.int64), np.zeros(2, np.int64)
    for pair in range(start, stop):
        for end in range(2):
            node = pairs[pair, end]
            marks[node] |= 1 << end
            weights[end, node], queues[end, 0] = 1.0, node
            firsts[end], lasts[end], arcs[end] = 0, 1, indptr[node + 1] - indptr[node]
        spent = steps = 0
        while ties[pair] == 0 and arcs[0] > 0 and arcs[1] > 0:
            cheapest = min(arcs[0], arcs[1])
            # Where the frontiers cost the same, both are charged: the pair's order must not matter.
            spent += cheapest * (1 + (arcs[0] == arcs[1]))
            if spent > budget:
                break
            moving = (arcs[0] == cheapest, arcs[1] == cheapest)
            for end in range(2):
                if moving[end] and ties[pair] == 0:
                    frontier = queues[end, firsts[end] : lasts[end]]
                    firsts[end], steps = lasts[end], steps + 1
                    # The last level is the largest, and needs no more than this.
                    ties[pair] = _meeting(indptr, indices, end, frontier, marks, weights)
                    if ties[pair] == 0:
                        room = queues[end, lasts[end] :]
                        added, arcs[end] = _advance(
                            indptr, indices, end, frontier, room, marks, weights
                        )
                        lasts[end] += added
        if ties[pair] > 0:
            distances[pair] = steps
        for end in range(2):
            for node in queues[end, : lasts[end]]:
                marks[np.uint32(node)] = 0


@kernel
def _meeting(
    indptr: np.ndarray,
    indices: np.ndarray,
    end: int,
    frontier: np.ndarray,
    marks: np.ndarray,
    weights: np.ndarray,
) -> float:
    """The weight of the paths that one more step from `end` would join."""
    total, other = 0.0, 1 << (1 - end)
    for u in frontier:
        for arc in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
            v = np.uint32(indices[arc])
            if marks[v] & other:
                total += weights[end, u] * weights[1 - end, v]
    return total


@kernel
def _advance(
    indptr: np.ndarray,
    indices: np.ndarray,
    end: int,
    frontier: np.ndarray,
    room: np.ndarray,
    marks: np.ndarray,
    weights: np.ndarray,
) -> tuple[int, int]:
    """Move one end's frontier a level out. Returns the new one's nodes and arcs."""
    own, added, arcs = weights[end], 0, 0
    for u in frontier:
        weight = own[u]
        for arc in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
            v = np.uint32(indices[arc])
            if marks[v] == 0:
                marks[v], own[v], room[added] = _NEW, weight, v
                added += 1
            elif marks[v] == _NEW:
                own[v] += weight
    for signed in room[:added]:
        v = np.uint32(signed)
        degree = indptr[v + np.uint32(1)] - indptr[v]
        # The floor keeps the weight of a very long path from rounding to 0, which means no path.
        marks[v], own[v] = 1 << end, max(own[v] / degree, 1e-150)
        arcs += degree
    return added, arcs
