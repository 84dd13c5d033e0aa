"""Graphs for tests."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from oodlink import SBM, Graph
from oodlink.models.message_passing.dgl_import import dgl_problem

CASES = Path(__file__).parent / "cases"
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


def clustered_graph(nodes, seed=0):
    """Sparse and full of triangles: each node links to some of those near it on a ring."""
    starts, steps = np.nonzero(np.random.default_rng(seed).random((nodes, 8)) < 0.6)
    edges = np.stack([starts, (starts + steps + 1) % nodes], axis=1)
    return Graph.from_edges(edges, nodes, names=[str(node) for node in range(nodes)])


def as_networkx(graph):
    import networkx

    return networkx.from_numpy_array(adjacency(graph))


def messages(nodes=60, days=40, per_day=40, seed=0):
    """A DataFrame of events: most repeat a recent pair, and the others stay within a group."""
    import pandas as pd

    rng, rows = np.random.default_rng(seed), []
    for time in np.sort(rng.integers(days * 86_400, size=days * per_day)):
        source = rng.integers(nodes // 3 + 2 * nodes * time // (3 * days * 86_400))
        pair = source, (source + 6 * rng.integers(1, 4)) % nodes
        if len(rows) > 50 and rng.random() < 0.6:
            pair = rows[-rng.integers(1, 50)][:2]
        rows.append((*pair, 1_704_067_200 + time))
    frame = pd.DataFrame(rows, columns=["source", "target", "time"])
    return frame.assign(**{end: "n" + frame[end].astype(str) for end in ("source", "target")})


@pytest.fixture
def short_training(monkeypatch):
    """A forecast trains several models, and a small stream needs a fraction of their steps."""
    from oodlink.learning.training import on_windows

    short = [s._replace(steps=s.steps // 4, batch_size=128) for s in on_windows._SCHEDULES]
    monkeypatch.setattr(on_windows, "_SCHEDULES", short)
