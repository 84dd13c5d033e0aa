from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from oodlink import Graph, InputError, LinkModel, load_split, measure, read_graph, save_split
from oodlink.data.holdouts.registry import RANDOM
from oodlink.data.negative_pool import NegativePool
from oodlink.data.protocols.own_graph import Protocol
from oodlink.data.samplers import sample_nodes, suitable_sampler
from oodlink.data.training_tasks import training_tasks
from oodlink.kernels.proximity import TOLERANCE, pagerank_row
from tests.graphs import CASES, adjacency, as_networkx, as_set, clustered_graph, random_graph

GRAPH = clustered_graph(600)
TIMED = replace(GRAPH, times=np.random.default_rng(0).integers(0, 200, GRAPH.num_edges))
SIDES = np.arange(600) % 2 == 1
TWO_SIDED = replace(TIMED.keep_edges(np.not_equal(*SIDES[GRAPH.edges.T])), sides=SIDES)


def rng():
    return np.random.default_rng(0)


def named(task, pairs):
    return as_set(task.graph.names[pairs].astype(int))


@pytest.mark.parametrize("graph", [TIMED, TWO_SIDED], ids=["one side", "two sides"])
@pytest.mark.parametrize("negatives", ["uniform", "degree", "hard"])
@pytest.mark.parametrize("split", ["random", "time"])
def test_no_test_pair_is_seen_in_training(graph, negatives, split):
    splits = Protocol(sample=0.4, split=split, negatives=negatives, hidden_share=0.03).splits(
        graph, 0
    )
    test = splits["whole"].tests["whole"]
    assert splits["small"].tests["ood"] is test
    assert graph.has_edges(test.positives).all()
    for task in (task for s in splits.values() for task in (*s.train, s.validation)):
        seen = named(task, task.pairs) | named(task, task.graph.edges)
        assert not seen & as_set(test.pairs)
    for task in (
        task for s in splits.values() for task in (*s.train, s.validation, *s.tests.values())
    ):
        assert not named(task, task.negatives) & as_set(graph.edges)
        assert graph.sides is None or np.not_equal(*task.graph.sides[task.negatives.T]).all()


def test_a_split_by_time_looks_only_ahead_and_only_at_known_nodes():
    newcomer = Graph.from_edges([*GRAPH.edges.tolist(), (0, 600)], times=[*TIMED.times, 500])
    split = Protocol(sample=1, split="time").splits(newcomer, 0)["whole"]
    time_of = dict(zip(map(tuple, newcomer.edges.tolist()), newcomer.times, strict=True))
    for task in (*split.train, split.validation, split.tests["whole"]):
        assert task.graph.times.max() < min(time_of[pair] for pair in as_set(task.positives))
        assert (task.graph.degrees[task.pairs] > 0).all()


def test_degree_matched_negatives_leave_degree_at_chance():
    star_like = Graph.from_edges(np.array(nx.barabasi_albert_graph(3000, 4, seed=0).edges))

    class Degrees(LinkModel):
        def forward(self, prepared, rows):
            return rows.new_tensor(prepared.degrees)[rows].sum(1)

    def auc(negatives):
        test = Protocol(sample=1, negatives=negatives).splits(star_like, 0)["whole"].tests["whole"]
        return measure(Degrees(), test, ["auc"])["auc"]

    assert auc("uniform") > 0.7
    assert auc("degree") == pytest.approx(0.5, abs=0.04)


def test_hard_negatives_share_an_end_and_hold_the_heuristics_best():
    graph, positives = clustered_graph(1500), np.array([(0, 700), (3, 5)], np.int32)
    negatives, rivals = NegativePool(graph, [positives]).hard(graph, positives, rng())
    a = adjacency(graph)
    assert rivals.shape == (2, 500)
    for end, row in zip(positives.ravel(), rivals.reshape(4, 250), strict=True):
        assert (negatives[row] == end).any(axis=1).all()
        resources = a[end] / a.sum(1) @ a * (a[end] == 0)
        resources[positives.ravel()] = 0
        clearly_best = np.flatnonzero(resources > np.sort(resources)[-100])
        assert set(clearly_best) < set(negatives[row].ravel())


def test_pagerank_is_within_its_tolerance():
    exact = nx.pagerank(as_networkx(GRAPH), 0.85, {7: 1}, tol=1e-12, max_iter=500)
    errors = np.abs(pagerank_row(*GRAPH.csr, 7) - [exact[node] for node in range(600)])
    assert (errors <= TOLERANCE * GRAPH.degrees).all()


def test_each_positive_is_ranked_among_its_own_rivals(tmp_path):
    save_split(
        Protocol(sample=1, negatives="hard", hidden_share=0.01).splits(TIMED, 0)["whole"],
        tmp_path / "s",
    )
    test, values = load_split(tmp_path / "s").tests["whole"], np.arange(600) % 17

    class Sum(LinkModel):
        def forward(self, prepared, rows):
            return rows.new_tensor(values)[rows].sum(1)

    own, others = values[test.positives].sum(1), values[test.negatives].sum(1)
    rivals = [others[row[row >= 0]] for row in test.rivals]
    ranks = [1 + (r > s).sum() + (r == s).sum() / 2 for s, r in zip(own, rivals, strict=True)]
    hits = [s > np.sort(r)[-50] for s, r in zip(own, rivals, strict=True)]
    expected = {"mrr": np.mean(np.reciprocal(ranks)), "hits_at_50": np.mean(hits)}
    assert measure(Sum(), test, list(expected)) == pytest.approx(expected)
    assert test.graph.names.tolist() == GRAPH.names.tolist()


def test_exactly_the_given_negatives_are_scored():
    given = NegativePool(GRAPH).uniform(3, rng())
    splits = Protocol(sample=0.5, negatives=np.vstack([given, given[:1, ::-1]])).splits(GRAPH, 0)
    assert sorted(splits["whole"].tests["whole"].negatives.tolist()) == sorted(given.tolist())
    with pytest.raises(InputError, match="negatives are edges"):
        Protocol(negatives=GRAPH.edges[:1]).check(GRAPH)


@pytest.mark.parametrize("seed", range(8))
def test_a_path_of_five_nodes_uses_no_negative_twice(seed):
    split = Protocol(sample=1).splits(Graph.from_edges([(k, k + 1) for k in range(4)]), seed)[
        "whole"
    ]
    parts = [
        as_set(task.negatives) for task in (*split.train, split.validation, split.tests["whole"])
    ]
    assert all(not first & second for first, second in combinations(parts, 2))


@pytest.mark.parametrize("name", ["both_ways.txt", "star.txt"])
def test_a_hidden_edge_is_gone_both_ways_and_its_nodes_stay(name):
    graph = read_graph(CASES / name)
    test = Protocol(sample=1).splits(graph, 0)["whole"].tests["whole"]
    assert test.graph.num_nodes == graph.num_nodes
    assert all(
        i not in test.graph.neighbors(j) and j not in test.graph.neighbors(i)
        for i, j in test.positives
    )


@pytest.mark.parametrize(
    ("name", "bipartite", "only"),
    [("one_gap.txt", False, ["a", "e"]), ("two_sides.tsv", True, ["d1", "p2"])],
)
def test_the_only_possible_negative(name, bipartite, only):
    graph = read_graph(CASES / name, bipartite=bipartite)
    pool = NegativePool(graph)
    assert pool.available() == 1
    assert graph.names[pool.uniform(1, rng())].tolist() == [only]


def test_a_complete_graph_says_so_at_once():
    graph = read_graph(CASES / "complete.txt")
    with pytest.raises(InputError, match="no unlinked pair exists"):
        training_tasks(graph, NegativePool(graph), RANDOM, rng())


def test_auto_samples_by_what_survives():
    sparse, dense = clustered_graph(3000), random_graph(600, 0.3)
    kept = {
        s: sparse.subgraph(sample_nodes(sparse, 0.1, s, rng())) for s in ("uniform", "walk", "auto")
    }
    assert {sample.num_nodes for sample in kept.values()} == {300}
    assert kept["auto"].num_edges == kept["walk"].num_edges > 3 * kept["uniform"].num_edges
    assert suitable_sampler(dense, 0.1) == "uniform"


def test_a_walk_leaves_small_components_and_isolated_nodes():
    scattered = Graph.from_edges(np.arange(100).reshape(-1, 2), 200)
    assert len(sample_nodes(scattered, 1.0, "walk", rng())) == 200


def test_two_distinct_times_are_enough_to_test_ahead():
    graph = replace(GRAPH, times=TIMED.times > 150)
    test = Protocol(sample=1, split="time").splits(graph, 0)["whole"].tests["whole"]
    assert test.graph.times.max() == 0
