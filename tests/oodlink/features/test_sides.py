from pathlib import Path

import numpy as np
import pytest

from oodlink import LinkPredictor, read_graph
from oodlink.features.registry import blocks_for
from tests.graphs import clustered_graph

PURCHASES = read_graph(Path(__file__).parents[3] / "examples/purchases.csv", bipartite=True)


@pytest.fixture(scope="module")
def model():
    return LinkPredictor().fit(PURCHASES).model_


def test_only_a_bipartite_graph_gets_the_block(model):
    assert model.blocks == ("structure/1", "sides/1")
    assert blocks_for(PURCHASES, clustered_graph(30)) == ["structure/1"]


def test_the_order_of_a_pair_still_changes_nothing(model):
    pairs = PURCHASES.edges[:50]
    assert np.array_equal(model.score(PURCHASES, pairs), model.score(PURCHASES, pairs[:, ::-1]))


def test_the_model_still_scores_a_graph_without_sides(model):
    graph = clustered_graph(30)
    assert np.isfinite(model.score(graph, graph.edges)).all()
