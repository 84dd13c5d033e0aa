"""The kernels of `lookalike` against literal loops, and its features across graph sizes."""

import math
from unittest import mock

import networkx as nx
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from oodlink import Graph, build_model
from oodlink.features.structure.columns import StructureBlock
from oodlink.kernels import lookalikes, weighted_overlaps
from oodlink.kernels.lookalikes import lookalike_evidence
from oodlink.kernels.shortest_paths import shortest_paths
from oodlink.kernels.similarity_rows import POWERS, blank_summaries
from oodlink.kernels.weighted_overlaps import weighted_index
from tests.graphs import EXACT_SBM, all_pairs, as_networkx, graphs, random_graph


def literal_evidence(graph, i, j, hubs=frozenset()):
    n = [set(graph.neighbors(node).tolist()) for node in range(graph.num_nodes)]
    shared = {z: n[i] & n[z] - hubs for z in range(len(n)) if z != i}
    jaccard = {z: len(s) / (len(n[i]) + len(n[z]) - len(s)) if s else 0 for z, s in shared.items()}
    best, linked = max(jaccard.values()) or 1, n[j] - {i}
    kernels = [{z: (value / best) ** p for z, value in jaccard.items()} for p in POWERS]
    products = [
        2 ** (round(2 * math.log2(len(n[u]))) / 2) * len(n[z]) for z in linked for u in shared[z]
    ]
    return [
        *(sum(k[z] for z in linked) / (sum(k.values()) or 1) for k in kernels),
        max((jaccard[z] for z in linked), default=0),
        sum(1 / product for product in products),
        sum(product**-0.5 for product in products),
        sum(len(shared[u]) for u in n[i]),
    ]


def assert_literal(graph, pairs, use_bits, hubs=frozenset()):
    shares, *others = lookalike_evidence(weighted_index(graph, use_bits), pairs)
    ways = [
        [literal_evidence(graph, *pair[::step], hubs) for pair in pairs.tolist()]
        for step in (1, -1)
    ]
    np.testing.assert_allclose(np.stack([*shares, *others], axis=2), ways, rtol=1e-4, atol=1e-9)


@given(graphs(max_nodes=10), st.booleans())
def test_evidence_equals_its_definition(graph, use_bits):
    assert_literal(graph, all_pairs(graph.num_nodes), use_bits)


@pytest.mark.parametrize("use_bits", [False, True])
def test_hubs_are_no_shared_neighbours(use_bits, monkeypatch):
    monkeypatch.setattr(weighted_overlaps, "HUB_DEGREE", 100)
    monkeypatch.setattr(weighted_overlaps, "HUB_RATIO", 2)
    spokes = [(0, node) for node in range(1, 150)]
    graph = Graph.from_edges([*random_graph(200, 0.05).edges.tolist(), *spokes])
    assert_literal(graph, all_pairs(200)[::997], use_bits, hubs={0})


def test_pairs_with_a_hub_take_the_short_cut_to_the_same_result(monkeypatch):
    monkeypatch.setattr(weighted_overlaps, "HUB_DEGREE", 100)
    spokes = [(0, node) for node in range(1, 600, 2)]
    graph = Graph.from_edges([*random_graph(600, 0.004).edges.tolist(), *spokes])
    assert_literal(graph, np.array([(0, node) for node in range(2, 12)], np.int32), False, hubs={0})


def test_a_hub_with_200_000_leaves_is_not_walked_through():
    leaves = np.arange(1, 200_001)
    star = Graph.from_edges(np.stack([0 * leaves, leaves], axis=1))
    assert np.isfinite(build_model("lookalike").score(star, leaves.reshape(-1, 2))).all()


@given(graphs(max_nodes=16))
def test_shortest_paths_equal_networkxs(graph):
    reference, pairs = as_networkx(graph), all_pairs(graph.num_nodes)
    for (i, j), distance, tie in zip(pairs.tolist(), *shortest_paths(graph, pairs), strict=True):
        paths = list(nx.all_shortest_paths(reference, i, j)) if nx.has_path(reference, i, j) else []
        assert distance == (len(paths[0]) - 1 if paths else math.inf)
        assert tie == pytest.approx(sum(1 / graph.degrees[path[1:-1]].prod() for path in paths))


@pytest.mark.parametrize("budget", [6, 12, 25])
def test_a_search_that_runs_out_does_so_in_either_order(budget):
    graph, pairs = random_graph(80, 0.035), all_pairs(80)
    forward, backward, exact = (
        shortest_paths(graph, p, b)[0]
        for p, b in ((pairs, budget), (pairs[:, ::-1].copy(), budget), (pairs, 999))
    )
    assert np.array_equal(forward, backward)
    assert (np.isinf(forward) | (forward == exact)).all()
    assert (np.isinf(forward) & np.isfinite(exact)).any()


def test_it_sees_beyond_three_hops():
    ring = Graph.from_edges([(node, (node + 1) % 100) for node in range(100)])
    rows = StructureBlock(ring).describe(np.array([(0, 5), (0, 9), (0, 40)], np.int32))
    assert len(np.unique(rows, axis=0)) == 3


def test_no_feature_grows_with_a_dense_graph():
    def mean_features(nodes):
        return (
            StructureBlock(EXACT_SBM.sample(nodes, 0)).describe(all_pairs(300)[::40]).mean(axis=0)
        )

    np.testing.assert_allclose(mean_features(500), mean_features(4000), atol=0.2)


def test_isolated_nodes_change_no_score():
    graph, model = random_graph(60, 0.1), build_model("lookalike")
    padded = Graph(6000, graph.edges)
    np.testing.assert_allclose(*(model.score(g, all_pairs(60)) for g in (graph, padded)), atol=1e-5)


def test_the_compiled_mlps_equal_torchs():
    model = build_model("pretrained")
    rows = torch.randn(37, 43) * torch.logspace(-1, 2, 37)[:, None]
    with torch.no_grad():
        compiled = model(None, rows)
    torch.testing.assert_close(compiled, model(None, rows), rtol=1e-4, atol=1e-4)


def test_a_huge_hub_is_not_scanned_and_changes_nothing():
    spokes = [(0, leaf) for leaf in range(1, 9000)] + [(1, 2), (2, 3), (1, 4), (4, 5)]
    index, summaries = weighted_index(Graph.from_edges(spokes)), blank_summaries(9000)
    pairs = np.int32([(1, other) for other in range(3, 30)])
    walked, spared = (lookalike_evidence(index, pairs, summaries) for _ in range(2))
    assert walked.walks.any()
    assert all(map(np.array_equal, walked, spared))


@pytest.mark.parametrize("hub_degree", [1000, 20])
def test_evidence_has_the_same_bits_from_either_end(hub_degree, monkeypatch):
    monkeypatch.setattr("oodlink.kernels.weighted_overlaps.HUB_DEGREE", hub_degree)
    monkeypatch.setattr("oodlink.kernels.weighted_overlaps.HUB_RATIO", 1)
    graph = Graph.from_edges(
        (200 * np.random.default_rng(0).random((900, 2)) ** 2).astype(int), 205
    )
    index, summaries = weighted_index(graph, use_bits=False), blank_summaries(205)
    pairs = all_pairs(205)[np.isin(all_pairs(205), [0, 7, 150]).any(axis=1)]
    walked = lookalike_evidence(index, pairs, summaries)
    with mock.patch.object(
        lookalikes, "gather_returning", wraps=lookalikes.gather_returning
    ) as spy:
        spared = lookalike_evidence(index, pairs, summaries)
    assert spy.called
    assert all(map(np.array_equal, walked, spared))
