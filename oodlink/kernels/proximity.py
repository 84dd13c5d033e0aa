"""Resource allocation and personalised PageRank from one node to all others."""

import numpy as np

from oodlink.kernels.compiling import kernel

TELEPORT = 0.15
# PageRank is exact to this much per unit of degree, at a cost of at most 1 / (TELEPORT · this).
TOLERANCE = 5e-6


@kernel
def resource_row(indptr: np.ndarray, indices: np.ndarray, i: int) -> np.ndarray:
    row = np.zeros(len(indptr) - 1)
    for u in indices[indptr[i] : indptr[i + 1]]:
        share = 1 / (indptr[u + 1] - indptr[u])
        for z in indices[indptr[u] : indptr[u + 1]]:
            row[z] += share
    return row


@kernel
def pagerank_row(indptr: np.ndarray, indices: np.ndarray, i: int) -> np.ndarray:
    """Personalised PageRank from one node, by local pushes (Andersen, Chung and Lang, 2006).

    Nodes that are far away cost nothing.
    """
    nodes = len(indptr) - 1
    rank, residual, is_queued = np.zeros(nodes), np.zeros(nodes), np.zeros(nodes, np.bool_)
    ring, taken, added = np.empty(nodes, np.int32), 0, 1
    ring[0], residual[i] = i, 1.0
    while taken < added:
        u, taken = ring[taken % nodes], taken + 1
        mass, residual[u], is_queued[u] = residual[u], 0.0, False
        rank[u] += TELEPORT * mass
        share = (1 - TELEPORT) * mass / max(indptr[u + 1] - indptr[u], 1)
        for z in indices[indptr[u] : indptr[u + 1]]:
            residual[z] += share
            if not is_queued[z] and residual[z] >= TOLERANCE * (indptr[z + 1] - indptr[z]):
                ring[added % nodes], is_queued[z] = z, True
                added += 1
    # What has arrived at a node and was not pushed on would leave this much there.
    return rank + TELEPORT * residual
