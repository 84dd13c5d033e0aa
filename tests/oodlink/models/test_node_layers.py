"""Each layer against `dgl.nn` with equal weights, or against its definition, with gradients."""

import pytest
import torch
from hypothesis import given, settings

from oodlink import Runtime
from oodlink.models.message_passing.base import NeighborMessage
from oodlink.models.message_passing.dgl_import import import_dgl
from oodlink.models.node.gat import GatLayer
from oodlink.models.node.gcn import GcnLayer
from oodlink.models.node.gin import GinLayer
from oodlink.models.node.gmpnn import GmpnnLayer, JointMLP
from oodlink.models.node.graphsage import SageLayer
from tests.graphs import BACKENDS, adjacency, graphs, needs_dgl, random_graph


def sage(dgl, graph):
    ours, theirs = SageLayer(3, 4), dgl.nn.SAGEConv(3, 4, "mean")
    theirs.fc_self, theirs.fc_neigh = ours.own, ours.neighbors
    return ours, lambda x: theirs(graph, x)


def gcn(dgl, graph):
    ours, theirs = GcnLayer(3, 4), dgl.nn.GraphConv(3, 4, weight=False, bias=False)
    return (
        ours,
        lambda x: theirs(dgl.add_self_loop(graph), x, ours.linear.weight.T) + ours.linear.bias,
    )


def gin(dgl, graph):
    ours = GinLayer(3, 4)
    return ours, lambda x: dgl.nn.GINConv(ours.mlp)(graph, x)


def gat(dgl, graph):
    ours, theirs = GatLayer(3, 4), dgl.nn.GATConv(3, 4, 1, allow_zero_in_degree=True, bias=False)
    del theirs.attn_l, theirs.attn_r
    theirs.fc, (theirs.attn_l, theirs.attn_r) = ours.linear, ours.scores.weight[:, None, None]
    return ours, lambda x: theirs(graph, x)[:, 0] + ours.bias


def assert_same(layer, reference, graph, backend, scale=1):
    x = (scale * torch.randn(graph.num_nodes, 3)).requires_grad_()
    found, expected = layer(Runtime.choose("cpu", backend).message_graph(graph), x), reference(x)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5 * scale)
    inputs, mix = [x, *layer.parameters()], torch.randn_like(found)
    gradients = (
        torch.autograd.grad((y * mix).sum(), inputs, materialize_grads=True)
        for y in (found, expected)
    )
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-4 * scale**2)


def with_dgl(build, graph):
    dgl = import_dgl(torch.device("cpu"))
    arcs = tuple(torch.tensor(adjacency(graph)).nonzero().T.contiguous())
    return build(dgl, dgl.graph(arcs, num_nodes=graph.num_nodes))


@needs_dgl
@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("build", [sage, gcn, gin, gat])
@settings(max_examples=10)
@given(graph=graphs().filter(lambda graph: graph.num_edges))
def test_a_layer_equals_dgls(build, backend, graph):
    torch.manual_seed(0)
    assert_same(*with_dgl(build, graph), graph, backend)


@needs_dgl
def test_attention_with_scores_too_far_apart_for_its_factored_form():
    torch.manual_seed(0)
    graph = random_graph(30, 0.1)
    assert_same(*with_dgl(gat, graph), graph, "dgl", scale=200)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("learns_message", [False, True])
@settings(max_examples=6)
@given(graph=graphs(max_nodes=8))
def test_the_gmpnn_layer_is_definition_3(backend, learns_message, graph):
    torch.manual_seed(0)
    message = JointMLP(6, 4, 3) if learns_message else NeighborMessage()
    layer, a = GmpnnLayer(3, message, JointMLP(6, 4, 4)).eval(), adjacency(graph)
    nodes = range(graph.num_nodes)

    def literal(x):
        f = layer.feature_norm(x)
        m = [sum(float(a[i, j]) * message(f[i], f[j]) for j in nodes) / len(a) for i in nodes]
        return layer.update(f, layer.message_norm(torch.stack(m)))

    assert_same(layer, literal, graph, backend)
