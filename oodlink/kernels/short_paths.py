"""Counts the paths of two and three steps between unlinked nodes, and picks a few to show.

A path through nodes with few links says more than one through nodes that link to everything.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.adjacency import Adjacency
from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.queries import QueryGroups, group_queries
from oodlink.kernels.shortlist import NOBODY, clear_shortlist, offer


class Paths(NamedTuple):
    """For each pair, the number of paths, and the inner nodes of a few, padded with `NOBODY`."""

    counts: np.ndarray
    named: np.ndarray


def shared_neighbors(graph: Adjacency, pairs: np.ndarray, named: int) -> Paths:
    """Count each pair's common neighbours, and list the `named` ones of lowest degree."""
    groups, _ = _from_larger_end(graph, pairs)
    found = Paths(np.empty(len(pairs), np.int32), np.empty((len(pairs), named), np.int32))
    costs = graph.degrees[groups.nodes] + groups.total(graph.degrees)
    run_in_slices(_find_shared, costs, *graph.csr, graph.degrees, groups, *found)
    return found


def three_step_paths(graph: Adjacency, pairs: np.ndarray, named: int, is_hub: np.ndarray) -> Paths:
    """Count and list the paths `i – u – z – j`, except those on which both u and z are hubs.

    `named` is `[pairs, named, 2]`, u before z: the paths with the smallest `d_u d_z`, each through
    another neighbour of the end that has fewer links.
    """
    groups, swapped = _from_larger_end(graph, pairs)
    found = Paths(np.empty(len(pairs), np.int64), np.empty((len(pairs), named, 2), np.int32))
    costs = graph.degrees[groups.nodes] * graph.mean_degree + groups.total(graph.degrees)
    run_in_slices(_find_paths, costs, *graph.csr, graph.degrees, is_hub, groups, *found)
    found.named[swapped] = found.named[swapped, :, ::-1]
    return found


def _from_larger_end(graph: Adjacency, pairs: np.ndarray) -> tuple[QueryGroups, np.ndarray]:
    # Marking around the larger end once and scanning the smaller keeps hubs cheap.
    i, j = pairs[:, 0], pairs[:, 1]
    swap = graph.degrees[i] < graph.degrees[j]
    return group_queries(np.where(swap, j, i), np.where(swap, i, j)), swap


@kernel
def _find_shared(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    degrees: np.ndarray,
    groups: QueryGroups,
    counts: np.ndarray,
    named: np.ndarray,
) -> None:
    next_to, costs = np.full(len(degrees), NOBODY, np.int32), np.empty(named.shape[1])
    for group in range(start, stop):
        i = groups.nodes[group]
        for z in indices[indptr[i] : indptr[i + 1]]:
            next_to[z] = i
        for query in range(groups.starts[group], groups.starts[group + 1]):
            j, row, count = groups.partners[query], groups.rows[query], 0
            best = named[row]
            clear_shortlist(costs, best)
            for z in indices[indptr[j] : indptr[j + 1]]:
                if next_to[z] == i:
                    count += 1
                    if degrees[z] < costs[-1]:
                        offer(costs, best, float(degrees[z]), z)
            counts[row] = count


@kernel
def _find_paths(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    degrees: np.ndarray,
    is_hub: np.ndarray,
    groups: QueryGroups,
    counts: np.ndarray,
    named: np.ndarray,
) -> None:
    # For each z: the i that last reached it, by how many ways, and by which u with fewest links.
    reached = np.full((len(degrees), 3), NOBODY, np.int32)
    costs, best = np.empty(named.shape[1]), np.empty(named.shape[1], np.int32)
    for group in range(start, stop):
        i = groups.nodes[group]
        for u in indices[indptr[i] : indptr[i + 1]]:
            for z in indices[indptr[u] : indptr[u + 1]]:
                if is_hub[u] and is_hub[z]:
                    continue
                if reached[z, 0] != i:
                    reached[z, 0], reached[z, 1], reached[z, 2] = i, 0, u
                reached[z, 1] += 1
                if degrees[u] < degrees[reached[z, 2]]:
                    reached[z, 2] = u
        for query in range(groups.starts[group], groups.starts[group + 1]):
            j, row, count = groups.partners[query], groups.rows[query], 0
            clear_shortlist(costs, best)
            for z in indices[indptr[j] : indptr[j + 1]]:
                if reached[z, 0] == i:
                    count += reached[z, 1]
                    offer(costs, best, float(degrees[z] * degrees[reached[z, 2]]), z)
            counts[row] = count
            for place, z in enumerate(best):
                named[row, place, 0] = NOBODY if z == NOBODY else reached[z, 2]
                named[row, place, 1] = z
