"""SEAL's subgraphs and NCN's sums, against plain definitions."""

import pickle
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
import torch

from oodlink import Runtime, TrainingSettings, build_model, load_model, measure, save_model, train
from oodlink.data.protocols.graphon import split_sampled_graphs
from oodlink.experiments.model_configs import expand_grid
from oodlink.kernels.enclosing_subgraphs import enclosing_subgraphs
from oodlink.models.rivals import ncn
from oodlink.models.rivals.seal import double_radius_labels
from tests.graphs import EXACT_SBM, clustered_graph

GRAPH = clustered_graph(80)
PAIRS = np.vstack([GRAPH.edges[::25], np.random.default_rng(0).permutation(80).reshape(-1, 2)[:10]])


def subgraphs(pairs, hops, most):
    starts, indptr, _, distances = enclosing_subgraphs(
        *GRAPH.csr, pairs.astype(np.int64), hops, most
    )
    return [
        sorted(zip(map(tuple, distances[a:b].tolist()), np.diff(indptr)[a:b].tolist(), strict=True))
        for a, b in pairwise(starts)
    ]


@pytest.mark.parametrize("hops", [1, 2])
def test_a_subgraph_has_the_nodes_degrees_and_distances_of_the_paper(hops):
    whole = nx.Graph(GRAPH.edges.tolist())
    for pair, found in zip(np.sort(PAIRS).tolist(), subgraphs(PAIRS, hops, 80), strict=True):
        near = nx.multi_source_dijkstra_path_length(whole, set(pair), cutoff=hops)
        (part := whole.subgraph(near).copy()).remove_edges_from([pair])
        lengths = [
            nx.shortest_path_length(nx.restricted_view(part, [other], []), end) | {other: 0}
            for end, other in (pair, pair[::-1])
        ]
        assert found == sorted(
            (tuple(of_end.get(node, -1) for of_end in lengths), part.degree[node]) for node in part
        )


def test_a_sampled_subgraph_depends_on_neither_the_order_of_its_ends_nor_the_batch():
    found = subgraphs(PAIRS, 2, 12)
    assert max(map(len, found)) == 12
    assert subgraphs(PAIRS[::-1, ::-1], 2, 12) == found[::-1]


def test_labels_are_those_of_the_paper():
    distances = [(0, 0), (1, 1), (1, 2), (2, 1), (1, 3), (2, 2), (1, 4), (2, 3), (-1, 1)]
    assert double_radius_labels(np.array(distances)).tolist() == [1, 2, 3, 3, 4, 5, 6, 7, 0]


def test_sums_over_common_neighbours_are_the_same_in_pieces(monkeypatch):
    adjacency, values = Runtime.choose("cpu").message_graph(GRAPH).adjacency, torch.rand(80, 3)
    rows = torch.tensor(adjacency.toarray())[PAIRS]
    monkeypatch.setattr(ncn, "_NEIGHBORS_AT_ONCE", 50)
    found = ncn._sums_over_common_neighbors(adjacency, torch.tensor(PAIRS), values)
    torch.testing.assert_close(found, rows.all(dim=1).float() @ values)


@pytest.mark.parametrize("name", ["seal", "ncn"])
def test_each_learns_a_block_model(name):
    split = split_sampled_graphs(EXACT_SBM.sample(100, 0), {}, 0.1, 0, EXACT_SBM)
    settings = TrainingSettings(max_steps=60, batch_size=32, validate_every=30, restarts=0)
    train(model := build_model(name), split.train, split.validation, settings)
    assert measure(model, split.tests["transductive"], ["auc"])["auc"] > 0.8


def test_an_experiments_settings_outrank_a_models_own_which_outrank_the_defaults():
    [config] = expand_grid("seal", TrainingSettings(max_steps=7), {"patience": 200}, {})
    settings = config.training
    assert (settings.max_steps, settings.patience, settings.batch_size) == (7, 200, 128)


def test_ncn_tells_many_common_neighbours_from_few():
    split = split_sampled_graphs(EXACT_SBM.sample(300, 0), {}, 0.1, 0, EXACT_SBM)
    settings = TrainingSettings(max_steps=60, batch_size=64, validate_every=30, restarts=0)
    train(model := build_model("ncn", width=32), split.train, split.validation, settings)
    assert measure(model, split.tests["transductive"], ["mcc"])["mcc"] > 0.85


def test_an_ncn_that_was_saved_without_weights_for_the_count_ignores_it(tmp_path):
    save_model(model := build_model("ncn", width=8), tmp_path / "ncn")
    weights = {name: value for name, value in model.state_dict().items() if name != "of_count"}
    (older := build_model("ncn", width=8)).load_state_dict(weights)
    assert not older.of_count.any()
    scores = older.score(GRAPH, PAIRS)
    del older.of_count
    assert np.array_equal(pickle.loads(pickle.dumps(older)).score(GRAPH, PAIRS), scores)
    assert torch.equal(load_model(tmp_path / "ncn").of_count, model.of_count)
