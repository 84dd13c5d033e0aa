"""Asking for one side of a graph whose users and films are both numbered from 0."""

import numpy as np
import pandas as pd
import pytest

from oodlink import InputError, LinkPredictor, read_graph
from tests.graphs import clustered_graph, write_rows
from tests.running import succeeds

RATINGS = np.array([(user, (user + step) % 8) for user in range(12) for step in (0, 1, 3)])
GRAPH = read_graph(RATINGS, bipartite=True)


@pytest.mark.parametrize(("side", "column", "count"), [(1, "source", 12), (2, "target", 8)])
def test_only_that_side_gets_rows(side, column, count):
    predictor = LinkPredictor("paths-3").fit(GRAPH)
    found = predictor.predict_links(per_node=1, side=side, self_check=False)
    assert sorted(found.links[column].astype(int)) == list(range(count))
    assert "--side" not in str(found)
    assert len(predictor.predict_links(per_node=1, nodes=["3"], side=side, self_check=False)) == 1
    assert "--side 1" in str(predictor.predict_links(per_node=1, self_check=False))


def test_a_side_that_cannot_be_meant_is_refused():
    with pytest.raises(InputError, match="Read it with --bipartite"):
        LinkPredictor("dice").fit(clustered_graph(30)).predict_links(per_node=1, side=1)
    with pytest.raises(InputError, match=r"on side 2\. Try side 1"):
        LinkPredictor("paths-3").fit(GRAPH).predict_links(per_node=1, nodes=["11"], side=2)


def test_the_command_takes_it(tmp_path):
    write_rows(file := tmp_path / "ratings.csv", RATINGS.tolist())
    flags = "--bipartite", "--model", "paths-3", "--per-node", 2, "--side", 1, "--no-self-check"
    assert len(succeeds("predict", file, *flags, "--out", "-").stdout.splitlines()) == 1 + 2 * 12


@pytest.mark.filterwarnings("error::oodlink.OodlinkWarning")
def test_a_film_without_ratings_is_no_misspelling_of_a_user():
    films = pd.DataFrame({"film": range(11), "genre": ["a", "b"] * 5 + ["a"]})
    ratings = pd.DataFrame(RATINGS, columns=["user", "film"])
    assert read_graph(ratings, bipartite=True, attributes=films).num_nodes == 12 + 11
