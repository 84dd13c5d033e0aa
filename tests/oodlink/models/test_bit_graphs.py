"""Large dense graphs are multiplied by bits, with the results of the other back ends."""

import pytest
import torch

from oodlink import Runtime, build_model
from oodlink.models.message_passing import bit_graph, dense_graph
from oodlink.models.message_passing.dgl_import import dgl_problem
from tests.graphs import random_graph

GRAPH = random_graph(90, 0.4)


@pytest.mark.skipif(bool(dgl_problem("cpu")), reason="DGL is not installed")
@pytest.mark.parametrize("name", ["graphsage", "gcn", "ncn"])
def test_scores_and_gradients_are_those_on_dgl(name, monkeypatch):
    monkeypatch.setattr(bit_graph, "_LEAST_NODES", 50)
    model, found = build_model(name).eval(), {}
    for backend in ("auto", "dgl"):
        prepared = model.use(Runtime.choose("cpu", backend)).prepare(GRAPH)
        logits = model(prepared, torch.tensor(GRAPH.edges[:20]).long())
        gradients = torch.autograd.grad(logits.sum(), list(model.parameters()))
        found[model.backend(prepared)] = logits, gradients
    torch.testing.assert_close(found["dgl+numba"], found["dgl"], atol=1e-3, rtol=1e-3)


def test_a_dense_matrix_gives_the_same_product(monkeypatch):
    monkeypatch.setattr(dense_graph, "_LEAST_NODES_AS_BITS", 50)
    graph, x = dense_graph.DenseGraph.of(GRAPH, torch.device("cpu")), torch.rand(90, 7, 5)
    torch.testing.assert_close(graph.neighbor_sum(x), torch.einsum("ij,jkl->ikl", graph.matrix, x))
