"""A graph's connected components, and the test of whether it is bipartite."""

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import connected_components

from oodlink.graph import Graph
from oodlink.graph.memo import PerGraph


def adjacency_matrix(graph: Graph) -> csr_array:
    indptr, indices = graph.csr
    # With row starts of the same type, SciPy leaves the adjacency lists uncopied.
    starts = indptr.astype(np.int32) if len(indices) < 2**31 else indptr
    return csr_array((np.ones(len(indices), np.float32), indices, starts), (graph.num_nodes,) * 2)


@PerGraph
def components(graph: Graph) -> np.ndarray:
    """The index of each node's connected component."""
    return _components(adjacency_matrix(graph))


def has_odd_cycle(graph: Graph) -> bool:
    """Whether the graph has a cycle of odd length. A graph without one is bipartite."""
    # In the double cover, an odd cycle is what joins the two copies of a node.
    a = adjacency_matrix(graph)
    return bool(
        np.equal(*_components(block_array([[None, a], [a, None]]).tocsr()).reshape(2, -1)).any()
    )


def _components(symmetric: csr_array) -> np.ndarray:
    # The same as the undirected ones, without a transposed copy.
    return connected_components(symmetric, connection="strong")[1]
