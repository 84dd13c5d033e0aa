"""The blocks of attributes, and the search for each node's nearest nodes."""

import numpy as np
import pytest

from oodlink import Graph, read_graph
from oodlink.features.attributes import nearest
from oodlink.features.attributes.columns import AttributesBlock
from oodlink.features.attributes.signals import node_signals
from tests.graphs import all_pairs, campus, clustered_graph

EDGES, TABLE = campus()


def test_exchanging_the_ends_or_renumbering_the_nodes_changes_no_value():
    graph, pairs = read_graph(EDGES, attributes=TABLE), all_pairs(240)[::97].copy()
    rows = AttributesBlock(graph).describe(pairs)
    turned = AttributesBlock(graph).describe(pairs[:, ::-1].copy())
    assert np.allclose(turned[:, AttributesBlock.swapped_columns()], rows, atol=1e-5)
    order = np.random.default_rng(0).permutation(240)
    moved = AttributesBlock(graph.subgraph(order)).describe(np.argsort(order)[pairs].astype("i4"))
    assert np.allclose(moved, rows, atol=1e-5)


@pytest.mark.parametrize(("most_exact", "least_found"), [(10_000, 0.999), (100, 0.8)])
def test_the_nearest_nodes_are_those_of_a_full_comparison(monkeypatch, most_exact, least_found):
    monkeypatch.setattr(nearest, "_MOST_EXACT", most_exact)
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(30, 24)).repeat(100, axis=0) + 0.3 * rng.normal(size=(3000, 24))
    graph = read_graph(clustered_graph(3000), attributes=numbers)
    vectors = graph.attributes.table.columns[0].values[graph.attributes.rows]
    truth = np.argsort(-vectors @ vectors.T)[:, 1:21]
    found = nearest.voters_in(graph).nodes
    assert np.mean([np.isin(*rows) for rows in zip(found, truth, strict=True)]) > least_found


def test_only_linked_nodes_of_the_same_side_vote():
    edges = [(i, 20 + (i + k) % 20) for i in range(15) for k in range(3)]
    sides, numbers = np.arange(40) >= 20, np.random.default_rng(0).normal(size=(40, 20))
    graph = read_graph(Graph.from_edges(edges, 40, sides=sides), attributes=numbers)
    for node, voters in enumerate(nearest.voters_in(graph).nodes):
        others = set(np.flatnonzero((graph.degrees > 0) & (sides == sides[node]))) - {node}
        assert set(voters) - {-1} == others


def test_a_category_is_the_same_signal_in_every_table():
    few = EDGES[~EDGES.isin(["s0", "s12"]).any(axis=1)]
    tables = TABLE[["id", "dorm"]], TABLE.loc[TABLE["dorm"] != "hall 0", ["id", "dorm"]]
    graphs = [read_graph(few, attributes=table) for table in tables]
    first, second = (node_signals(g.attributes, 64)[g.names == "s5"] for g in graphs)
    assert first.any()
    assert np.array_equal(first, second)


def test_isolated_nodes_do_not_take_the_places_of_voters():
    numbers = np.random.default_rng(0).normal(size=(300, 20))
    numbers[200:] += 10
    graph = read_graph(Graph.from_edges(clustered_graph(200).edges, 300), attributes=numbers)
    voters = nearest.voters_in(graph).nodes
    assert (voters[200:] >= 0).all()
    assert voters.max() < 200
