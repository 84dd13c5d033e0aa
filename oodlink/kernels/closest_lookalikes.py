"""Finds the nodes most similar to i that link to j, by the Jaccard similarity `lookalike` uses.

The closest are the `CLOSEST` nodes most similar to i, other than j, and all that tie with the last
of those: node ids must not decide who counts. There are fewer if fewer share a neighbour with i.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.queries import QueryGroups, group_queries
from oodlink.kernels.shortlist import clear_shortlist, offer
from oodlink.kernels.weighted_overlaps import WeightedIndex, add_overlaps

CLOSEST = 10
# A binary search takes about as long as visiting this many neighbours.
_SEARCH_COST = 16
# Below any similarity but 0.
_FAINTEST = 1e-30


class Votes(NamedTuple):
    """For each pair `(i, j)`, how many of the nodes most similar to i link to j, and which.

    Attributes:
        closest: How many closest look-alikes i has.
        linked: How many of them link to j.
        named: `[pairs, named]`, the most similar of those that do, and then `NOBODY`.
    """

    closest: np.ndarray
    linked: np.ndarray
    named: np.ndarray


def lookalike_votes(index: WeightedIndex, pairs: np.ndarray, named: int) -> Votes:
    groups = group_queries(pairs[:, 0], pairs[:, 1])
    found = np.empty((len(pairs), 2 + named), np.int32)
    reach = index.degrees[groups.nodes] * (len(index.indices) / max(len(index.degrees), 1))
    run_in_slices(_count_votes, reach + CLOSEST * np.diff(groups.starts), index, groups, found)
    return Votes(found[:, 0], found[:, 1], found[:, 2:])


def similarities(index: WeightedIndex, node: int) -> np.ndarray:
    """The Jaccard similarity of `node` to every other node, and 0 to itself."""
    table = np.zeros((len(index.degrees), 4), np.float32)
    _fill_similarities(index, np.int32(node), table, np.empty(len(table) + 1, np.int32))
    return table[:, 3]


@kernel
def _fill_similarities(
    index: WeightedIndex, i: np.int32, table: np.ndarray, reached: np.ndarray
) -> np.ndarray:
    """Put `J_iz` in `table[z, 3]`. Returns the nodes for which it is not 0."""
    near = reached[: add_overlaps(index, int(i), table, reached)]
    for z in near:
        table[z, 3] = table[z, 0] / (np.float32(index.degrees[i] + index.degrees[z]) - table[z, 0])
    return near


@kernel
def _count_votes(
    start: int, stop: int, index: WeightedIndex, groups: QueryGroups, out: np.ndarray
) -> None:
    indptr, indices, nodes = index.indptr, index.indices, len(index.degrees)
    table, reached = np.zeros((nodes, 4), np.float32), np.empty(nodes + 1, np.int32)
    room, costs = np.empty(nodes, np.int32), np.empty(out.shape[1] - 2)
    similarity: np.ndarray = table[:, 3]
    for group in range(start, stop):
        near = _fill_similarities(index, groups.nodes[group], table, reached)
        last_in, first_out = _bars(similarity, near)
        # Where j is itself among the closest, the next in line takes its place.
        kept = without_spare = 0
        for z in near:
            room[kept] = z
            kept += similarity[z] >= first_out
            without_spare += similarity[z] >= last_in

        for query in range(groups.starts[group], groups.starts[group + 1]):
            j, row = groups.partners[query], out[groups.rows[query]]
            is_close = similarity[j] >= last_in
            bar = first_out if is_close else last_in
            neighbors, named, linked = indices[indptr[j] : indptr[j + 1]], row[2:], 0
            clear_shortlist(costs, named)
            scan = len(neighbors) < _SEARCH_COST * kept
            for place in range(len(neighbors) if scan else kept):
                z = neighbors[place] if scan else room[place]
                if similarity[z] >= bar and (scan or _holds(neighbors, z)):
                    linked += 1
                    offer(costs, named, -1.0 * similarity[z], z)
            row[0], row[1] = kept - 1 if is_close else without_spare, linked
        for z in near:
            for column in range(4):
                table[z, column] = 0


@kernel
def _bars(similarity: np.ndarray, near: np.ndarray) -> tuple[float, float]:
    """The similarity at place `CLOSEST`, and at the next."""
    costs, items = np.empty(CLOSEST + 1), np.empty(CLOSEST + 1, np.int32)
    clear_shortlist(costs, items)
    for z in near:
        if -similarity[z] < costs[-1]:
            offer(costs, items, -1.0 * similarity[z], z)
    return max(-costs[-2], _FAINTEST), max(-costs[-1], _FAINTEST)


@kernel
def _holds(ordered: np.ndarray, node: int) -> bool:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ordered[middle] < node else (low, middle)
    return low < len(ordered) and ordered[low] == node
