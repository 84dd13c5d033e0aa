"""What i's look-alikes say about a link to j: sums over `z ∈ N(j)` of similarities of i and z.

With `J` the Jaccard similarity, `k_p(i, z) = (J_iz / max_z J_iz)^p`. Then
`Σ_{z ∈ N(j)} k_p(i, z) / Σ_z k_p(i, z)` is the share of i's look-alikes that link to j. It is the
second layer of Def. 10, normalised by similarity mass in place of common neighbours.
"""

from typing import NamedTuple

import numpy as np

from oodlink.compiled import kernel, run_in_slices
from oodlink.kernels.queries import QueryGroups, group_queries
from oodlink.kernels.weighted_overlaps import WeightedIndex, add_overlaps

POWERS = (1, 4, 16, 64)
# A binary search takes about as long as visiting this many neighbours.
_SEARCH_COST = 16


class Evidence(NamedTuple):
    """Each array is `[2, pairs]`: from i to j, and from j to i.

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


def lookalike_evidence(index: WeightedIndex, pairs: np.ndarray) -> Evidence:
    groups = group_queries(pairs.T.ravel(), pairs.T[::-1].ravel())
    found = np.empty((2, len(pairs), 8), np.float32)
    # A node's expansion reaches about its degree times the mean degree.
    reach = index.degrees[groups.nodes] * (len(index.indices) / max(len(index.degrees), 1))
    costs = groups.total(index.degrees) + reach
    run_in_slices(_gather, costs, index, groups, found.reshape(-1, found.shape[2]))
    columns = np.moveaxis(found, 2, 0)
    return Evidence(columns[: len(POWERS)], *columns[len(POWERS) :])


@kernel
def _gather(
    start: int, stop: int, index: WeightedIndex, groups: QueryGroups, out: np.ndarray
) -> None:
    indptr, indices, degrees = index.indptr, index.indices, index.degrees
    # One node's values share a cache line: count, walks, root walks, J, and each k_p.
    table = np.zeros((len(degrees), 8), np.float32)
    reached, shared = np.empty(len(degrees) + 1, np.int32), np.empty(len(degrees), np.int32)
    for group in range(start, stop):
        i = groups.nodes[group]
        near = reached[: add_overlaps(index, i, table, reached)]
        masses = _weigh(degrees, i, near, table)
        triangles = 0.0
        for u in indices[indptr[i] : indptr[i + 1]]:
            triangles += table[u, 0]

        for query in range(groups.starts[group], groups.starts[group + 1]):
            j, row = groups.partners[query], out[groups.rows[query]]
            walks = root_walks = k1 = k4 = k16 = k64 = 0.0
            closest = np.float32(0)
            for signed in _worth_visiting(indices[indptr[j] : indptr[j + 1]], near, shared):
                z = np.uint32(signed)
                walks, root_walks = walks + table[z, 1], root_walks + table[z, 2]
                closest = max(closest, table[z, 3])
                k1, k4 = k1 + table[z, 4], k4 + table[z, 5]
                k16, k64 = k16 + table[z, 6], k64 + table[z, 7]
            for power, total in enumerate((k1, k4, k16, k64)):
                # A mass is 0, or else at least the closest look-alike's 1.
                row[power] = total / max(masses[power], 1)
            row[4], row[5], row[6], row[7] = closest, walks, root_walks, triangles
        for z in near:
            for column in range(8):
                table[z, column] = 0


@kernel
def _worth_visiting(neighbors: np.ndarray, near: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Of a hub's neighbours, only those in `near`: the others add nothing, and are many."""
    if len(neighbors) < _SEARCH_COST * (len(near) + 1):
        return neighbors
    count = 0
    for z in near:
        place = np.searchsorted(neighbors, z)
        room[count] = z
        count += int(place < len(neighbors) and neighbors[place] == z)
    return room[:count]


@kernel
def _weigh(degrees: np.ndarray, i: int, near: np.ndarray, table: np.ndarray) -> tuple:
    """Complete the rows of `near`. Returns `Σ_z k_p(i, z)` for each power."""
    best = np.float32(0)
    for z in near:
        inverse = np.float32(1) / np.float32(degrees[z])
        table[z, 1] *= inverse
        table[z, 2] *= np.sqrt(inverse)
        table[z, 3] = table[z, 0] / (np.float32(degrees[i] + degrees[z]) - table[z, 0])
        best = max(best, table[z, 3])
    mass1 = mass4 = mass16 = mass64 = 0.0
    for z in near:
        k1 = np.float64(table[z, 3] / best)
        k4 = _fourth_power(k1)
        k16 = _fourth_power(k4)
        k64 = _fourth_power(k16)
        table[z, 4], table[z, 5], table[z, 6], table[z, 7] = k1, k4, k16, k64
        mass1, mass4, mass16, mass64 = mass1 + k1, mass4 + k4, mass16 + k16, mass64 + k64
    return mass1, mass4, mass16, mass64


@kernel
def _fourth_power(k: float) -> float:
    # Smaller results would be subnormal in float32, which is slow.
    return (k * k) * (k * k) if k > 1e-8 else 0.0
