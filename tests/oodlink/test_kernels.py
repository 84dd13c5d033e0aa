import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oodlink.compiled import set_kernel_threads
from oodlink.kernels.common_neighbors import common_neighbors
from oodlink.kernels.neighbor_overlaps import dice_histograms, dice_sums, walks_of_three
from oodlink.kernels.overlap_rows import overlap_index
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
