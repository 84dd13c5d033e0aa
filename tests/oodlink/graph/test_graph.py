import numpy as np
import pytest
from hypothesis import given

from oodlink import Graph, InputError
from tests.graphs import adjacency, all_pairs, graphs


def test_direction_repeats_and_loops_are_folded():
    graph = Graph.from_edges([(2, 1), (1, 2), (1, 2), (3, 3), (0, 2)])
    assert graph.num_nodes == 4
    assert graph.edges.tolist() == [[0, 2], [1, 2]]


@given(graphs())
def test_lists_degrees_and_lookup_match_the_matrix(graph):
    matrix, (indptr, indices) = adjacency(graph), graph.csr
    for node, row in enumerate(matrix):
        assert indices[indptr[node] : indptr[node + 1]].tolist() == np.flatnonzero(row).tolist()
    assert graph.degrees.tolist() == matrix.sum(1).tolist()
    pairs = all_pairs(graph.num_nodes)[:, ::-1]
    assert graph.has_edges(pairs).tolist() == (matrix[tuple(pairs.T)] > 0).tolist()


@given(graphs(min_nodes=4))
def test_a_subgraph_is_induced_in_the_given_order(graph):
    nodes = np.array([3, 0, 2])
    assert np.array_equal(adjacency(graph.subgraph(nodes)), adjacency(graph)[np.ix_(nodes, nodes)])


def test_a_graph_is_frozen():
    with pytest.raises(ValueError, match="read-only"):
        Graph.from_edges([(0, 1)]).edges[0, 0] = 1


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ([(0, 5)], "from 0 to 2"),
        ([(-1, 1)], "from 0 to 2"),
        ([(0.5, 1)], "integers"),
        ([1, 2], "shape"),
    ],
)
def test_bad_edges_are_refused(edges, cause):
    with pytest.raises(InputError, match=cause):
        Graph.from_edges(edges, 3)
