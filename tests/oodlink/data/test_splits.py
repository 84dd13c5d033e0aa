from collections import Counter

import numpy as np
import pytest
from hypothesis import given

from oodlink import Graph, InputError, LinkTask, Split, hide_edges, sample_non_edges
from oodlink.data.negative_pool import NegativePool
from oodlink.data.protocols.graphon import split_sampled_graphs
from oodlink.data.splits import hide_folds
from tests.graphs import EXACT_SBM, all_pairs, as_set, graphs, random_graph

PATH = Graph.from_edges([(0, 1), (1, 2), (2, 3), (3, 4)])


def rng(seed=0):
    return np.random.default_rng(seed)


@given(graphs())
def test_hiding_splits_the_edges_and_keeps_the_nodes(graph):
    observed, hidden = hide_edges(graph, 0.3, rng())
    assert observed.num_nodes == graph.num_nodes
    assert as_set(observed.edges) | as_set(hidden) == as_set(graph.edges)
    assert not observed.has_edges(hidden[:, ::-1]).any()


def test_folds_hide_every_edge_once():
    graph = random_graph(20, 0.3)
    hidden = np.concatenate([edges for _, edges in hide_folds(graph, 7, rng())])
    assert sorted(hidden.tolist()) == graph.edges.tolist()


@given(graphs())
def test_the_sampler_can_draw_every_non_edge_and_nothing_else(graph):
    free = as_set(all_pairs(graph.num_nodes)) - as_set(graph.edges)
    assert as_set(sample_non_edges(graph, len(free), rng())) == free
    with pytest.raises(InputError, match="unlinked pair"):
        sample_non_edges(graph, len(free) + 1, rng())


@given(graphs(min_nodes=4))
def test_negatives_keep_to_their_groups_and_avoid_excluded_pairs(graph):
    groups, excluded = np.arange(graph.num_nodes) % 3, np.array([(2, 0)])
    allowed = as_set(all_pairs(graph.num_nodes)) - as_set(graph.edges) - {(0, 2)}
    free = {(i, j) for i, j in allowed if {groups[i], groups[j]} in ({0, 2}, {1})}
    drawn = sample_non_edges(
        graph, len(free), rng(), exclude=[excluded], groups=groups, between=[(2, 0), (1, 1)]
    )
    assert as_set(drawn) == free


def test_negatives_are_uniform():
    counts = Counter(tuple(sample_non_edges(PATH, 1, rng(seed))[0]) for seed in range(1200))
    assert len(counts) == 6
    assert all(150 < count < 250 for count in counts.values())


@pytest.mark.parametrize(
    ("positives", "negatives", "cause"),
    [
        ([(1, 0)], [(0, 3)], "an edge of the observed graph"),
        ([(0, 2)], [(2, 1)], "an edge of the observed graph"),
        ([(0, 2)], [(2, 0)], "twice"),
        ([(0, 2)], [(3, 3)], "self-loop"),
        ([(0, 2)], [], "needs negatives"),
    ],
)
def test_a_task_that_leaks_cannot_be_built(positives, negatives, cause):
    with pytest.raises(InputError, match=cause):
        LinkTask(PATH, positives, negatives)


def test_a_split_that_leaks_cannot_be_built():
    train = LinkTask(PATH, [(0, 2)], [(0, 3)])
    with pytest.raises(InputError, match="two parts"):
        Split([train], LinkTask(PATH, [(1, 3)], [(3, 0)]))
    with pytest.raises(InputError, match="edge of a training graph"):
        Split([train], LinkTask(PATH.keep_edges([False, True, True, True]), [(0, 1)], [(1, 4)]))


def test_the_papers_protocol():
    small, large = EXACT_SBM.sample(200, seed=0), EXACT_SBM.sample(600, seed=1)
    split = split_sampled_graphs(small, {"ood": large}, 0.1, 0, EXACT_SBM)
    [train], hidden = split.train, round(0.1 * small.num_edges)
    tasks = {"train": train, "validation": split.validation, **split.tests}

    assert train.graph.num_edges == small.num_edges - hidden
    assert len(train.positives) == hidden - 2 * round(hidden / 10)
    assert split.tests["ood"].graph.num_edges == large.num_edges - round(0.1 * large.num_edges)
    for name, task in tasks.items():
        whole = large if name == "ood" else small
        blocks = as_set(EXACT_SBM.block_of(whole.positions)[task.negatives])
        assert blocks == ({(0, 2)} if name in split.tests else {(0, 1), (0, 2), (1, 2)})
        assert whole.has_edges(task.positives).all()
        assert not whole.has_edges(task.negatives).any()
        assert len(task.negatives) == len(task.positives)
        assert name == "train" or len(task.positives) == round(hidden / 10)


def test_groups_may_have_any_numbers():
    groups = np.array([10**9, -7, 10**9, 3, -7])
    drawn = sample_non_edges(PATH, 2, rng(), groups=groups, between=[(-7, 10**9)])
    assert as_set(drawn) == {(0, 4), (2, 4)}


@given(graphs(min_nodes=6))
def test_a_pool_draws_what_the_sampler_draws_when_told_all_that_is_taken(graph):
    pool, every_other = NegativePool(graph, [graph.edges[:2]]), np.arange(graph.num_nodes) % 2 == 0
    for turn, eligible in enumerate([None, None, every_other, every_other, None]):
        count, groups = pool.available(eligible) // 2, None if eligible is None else ~eligible
        expected = sample_non_edges(graph, count, rng(turn), exclude=pool.taken, groups=groups)
        assert pool.uniform(count, rng(turn), eligible).tolist() == expected.tolist()
        pool.reserve(np.array([(turn + 1, 0), (0, turn + 1)]))
    taken = as_set(np.concatenate([graph.edges, *pool.taken]))
    assert pool.available() == len(all_pairs(graph.num_nodes)) - len(taken)
