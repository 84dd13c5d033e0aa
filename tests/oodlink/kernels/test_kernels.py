import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from oodlink.kernels.bit_products import adjacency_bytes, bit_product
from oodlink.kernels.common_neighbors import common_neighbors
from oodlink.kernels.compiling import set_kernel_threads
from oodlink.kernels.neighbor_overlaps import dice_histograms, dice_sums, walks_of_three
from oodlink.kernels.overlap_rows import overlap_index
from oodlink.kernels.pair_keys import pair_keys
from oodlink.kernels.pair_sorting import sorted_pairs
from oodlink.kernels.sorted_edges import component_labels
from oodlink.models.mlp import MLP
from oodlink.models.pairwise.knot_product import at_knots, by_torch
from tests.graphs import adjacency, all_pairs, graphs, random_graph

KNOTS = np.linspace(-1.5, 0.2, 6)


def sums_over_neighbors(graph, pairs, function):
    a = adjacency(graph)

    def dice(i, z):
        return 2 * max(a[i] @ a[z], 1) / (a[i].sum() + a[z].sum())

    def one_way(i, j):
        return sum(function(dice(i, z)) for z in np.flatnonzero(a[j]))

    return [one_way(i, j) + one_way(j, i) for i, j in pairs]


@given(graphs())
def test_common_neighbors(graph):
    a, pairs, weights = (
        adjacency(graph),
        all_pairs(graph.num_nodes),
        np.arange(graph.num_nodes) + 0.5,
    )
    expected = [sum(a[i, z] * a[j, z] * weights[z] for z in range(len(a))) for i, j in pairs]
    assert common_neighbors(graph, pairs, weights) == pytest.approx(expected)


@given(graphs(), st.booleans(), st.sampled_from([1, 7]))
def test_sums_over_neighbors(graph, use_bits, stride):
    index, pairs = overlap_index(graph, use_bits), all_pairs(graph.num_nodes)[::stride]
    heights = np.array([3.0, -1, 4, 1, -5, 9])

    def interpolated(dice):
        return np.interp(np.log(dice), KNOTS, heights)

    cubed = np.linalg.matrix_power(adjacency(graph), 3)
    assert walks_of_three(index, pairs) == pytest.approx(cubed[tuple(pairs.T)])
    assert dice_sums(index, pairs) == pytest.approx(sums_over_neighbors(graph, pairs, float))
    found = dice_histograms(index, pairs, KNOTS) @ heights
    assert found == pytest.approx(sums_over_neighbors(graph, pairs, interpolated), abs=1e-9)


def test_neither_threads_nor_bit_sets_change_a_bit():
    graph = random_graph(600, 0.1)
    pairs = all_pairs(600)[::20]
    alone = dice_histograms(overlap_index(graph, False), pairs, KNOTS)
    set_kernel_threads(3)
    try:
        threaded = dice_histograms(overlap_index(graph, True), pairs, KNOTS)
    finally:
        set_kernel_threads(1)
    assert np.array_equal(alone, threaded)


@pytest.mark.parametrize("log_floor", [0.0, 1e-6])
@pytest.mark.parametrize("rows", [0, 1, 64, 8300])
def test_the_fused_mlp_equals_torchs_layers(rows, log_floor):
    torch.manual_seed(rows)
    fused, x = MLP(7, 10, 3, 2), (10 * torch.rand(rows, 7) ** 4).requires_grad_()
    plain, slopes, found = copy.deepcopy(fused).double(), torch.randn(rows, 2), []
    for mlp, given_x in ((fused, x), (plain, x.double())):
        y = mlp(given_x, log_floor)
        found.append([y, *torch.autograd.grad(y, [given_x, *mlp.parameters()], slopes.to(y.dtype))])
    for ours, theirs in zip(*found, strict=True):
        torch.testing.assert_close(ours.double(), theirs, rtol=1e-3, atol=1e-4 + rows * 1e-6)
    assert fused(torch.full((1, 7), torch.nan), log_floor).isnan().all()


def test_the_fused_mlp_has_second_derivatives():
    fused, x, found = MLP(3, 4, 3), torch.randn(5, 3), []
    for mlp, given_x in ((fused, x), (copy.deepcopy(fused).double(), x.double())):
        weight = mlp.linears[0].weight
        (slope,) = torch.autograd.grad(mlp(mlp(given_x)).sum(), weight, create_graph=True)
        found.append(
            torch.stack([slope, *torch.autograd.grad(slope.square().sum(), weight)]).float()
        )
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-3)
    torch.testing.assert_close(torch.func.vmap(fused)(x), fused(x))
    assert fused(-x.abs(), 1e-6).isnan().all()


@pytest.mark.parametrize("width", [1, 5, 8])
def test_the_knot_product_equals_torchs(width):
    rows, values = torch.rand(70, 34), torch.randn(32, width, requires_grad=True)
    rows[:, 32] = torch.arange(70) % 31
    results, slopes = (
        (at_knots(rows, values), by_torch(rows, values)),
        torch.randn(70, 2 * width),
    )
    torch.testing.assert_close(*results)
    gradients = (torch.autograd.grad(result, values, slopes) for result in results)
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


@given(graphs(max_nodes=150))
def test_pairs_are_sorted_alike_through_bits(graph):
    keys = np.random.default_rng(0).permutation(pair_keys(graph.edges))
    assert np.array_equal(sorted_pairs(keys, graph.num_nodes), graph.edges)


@given(graphs(max_nodes=30), st.integers(1, 12))
def test_components_are_those_of_scipy(graph, step):
    graph = graph.keep_edges(np.arange(graph.num_edges) % step == 0)
    _, expected = connected_components(adjacency(graph), directed=False)
    assert component_labels(graph.edges, graph.num_nodes).tolist() == expected.tolist()


@given(st.integers(2, 150), st.integers(1, 40), st.floats(0, 1))
def test_a_product_by_bits(nodes, width, density):
    graph = random_graph(nodes, density)
    x = np.random.default_rng(0).normal(size=(nodes, width)).astype(np.float32)
    found = bit_product(adjacency_bytes(graph), x)
    np.testing.assert_allclose(found, adjacency(graph) @ x, atol=1e-4)
