"""The unlinked pairs that calibration draws in a graph with attributes."""

from dataclasses import replace

import numpy as np
import pytest

from oodlink import read_graph
from oodlink.data.unlinked_sample import sample_unlinked
from oodlink.features.attributes.nearest import voters_in
from oodlink.features.attributes.suggested_sample import SuggestedLinks
from oodlink.graph.links import are_known, keys_of
from oodlink.models.attribute_use import columns_of, seen_with
from tests.graphs import campus

EDGES, TABLE = campus()


def graph_with(**reading):
    graph = read_graph(EDGES, attributes=TABLE, **reading)
    return replace(seen_with(columns_of(graph), graph), events=None)


@pytest.mark.parametrize("directed", [False, True])
def test_links_are_drawn_as_often_as_their_chances_say(directed):
    graph, rng = graph_with(directed=directed), np.random.default_rng(0)
    pairs = np.argwhere(~np.eye(graph.num_nodes, dtype=bool)).astype(np.int32)
    links = np.pad(pairs, ((0, 0), (0, 1))) if directed else pairs[pairs[:, 0] < pairs[:, 1]]
    drawer = SuggestedLinks(graph, 20_000)
    chances = -np.expm1(drawer.log_miss(links))
    keys = keys_of(graph, links)
    is_drawn = np.mean([np.isin(keys, keys_of(graph, drawer.draw(rng))) for _ in range(20)], 0)
    assert not is_drawn[chances == 0].any()
    for part in (chances < 0.3, chances >= 0.3):
        assert is_drawn[part].sum() == pytest.approx(chances[part].sum(), rel=0.02)


def test_a_sample_has_most_pairs_of_nearest_nodes_and_still_stands_for_all():
    graph, rng = graph_with(), np.random.default_rng(0)
    nearest = np.column_stack([np.arange(graph.num_nodes), voters_in(graph).nodes[:, 0]])
    nearest = nearest[(nearest[:, 1] >= 0) & ~are_known(graph, np.maximum(nearest, 0))]
    sample = sample_unlinked(graph, 4000, rng, more=SuggestedLinks(graph, 4000))
    assert np.isin(keys_of(graph, nearest), keys_of(graph, sample.pairs)).mean() > 0.7
    unlinked = graph.num_nodes * (graph.num_nodes - 1) / 2 - graph.num_edges
    assert sample.weights.sum() == pytest.approx(unlinked, rel=0.1)
