"""Averaging each node's vector with those around it, as the layers of a GCN do untrained."""

import numpy as np

from oodlink.kernels.attribute_matches import Groups
from oodlink.kernels.compiling import run_in_slices, vector_kernel


def smoothed(
    vectors: np.ndarray,
    neighbors: Groups,
    node_weights: np.ndarray,
    nearest: np.ndarray,
    rank_weights: np.ndarray,
    to_length_one: bool,
) -> np.ndarray:
    """Each node's weighted mean of itself, its neighbours and its nearest nodes.

    Args:
        node_weights: What each node counts for itself and for its neighbours.
        nearest: A row for each node, padded with -1. Its first places count as `rank_weights` says.
    """
    found, weights = np.empty_like(vectors), (node_weights, rank_weights)
    costs = (np.diff(neighbors.starts) + len(rank_weights) + 2) * (vectors.shape[1] // 8 + 1)
    run_in_slices(_smooth, costs, vectors, neighbors, nearest, *weights, to_length_one, found)
    return found


@vector_kernel
def _add(total: np.ndarray, weight: np.float32, vector: np.ndarray) -> np.float32:
    for k in range(len(total)):
        total[k] += weight * vector[k]
    return weight


@vector_kernel
def _smooth(
    start: int,
    stop: int,
    vectors: np.ndarray,
    neighbors: Groups,
    nearest: np.ndarray,
    node_weights: np.ndarray,
    rank_weights: np.ndarray,
    to_length_one: bool,
    found: np.ndarray,
) -> None:
    total = np.empty(vectors.shape[1], np.float32)
    for node in range(start, stop):
        total[:] = 0
        size = _add(total, node_weights[node], vectors[node])
        for place in range(neighbors.starts[node], neighbors.starts[node + 1]):
            other = neighbors.members[place]
            size += _add(total, node_weights[other], vectors[other])
        for rank in range(len(rank_weights)):
            if nearest[node, rank] >= 0:
                size += _add(total, rank_weights[rank], vectors[nearest[node, rank]])
        if to_length_one:
            size = np.float32(1e-20)
            for k in range(len(total)):
                size += total[k] * total[k]
            size = np.sqrt(size)
        for k in range(len(total)):
            found[node, k] = total[k] / size
