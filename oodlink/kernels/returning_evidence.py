"""Computes `lookalike`'s features from j to i by walking from i, when i is paired with many j.

A search pairs each node with a hundred others from all over the graph. Walking two hops from each
of those would cost a hundred times one walk from i. Given a summary of each j, the paths
`i – z – u – j` are enough. Sums are taken in the same order either way, and give the same bits.
"""

import numpy as np

from oodlink.kernels.compiling import kernel
from oodlink.kernels.lanes import load, store
from oodlink.kernels.queries import QueryGroups
from oodlink.kernels.similarity_rows import (
    CLOSEST,
    HIGHEST,
    ROOT_WALKS,
    TRIANGLES,
    WALKS,
    powers,
    similarity,
    worth_visiting,
)
from oodlink.kernels.weighted_overlaps import WeightedIndex


@kernel
def gather_returning(
    start: int,
    stop: int,
    index: WeightedIndex,
    groups: QueryGroups,
    summaries: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write each pair's features from j to i into `out`. `summaries` must hold every j's."""
    indptr, indices, degrees, weights = index.indptr, index.indices, index.degrees, index.weights
    # For each u, a linked list of the partners next to it. An entry holds a partner and the next.
    heads = np.zeros(len(degrees), np.uint32)
    for group in range(start, stop):
        i, first = groups.nodes[group], groups.starts[group]
        partners = groups.partners[first : groups.starts[group + 1]]
        known, their_degrees = (
            np.empty(len(partners), np.float32),
            np.empty(len(partners), np.float32),
        )
        arcs = 0
        for place, j in enumerate(partners):
            known[place], their_degrees[place] = summaries[j, HIGHEST], degrees[j]
            arcs += degrees[j]
        entries, count = np.empty((arcs + 1, 2), np.uint32), 0
        near, room, distinct = np.empty(arcs + 1, np.int32), np.empty(arcs, np.int32), 0
        for place, j in enumerate(partners):
            for arc in range(np.uint64(indptr[j]), np.uint64(indptr[j + 1])):
                u, count = np.uint32(indices[arc]), count + 1
                entries[count, 0], entries[count, 1], near[distinct] = place, heads[u], u
                distinct += heads[u] == 0
                heads[u] = count

        sums, totals = np.zeros((len(partners), 4), np.float32), np.zeros((len(partners), 8))
        touched = np.empty(len(partners) + 1, np.uint32)
        for z in indices[indptr[i] : indptr[i + 1]]:
            count = 0
            for signed in worth_visiting(indices[indptr[z] : indptr[z + 1]], near[:distinct], room):
                u = np.uint32(signed)
                entry = heads[u]
                if entry and weights[u, 0]:
                    added = load(weights, u, 0, 4)
                    while entry:
                        reached, entry = entries[entry, 0], entries[entry, 1]
                        touched[np.uint32(count)] = reached
                        count += sums[reached, 0] == 0
                        store(sums, reached, 0, load(sums, reached, 0, 4) + added)
            degree = np.float32(degrees[z])
            inverse = np.float32(1) / degree
            root = np.sqrt(inverse)
            for at in range(count):
                k = touched[at]
                if partners[k] != z:
                    alike = similarity(sums[k, 0], their_degrees[k], degree)
                    k1, k4, k16, k64 = powers(alike / known[k])
                    totals[k, 0], totals[k, 1] = totals[k, 0] + k1, totals[k, 1] + k4
                    totals[k, 2], totals[k, 3] = totals[k, 2] + k16, totals[k, 3] + k64
                    totals[k, CLOSEST] = max(totals[k, CLOSEST], alike)
                    totals[k, WALKS] += sums[k, 1] * inverse
                    totals[k, ROOT_WALKS] += sums[k, 2] * root
                sums[k, 0] = sums[k, 1] = sums[k, 2] = 0

        for place, j in enumerate(partners):
            row, totals[place, TRIANGLES] = groups.rows[first + place], summaries[j, -1]
            for column in range(8):
                mass = max(summaries[j, column], 1) if column < CLOSEST else 1
                out[row, column] = totals[place, column] / mass
        for at in range(distinct):
            heads[near[at]] = 0
