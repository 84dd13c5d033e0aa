"""The three-hop features of `lookalike`: how far the nodes that are similar to i link to j.

With `J` the Jaccard similarity, `k_p(i, z) = (J_iz / max_z J_iz)^p`. Then
`Σ_{z ∈ N(j)} k_p(i, z) / Σ_z k_p(i, z)` is the share of i's look-alikes that link to j. It is the
second layer of Def. 10, normalised by similarity mass in place of common neighbours.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices, vector_kernel
from oodlink.kernels.lanes import filled, load, store, unless_above, widened
from oodlink.kernels.queries import QueryGroups, group_queries
from oodlink.kernels.returning_evidence import gather_returning
from oodlink.kernels.similarity_rows import (
    CLOSEST,
    POWERS,
    ROOT_WALKS,
    TRIANGLES,
    UNKNOWN,
    WALKS,
    blank_summaries,
    powers,
    similarity,
    worth_visiting,
)
from oodlink.kernels.weighted_overlaps import WeightedIndex, add_overlaps

# A walk from a node pays if this many pairs end at it.
_MANY_PAIRS = 16


class Evidence(NamedTuple):
    """The three-hop features of pairs. Each array is `[2, pairs]`: from i to j, and from j to i.

    Attributes:
        shares: One such array for each of `POWERS`.
        closest: The largest `J_iz` over `z ∈ N(j)`.
        walks: The paths `i – u – z – j`, each weighted by `1 / (d_u d_z)`.
        root_walks: The same, weighted by `1 / sqrt(d_u d_z)`.
        triangles: The ordered pairs of i's neighbours that are linked.
    """

    shares: np.ndarray
    closest: np.ndarray
    walks: np.ndarray
    root_walks: np.ndarray
    triangles: np.ndarray


def lookalike_evidence(
    index: WeightedIndex, pairs: np.ndarray, summaries: np.ndarray | None = None
) -> Evidence:
    """Compute the three-hop features of `pairs`.

    Calls that share one array from `blank_summaries` reuse each other's work, with the same
    results.
    """
    nodes, degrees = len(index.degrees), index.degrees
    summaries = blank_summaries(nodes) if summaries is None else summaries
    found = np.empty((2, len(pairs), 8), np.float32)
    starts, ends = pairs.T.ravel(), pairs.T[::-1].ravel()
    is_spared = np.zeros(len(starts), bool)
    if len(starts) >= _MANY_PAIRS and len(index.bits) == 0:
        counts = np.bincount(starts)
        is_spared = (counts[starts] < _MANY_PAIRS) & (counts[ends] >= _MANY_PAIRS)
        is_spared[is_spared] = summaries[starts[is_spared], 0] != UNKNOWN
    for gather, is_chosen, at, other in (
        (_gather, ~is_spared, starts, ends),
        (gather_returning, is_spared, ends, starts),
    ):
        if len(rows := np.flatnonzero(is_chosen)):
            groups = group_queries(at[rows], other[rows])
            groups = groups._replace(rows=rows[groups.rows])
            # A node's walk reaches about its degree times the mean degree.
            costs = groups.total(degrees) + degrees[groups.nodes] * (len(index.indices) / nodes)
            run_in_slices(gather, costs, index, groups, summaries, found.reshape(-1, 8))
    columns = np.moveaxis(found, 2, 0)
    return Evidence(columns[: len(POWERS)], *columns[len(POWERS) :])


@kernel
def _gather(
    start: int,
    stop: int,
    index: WeightedIndex,
    groups: QueryGroups,
    summaries: np.ndarray,
    out: np.ndarray,
) -> None:
    indptr, indices, degrees = index.indptr, index.indices, index.degrees
    # Per node: its three sums and its degree. Once read, the first gives way to its row in `table`.
    sums = np.zeros((len(degrees), 4), np.float32)
    sums[:, 3], places = degrees, sums.view(np.int32)
    # Only the start of these is ever touched: a row for each node reached, after a row of zeros.
    table, columns = (
        np.empty((len(degrees) + 1, 8), np.float32),
        np.empty((4, len(degrees)), np.float32),
    )
    table[0], found = 0, np.empty((2, 8))
    reached, shared = np.empty(len(degrees) + 1, np.int32), np.empty(len(degrees), np.int32)
    for group in range(start, stop):
        i = groups.nodes[group]
        near = reached[: add_overlaps(index, i, sums, reached)]
        for place in range(len(near)):
            z = np.uint32(near[place])
            for column in range(4):
                columns[column, place] = sums[z, column]
            places[z, 0] = place + 1
        masses = _weigh(np.float32(degrees[i]), columns, table[1 : len(near) + 1].reshape(-1))
        _sum_and_max(table, places, indices[indptr[i] : indptr[i + 1]], found)
        for place, value in enumerate(masses):
            summaries[i, place] = value
        summaries[i, -1] = triangles = found[0, 0]

        for query in range(groups.starts[group], groups.starts[group + 1]):
            j, row = groups.partners[query], groups.rows[query]
            visited = worth_visiting(indices[indptr[j] : indptr[j + 1]], near, shared)
            _sum_and_max(table, places, visited, found)
            for power in range(4):
                # A mass is 0, or else at least the closest look-alike's 1.
                out[row, power] = found[0, 4 + power] / max(masses[power], 1)
            out[row, CLOSEST], out[row, TRIANGLES] = found[1, 3], triangles
            out[row, WALKS], out[row, ROOT_WALKS] = found[0, 1], found[0, 2]
        for signed in near:
            z = np.uint32(signed)
            sums[z, 0] = sums[z, 1] = sums[z, 2] = 0


@kernel
def _sum_and_max(table: np.ndarray, places: np.ndarray, nodes: np.ndarray, out: np.ndarray) -> None:
    """Of the nodes' rows in `table`, to `out[0]` and `out[1]`."""
    total, most = filled(0.0, 8), filled(np.float32(0), 8)
    for node in nodes:
        row = load(table, places[np.uint32(node), 0], 0, 8)
        total, most = total + widened(row), unless_above(most, row, row)
    store(out, 0, 0, total)
    store(out, 1, 0, widened(most))


@vector_kernel
def _weigh(degree: np.float32, columns: np.ndarray, rows: np.ndarray) -> tuple:
    """Fill `rows` with count, walks, root walks, J and each `k_p`. Returns a summary's start."""
    counts, walks, root_walks, degrees = columns[0], columns[1], columns[2], columns[3]
    # The bits of positive floats sort as they do, and a maximum of integers is vectorised.
    similarities, best = degrees.view(np.int32), np.int32(0)
    for z in range(len(rows) // 8):
        inverse = np.float32(1) / degrees[z]
        walks[z] *= inverse
        root_walks[z] *= np.sqrt(inverse)
        degrees[z] = similarity(counts[z], degree, degrees[z])
    for z in range(len(rows) // 8):
        best = max(best, similarities[z])
    highest = np.int32(best).view(np.float32)
    mass1 = mass4 = mass16 = mass64 = np.float64(0)
    for z in range(len(rows) // 8):
        k1, k4, k16, k64 = powers(degrees[z] / highest)
        rows[8 * z], rows[8 * z + 1], rows[8 * z + 2] = counts[z], walks[z], root_walks[z]
        rows[8 * z + 3], rows[8 * z + 4], rows[8 * z + 5] = degrees[z], k1, k4
        rows[8 * z + 6], rows[8 * z + 7] = k16, k64
        mass1, mass4, mass16, mass64 = mass1 + k1, mass4 + k4, mass16 + k16, mass64 + k64
    return mass1, mass4, mass16, mass64, np.float64(highest)
