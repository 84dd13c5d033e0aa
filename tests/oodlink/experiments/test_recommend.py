from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

from oodlink import InputError
from oodlink.experiments.loading import load_experiment
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import read_source
from oodlink.learning.list_metrics import list_metrics
from tests.running import PROJECT, succeeds

SETTINGS = """
experiment = "recommend"

[graphs.shop]
graph = "train.txt"
test = "test.txt"
read = { format = "adjlist", bipartite = true }
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.toml").write_text(SETTINGS)
    Path("train.txt").write_text("0 0 1\n1 1 2 3\n2 3\n3 0 2\n")


@pytest.mark.parametrize("k", [1, 5])
def test_the_metrics_are_those_of_their_definitions(k):
    rng = np.random.default_rng(0)
    scores, is_wanted = rng.random((30, 12)), rng.random((30, 12)) < 0.2
    rows = np.column_stack(np.divmod(np.argsort(-scores, axis=None), 12))
    found = list_metrics(rows, np.argwhere(is_wanted), is_wanted.sum(axis=1), k)
    scores, is_wanted = (values[is_wanted.any(axis=1)] for values in (scores, is_wanted))
    hits = np.take_along_axis(is_wanted, np.argsort(-scores)[:, :k], axis=1).sum(axis=1)
    assert found[f"recall_at_{k}"] == pytest.approx(np.mean(hits / is_wanted.sum(axis=1)))
    assert found[f"ndcg_at_{k}"] == pytest.approx(ndcg_score(is_wanted, scores, k=k))


def test_users_and_items_of_one_number_stay_apart_and_an_unknown_item_counts_as_missed():
    Path("test.txt").write_text("2 2 7\n9 0\n")
    graph, wanted, counts = load_experiment("own.toml").graphs["shop"].list_test(0)
    assert (graph.names[wanted].tolist(), graph.sides[wanted].tolist()) == ([["2", "2"]], [[0, 1]])
    assert list_metrics(wanted, wanted, counts, 20)["recall_at_20"] == 0.5


def test_a_test_link_that_the_models_would_see_is_refused():
    Path("test.txt").write_text("2 2 3\n")
    with pytest.raises(InputError, match=r"test\.txt has 1 link that .*train\.txt has too"):
        load_experiment("own.toml").graphs["shop"].list_test(0)


def test_lists_of_items_that_are_read_as_a_matrix_get_a_warning():
    assert (
        "--format adjlist" in read_source("train.txt", ReadOptions(format="adjacency")).doubts()[0]
    )


@pytest.mark.usefixtures("prefect")
def test_the_experiment_runs_on_a_graph_of_ones_own():
    graph = f"[graphs.shop]\ngraph = '{PROJECT / 'examples/purchases.csv'}'"
    Path("own.toml").write_text(f'experiment = "recommend"\nk = 5\n{graph}')
    models = "--models", "pretrained,preferential-attachment"
    assert "NDCG@5" in succeeds("experiment", "own.toml", *models, "--workers", 1).stdout
    found = pd.read_csv("results/own/results.csv").set_index(["metric", "model"])["value"]
    assert found["recall_at_5", "pretrained"] > 2 * found["recall_at_5", "preferential-attachment"]
