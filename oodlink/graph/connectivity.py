"""A graph's connected components, and the test of whether it is bipartite."""

import numpy as np
from scipy.sparse import csr_array

from oodlink.graph import Graph
from oodlink.graph.memo import PerGraph
from oodlink.kernels.sorted_edges import component_labels


def adjacency_matrix(graph: Graph) -> csr_array:
    indptr, indices = graph.csr
    # With row starts of the same type, SciPy leaves the adjacency lists uncopied.
    starts = indptr.astype(np.int32) if len(indices) < 2**31 else indptr
    return csr_array((np.ones(len(indices), np.float32), indices, starts), (graph.num_nodes,) * 2)


@PerGraph
def components(graph: Graph) -> np.ndarray:
    """The index of each node's connected component."""
    return component_labels(graph.edges, graph.num_nodes)


def has_odd_cycle(graph: Graph) -> bool:
    """Whether the graph has a cycle of odd length. A graph without one is bipartite."""
    # In the double cover, an odd cycle is what joins the two copies of a node.
    shift = np.array([0, graph.num_nodes], np.int32)
    cover = np.concatenate([graph.edges + shift, graph.edges + shift[::-1]])
    return bool(np.equal(*component_labels(cover, 2 * graph.num_nodes).reshape(2, -1)).any())
