"""Averaging each node's attributes with those around it, as the layers of a GCN do untrained."""

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array
from sklearn.preprocessing import normalize

from oodlink.graph import Graph
from oodlink.graph.connectivity import adjacency_matrix
from oodlink.kernels.compiling import run_in_slices

_FAR_STEPS = 4
# A node's nearest nodes by attributes together count as most of one neighbour. That is little
# beside many links, and all that a node without any has.
_NEAREST_WEIGHTS = 0.4 / np.arange(2, 10, dtype=np.float32)
_ROWS_AT_ONCE = 16_384


def smoothed(
    graph: Graph, vectors: np.ndarray, voters: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """After one step over the links, and after four that also go to the nearest nodes."""
    count = graph.num_nodes
    around = adjacency_matrix(graph) + eye_array(count, dtype=np.float32)
    near = _product(around @ diags_array(1 / np.sqrt(graph.degrees + 1, dtype=np.float32)), vectors)
    nearest = voters[:, : len(_NEAREST_WEIGHTS)]
    weights, starts = _NEAREST_WEIGHTS * (nearest >= 0), np.arange(count + 1) * nearest.shape[1]
    around += csr_array((weights.ravel(), np.maximum(nearest, 0).ravel(), starts), around.shape)
    step, far = normalize(around, "l1"), vectors
    for _ in range(_FAR_STEPS):
        far = _product(step, far)
    return normalize(near, copy=False), normalize(far, copy=False)


def _product(matrix: csr_array, vectors: np.ndarray) -> np.ndarray:
    """SciPy's product, on all cores in a large graph."""
    if len(vectors) <= _ROWS_AT_ONCE:
        return matrix @ vectors
    found = np.empty_like(vectors)

    def fill(start: int, stop: int) -> None:
        found[start:stop] = matrix[start:stop] @ vectors

    run_in_slices(fill, np.diff(matrix.indptr) * vectors.shape[1])
    return found
