"""Candidate generation: proposes, for each node, the few partners that are worth scoring.

Several cheap rankings each give a part of the candidates. Their scales differ from graph to
graph, and taking the best of each needs no weights between them.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.weighted_overlaps import WeightedIndex, add_overlaps

# How many arcs a ranking may follow for a node: a floor, and more for each place.
_LEAST_ARCS, _ARCS_PER_PLACE = 1000, 20
# Marks a node that is closed to every other.
_ALWAYS = -2


class Mix(NamedTuple):
    """The share of a node's candidates that each ranking gives. The last one gives the rest.

    Attributes:
        resources: Resource allocation.
        votes: Links from the node's closest look-alikes.
        walks: Paths of three steps, normalised by degrees.
        nearest: The nearest nodes, where those three give too few.
    """

    resources: float
    votes: float
    walks: float
    nearest: float


class Partners(NamedTuple):
    """The data that decides which nodes may be proposed as a node's candidates.

    Attributes:
        indptr, indices: The adjacency lists of the pairs that must not be.
        sides: Each node's side as 0 or 1, or all 2 in a graph without sides.
        by_degree: The nodes of side 0 and then of side 1, each by falling degree.
        is_target: Whether each node may be anyone's partner.
    """

    indptr: np.ndarray
    indices: np.ndarray
    sides: np.ndarray
    by_degree: np.ndarray
    is_target: np.ndarray


def propose(
    index: WeightedIndex, partners: Partners, nodes: np.ndarray, places: np.ndarray, mix: Mix
) -> np.ndarray:
    """Propose `places[k]` distinct candidates for each `nodes[k]`, which must have that many."""
    starts = np.append(0, np.cumsum(places))
    found = np.empty(starts[-1], np.int32)
    costs = _LEAST_ARCS + _ARCS_PER_PLACE * places
    run_in_slices(_propose, costs, index, partners, nodes, starts, Mix(*map(float, mix)), found)
    return found


@kernel
def _propose(
    start: int,
    stop: int,
    index: WeightedIndex,
    partners: Partners,
    nodes: np.ndarray,
    starts: np.ndarray,
    mix: Mix,
    found: np.ndarray,
) -> None:
    degrees, size = index.degrees, len(index.degrees)
    overlaps, sums = np.zeros((size, 4), np.float32), np.zeros(size, np.float32)
    reached, room = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
    # Both hold the last node for which an entry was set, and so need no clearing.
    closed, seen = np.full(size, -1, np.int32), np.full(size, -1, np.int32)
    closed[~partners.is_target] = _ALWAYS
    first_side = np.count_nonzero(partners.sides == 0)
    for row in range(start, stop):
        i, out = nodes[row], found[starts[row] : starts[row + 1]]
        for j in partners.indices[partners.indptr[i] : partners.indptr[i + 1]]:
            closed[j] = i if partners.is_target[j] else _ALWAYS
        closed[i] = i if partners.is_target[i] else _ALWAYS
        near = reached[: add_overlaps(index, i, overlaps, reached)]
        arcs, count, share = _LEAST_ARCS + _ARCS_PER_PLACE * len(out), 0, mix.resources
        if partners.sides[i] == 2:
            count = _take_best(near, overlaps[near, 1], i, closed, out[: int(share * len(out))], 0)

        if mix.votes > 0:
            shared, share = overlaps[near, 0], share + mix.votes
            likeness = shared / (np.float32(degrees[i]) + degrees[near].astype(np.float32) - shared)
            beyond, votes = _spread(index, near, likeness**2, arcs, sums, room)
            count = _take_best(beyond, votes, i, closed, out[: int(share * len(out))], count)
        if mix.walks > 0:
            weights, share = overlaps[near, 1] * index.weights[near, 2], share + mix.walks
            beyond, walks = _spread(index, near, weights, arcs, sums, room)
            walks /= np.sqrt(degrees[beyond].astype(np.float32))
            count = _take_best(beyond, walks, i, closed, out[: int(share * len(out))], count)
        if mix.nearest > 0:
            places = out[: int((share + mix.nearest) * len(out))]
            count = _take_nearest(index, partners.sides, i, closed, seen, room, places, count)

        for j in partners.by_degree[first_side if partners.sides[i] == 0 else 0 :]:
            if count == len(out):
                break
            if closed[j] != i and closed[j] != _ALWAYS:
                out[count] = j
                count += 1
        for z in near:
            overlaps[z, 0] = overlaps[z, 1] = overlaps[z, 2] = 0


@kernel
def _spread(
    index: WeightedIndex,
    near: np.ndarray,
    weights: np.ndarray,
    arcs: int,
    sums: np.ndarray,
    room: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The neighbours of the heaviest of `near`, as far as `arcs` go, and the weight each gets."""
    heaviest, count = best_places(weights, arcs // 10), 0
    for place in heaviest[np.argsort(-weights[heaviest])]:
        z, weight = near[place], weights[place]
        if weight > 0 and index.degrees[z] <= arcs:
            arcs -= index.degrees[z]
            for signed in index.indices[index.indptr[z] : index.indptr[z + 1]]:
                j = np.uint32(signed)
                room[count] = j
                count += sums[j] == 0
                sums[j] += weight
    totals = sums[room[:count]]
    sums[room[:count]] = 0
    return room[:count], totals


@kernel
def _take_best(
    nodes: np.ndarray, values: np.ndarray, i: int, closed: np.ndarray, out: np.ndarray, count: int
) -> int:
    is_open = (closed[nodes] != i) & (closed[nodes] != _ALWAYS)
    taken = nodes[is_open][best_places(values[is_open], len(out) - count)]
    out[count : count + len(taken)], closed[taken] = taken, i
    return count + len(taken)


@kernel
def best_places(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` largest values. Ties fall arbitrarily, but repeatably."""
    if count <= 0 or len(values) <= count:
        return np.arange(min(max(count, 0), len(values)))
    # A heap of the best so far, with the least on top.
    heap = np.argsort(values[:count])
    for place in range(count, len(values)):
        if values[place] > values[heap[0]]:
            parent, child = 0, 1
            while child < count:
                child += child + 1 < count and values[heap[child + 1]] < values[heap[child]]
                if values[heap[child]] >= values[place]:
                    break
                heap[parent], parent, child = heap[child], child, 2 * child + 1
            heap[parent] = place
    return heap


@kernel
def among_best_of_run(lists: np.ndarray, scores: np.ndarray, k: int) -> np.ndarray:
    """Whether each score is among the k best of its run of equal `lists`, or ties with them."""
    is_kept, start = np.empty(len(lists), np.bool_), 0
    for stop in range(1, len(lists) + 1):
        if stop == len(lists) or lists[stop] != lists[start]:
            run = scores[start:stop]
            least = run[best_places(run, k)].min()
            for row in range(start, stop):
                is_kept[row] = scores[row] >= least
            start = stop
    return is_kept


@kernel
def _take_nearest(
    index: WeightedIndex,
    sides: np.ndarray,
    i: int,
    closed: np.ndarray,
    seen: np.ndarray,
    queue: np.ndarray,
    out: np.ndarray,
    count: int,
) -> int:
    queue[0], seen[i], taken, added = i, i, 0, 1
    while taken < added and count < len(out):
        u, taken = queue[taken], taken + 1
        for j in index.indices[index.indptr[u] : index.indptr[u + 1]]:
            if seen[j] != i:
                queue[added], seen[j], added = j, i, added + 1
                is_open = closed[j] != i and closed[j] != _ALWAYS
                if is_open and (sides[i] == 2 or sides[j] != sides[i]):
                    out[count], closed[j], count = j, i, count + 1
                    if count == len(out):
                        break
    return count
