import numpy as np
import pytest

from oodlink.data.protocols.synthetic import synthetic_tasks
from oodlink.data.synthetic.blocks import degree_corrected_blocks
from oodlink.data.synthetic.growth import clustered_attachment
from oodlink.data.synthetic.mixture import FAMILIES, random_graph
from oodlink.data.synthetic.spatial import utility_network, worn_grid
from oodlink.graph.connectivity import components, has_odd_cycle
from oodlink.utils.seeding import generator


@pytest.mark.parametrize("family", FAMILIES)
def test_one_seed_gives_one_graph(family):
    first, again, other = (FAMILIES[family](60, generator(seed)).edges for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("family", FAMILIES)
def test_tasks_are_true_to_their_graph(family):
    rng = generator(0, family)
    graph = random_graph(family, rng)
    for task in synthetic_tasks(graph, rng):
        assert graph.has_edges(task.positives).all()
        assert not graph.has_edges(task.negatives).any()
        assert graph.sides is None or np.not_equal(*graph.sides[task.negatives.T]).all()


def test_a_large_block_model_is_sparse_and_has_hubs():
    graph = degree_corrected_blocks(100_000, 300_000, generator(0), blocks=100, spread=0.6)
    assert 280_000 < graph.num_edges <= 300_000
    assert graph.degrees.max() > 50 * graph.mean_degree


def test_unmixed_blocks_link_within_or_across():
    within, across = (
        degree_corrected_blocks(40, 3000, generator(0), blocks=2, mixing=0, disassortative=flag)
        for flag in (False, True)
    )
    assert (components(within).max(), has_odd_cycle(within)) == (1, True)
    assert (components(across).max(), has_odd_cycle(across)) == (0, False)


def test_sparse_generators_reach_their_pure_forms():
    rng = generator(0)
    tree = clustered_attachment(50, rng, links=1, closure=0.5, preference=0.5)
    forest = utility_network(50, rng, loops=0, spread=0.3, disorder=0.3)
    assert (tree.num_edges, components(tree).max()) == (49, 0)
    assert forest.num_edges == 49 - components(forest).max()
    assert worn_grid(25, rng, kept=1, diagonals=0).num_edges == 40
