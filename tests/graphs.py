"""Graphs for tests."""

import numpy as np
import pytest
from hypothesis import strategies as st

from oodlink import SBM, Graph
from oodlink.message_passing.dgl_import import dgl_problem

MASSES = [0.45, 0.10, 0.45]
MATRIX = [[0.55, 0.05, 0.02], [0.05, 0.55, 0.05], [0.02, 0.05, 0.55]]
PAPER_SBM = SBM(MASSES, MATRIX)
EXACT_SBM = SBM(MASSES, MATRIX, exact_sizes=True)

needs_dgl = pytest.mark.skipif(bool(dgl_problem("cpu")), reason="needs DGL")
BACKENDS = [pytest.param("dgl", marks=needs_dgl), "torch"]


@st.composite
def graphs(draw, min_nodes=2, max_nodes=12):
    """From empty to complete, so that isolated nodes and separate components occur."""
    nodes = draw(st.integers(min_nodes, max_nodes))
    density = draw(st.sampled_from([0.3, 0.0, 0.1, 0.6, 1.0]))
    return random_graph(nodes, density, draw(st.integers(0, 999)))


def random_graph(nodes, density, seed=0):
    pairs = all_pairs(nodes)
    return Graph.from_edges(pairs[np.random.default_rng(seed).random(len(pairs)) < density], nodes)


def all_pairs(nodes):
    return np.stack(np.triu_indices(nodes, k=1), axis=1).astype(np.int32)


def adjacency(graph):
    matrix = np.zeros((graph.num_nodes,) * 2)
    matrix[tuple(graph.edges.T)] = 1
    return matrix + matrix.T


def as_set(pairs):
    return {(min(i, j), max(i, j)) for i, j in np.asarray(pairs).tolist()}
