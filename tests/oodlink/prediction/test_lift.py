from dataclasses import replace

import numpy as np
import pytest

from oodlink import Graph, LinkPredictor
from oodlink.graph.directed import with_arcs
from oodlink.prediction.lift import degree_columns
from tests.graphs import random_graph

STAR = [(0, 3), (0, 4), (0, 5), (1, 3)]


def expected_links(graph, link, missing=0.2):
    """The degrees, and how many missing links the baseline expects."""
    columns = degree_columns(graph, np.array([link]), np.ones(1), missing)
    source, target, lift = (column.item() for column in columns.values())
    return source, target, pytest.approx(-np.log1p(-1 / lift))


def test_plain_and_two_sided_graphs_divide_by_their_own_totals():
    assert expected_links(Graph.from_edges(STAR), (1, 0)) == (1, 3, 0.25 * 3 / 8)
    sided = Graph.from_edges(STAR, sides=np.arange(6) > 2)
    assert expected_links(sided, (1, 4)) == (1, 1, 0.25 / 4)


def test_a_relation_has_its_own_degrees_and_none_counts_as_a_half():
    rows = np.array([(0, 1, 0), (0, 2, 0), (3, 2, 0), (0, 1, 1), (1, 2, 1)], np.int32)
    graph = with_arcs(Graph.from_edges(rows[:, :2]), rows, ("a", "b"), np.array([False, True]))
    assert expected_links(graph, (3, 1, 0)) == (1, 1, 0.25 / 3)
    assert expected_links(graph, (1, 2, 0)) == (0, 2, 0.25 * 0.5 * 2 / 3)
    assert expected_links(graph, (2, 0, 1)) == (1, 1, 0.25 / 4)


@pytest.mark.parametrize("missing", [0.01, 0.5])
def test_a_new_node_is_typical_of_its_side_and_kind_whatever_is_missing(missing):
    sided = Graph.from_edges(STAR, sides=np.arange(6) > 2)
    assert expected_links(sided, (2, 3), missing) == (0, 2, 2 * 2 / 4)
    for kind, typical in (("hub", 3), ("unseen", 2)):
        graph = replace(sided, node_kinds=["hub", "leaf", kind, "", "", ""])
        assert expected_links(graph, (2, 3), missing) == (0, 2, typical * 2 / 4)


def test_where_only_degrees_matter_the_lift_is_near_one():
    predictor = LinkPredictor("preferential-attachment").fit(random_graph(200, 0.04))
    rows = predictor.predict_links(per_node=150, self_check=False).links_with_degrees
    assert rows["lift"].median() == pytest.approx(1, abs=0.25)
