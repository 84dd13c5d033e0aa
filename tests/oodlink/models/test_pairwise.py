"""Both paths against a literal loop over Def. 10."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch import nn

from oodlink import Graph, PairLayer, PairwiseModel, Runtime, build_model
from oodlink.models.pairwise.general import PairGraph
from tests.graphs import BACKENDS, adjacency, all_pairs, graphs, needs_dgl, random_graph


def definition_10(model, graph):
    a, nodes = adjacency(graph), range(graph.num_nodes)
    f = {(i, j): torch.ones(1, dtype=torch.float64) for i in nodes for j in nodes}
    for layer in model.layers:
        updated = {}
        for i, j in f:
            total = 0 * layer.message(f[i, j], f[i, j])
            for z in nodes:
                if a[j, z]:
                    total = total + layer.message(f[i, j], f[i, z])
                if a[i, z]:
                    total = total + layer.message(f[i, j], f[j, z])
            updated[i, j] = layer.update(f[i, j], total / (2 * max(a[i] @ a[j], 1)))
        f = updated
    return f


def assert_equals_definition(model, graph, backend="torch"):
    model = model.double().use(Runtime.choose("cpu", backend))
    pairs, prepared = all_pairs(graph.num_nodes), model.prepare(graph)
    if isinstance(prepared, PairGraph):
        prepared.common = prepared.common.double()
    found = model.embed(prepared, model.describe(prepared, pairs))
    literal = definition_10(model, graph)
    expected = torch.stack([literal[i, j] for i, j in pairs.tolist()])
    torch.testing.assert_close(found, expected, rtol=1e-6, atol=1e-9)

    if isinstance(prepared, PairGraph):
        for columns, block in model.embeddings(prepared).upper_blocks():
            rows = [
                torch.stack([literal[i, j] for j in columns.tolist()]) for i in range(len(block))
            ]
            torch.testing.assert_close(block, torch.stack(rows), rtol=1e-6, atol=1e-9)

    if weights := list(model.layers.parameters()):
        mix = torch.randn_like(found)
        gradients = (torch.autograd.grad((f * mix).sum(), weights) for f in (found, expected))
        torch.testing.assert_close(*gradients, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("pairwise-fixed", {"path": "two-layer"}),
        ("pairwise-learned", {"path": "two-layer"}),
        ("pairwise-fixed", {"path": "general"}),
        ("pairwise-learned", {"path": "general"}),
        ("pairwise-fixed", {"layers": 1}),
        ("pairwise-fixed", {"layers": 4}),
        ("pairwise-learned", {"layers": 3, "message": "mlp"}),
    ],
)
@settings(max_examples=8)
@given(graph=graphs(max_nodes=7))
def test_embeddings_and_gradients_equal_the_definition(name, options, graph):
    torch.manual_seed(0)
    assert_equals_definition(build_model(name, **options), graph)


@needs_dgl
@pytest.mark.parametrize("name", ["pairwise-fixed", "pairwise-learned"])
@settings(max_examples=8)
@given(graph=graphs(max_nodes=7))
def test_the_two_layer_path_on_dgl_equals_the_definition(name, graph):
    torch.manual_seed(0)
    assert_equals_definition(build_model(name), graph, "dgl")


class Mix(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)

    def forward(self, x, y):
        return self.linear(torch.cat([x, y], dim=-1)).tanh()


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("density", [0.07, 0.4], ids=["sparse", "dense"])
def test_any_functions_in_the_smallest_blocks(backend, density):
    torch.manual_seed(0)
    layers = [PairLayer(Mix(2, 2), Mix(3, 3)), *(PairLayer(Mix(6, 2), Mix(5, 3)) for _ in "ab")]
    model, graph = PairwiseModel(layers, width=3), random_graph(11, density, seed=3)
    model.budget = 2000
    assert (graph.density < 0.1) == (density < 0.1)
    assert_equals_definition(model, graph, backend)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_paths_agree_on_a_sparse_graph_in_float32(backend):
    graph, pairs = random_graph(300, 0.01), all_pairs(300)[::50]
    scores = []
    for path in ("two-layer", "general"):
        model = build_model("pairwise-learned", path=path).use(Runtime.choose("cpu", backend))
        model.reinitialize(0)
        scores.append(model.score(graph, pairs))
    np.testing.assert_allclose(*scores, rtol=1e-3, atol=1e-4)


def test_two_isolated_nodes_embed_as_zero():
    model = build_model("pairwise-fixed")
    prepared = model.prepare(Graph.from_edges([(0, 1)], 4))
    assert model.describe(prepared, np.array([[2, 3]], np.int32)).item() == 0
