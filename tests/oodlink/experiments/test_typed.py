"""The experiments `directed` and `typed`, and pretraining on directed graphs."""

import numpy as np
import pandas as pd
import pytest

from oodlink import InputError, hide_edges, read_graph
from oodlink.data.synthetic.relations import random_directed_graph
from oodlink.experiments import pretraining
from oodlink.experiments.loading import as_toml, load_experiment
from oodlink.experiments.outcomes import Result
from oodlink.experiments.planning import plan_experiment
from oodlink.experiments.typed import rgcn, splits
from oodlink.experiments.typed.measuring import AT_HOME, train_and_measure
from oodlink.graph.links import are_known
from oodlink.learning.ranking import filtered_ranks
from oodlink.models.runtime import Runtime
from oodlink.reports.typed import typed_report
from tests.graphs import drug_triples, needs_dgl, write_rows
from tests.running import succeeds

SETTINGS = """
experiment = "typed"
models = ["best-rule", "pretrained"]

[graphs.drugs]
train_on = "old.tsv"
train_test = "old-test.tsv"
graph = "new.tsv"
test = "new-test.tsv"
"""


@pytest.fixture
def settings(tmp_path):
    for seed, part in enumerate(("old", "new")):
        triples = [(part + i, k, part + j) for i, k, j in drug_triples(seed=seed)]
        test = [row for row in triples if row[1] == "treats"][::6]
        write_rows(tmp_path / f"{part}.tsv", [t for t in triples if t not in test], separator="\t")
        write_rows(tmp_path / f"{part}-test.tsv", test, separator="\t")
    (tmp_path / "own.toml").write_text(SETTINGS)
    return tmp_path / "own.toml"


@needs_dgl
def test_node_vectors_fail_on_other_nodes_where_rules_do_not(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(rgcn, "_STEPS", 150)
    splits.tests_of(load_experiment(str(settings)).graphs["drugs"], seed=0).save(tmp_path)
    tests = splits.Tests.load(tmp_path)
    vectors, rules = (
        train_and_measure(name, tests, [], None, 0, Runtime.choose("cpu"))
        for name in ("rgcn", "best-rule")
    )
    assert vectors[AT_HOME] > 2 * vectors["mrr"]
    assert rules["mrr"] > 3 * vectors["mrr"]


def test_published_figures_stand_only_beside_the_public_graphs(settings, public_data):
    public_data("typed/grail")
    for source, name, expected in (
        ("typed", "fb-v1", "TRIX 51.5"),
        (str(settings), "drugs", "50.0"),
    ):
        experiment = load_experiment(source)
        results = [Result(0, name, "best-rule", {"mrr": 0.5})]
        [table] = typed_report(experiment, plan_experiment(experiment), results).tables
        assert table.rows[0][-1].endswith(expected)


def test_the_parts_of_a_public_split_do_not_overlap(public_data):
    public_data("directed/cora_ml")
    test = splits.tests_of(load_experiment("directed").graphs["cora-ml-0"], seed=0).test
    assert (len(test.graph.arcs.rows), len(test.links), len(test.negatives)) == (6584, 1234, 1234)
    assert not are_known(test.graph, np.vstack([test.links, test.negatives])).any()


@pytest.mark.parametrize("name", ["directed", "typed"])
def test_a_preset_reads_back_and_names_a_missing_file(name, tmp_path, monkeypatch):
    monkeypatch.setenv("OODLINK_DATA", str(tmp_path))
    (tmp_path / "again.toml").write_text(as_toml(experiment := load_experiment(name)))
    assert load_experiment(str(tmp_path / "again.toml")) == experiment
    with pytest.raises(InputError, match=r"is missing.*OODLINK_DATA"):
        plan_experiment(experiment)


@pytest.mark.slow
def test_the_experiment_runs_as_a_flow(settings, tmp_path):
    succeeds("experiment", settings, "--out", tmp_path / "out", "--workers", 1)
    results = pd.read_csv(tmp_path / "out/results.csv").query("metric == 'mrr'")
    assert results["value"].min() > 0.5
    assert set(results["model"]) == {"best-rule", "pretrained"}


def test_generated_graphs_are_sound_and_teach_a_model_rules():
    for seed in range(8):
        graph = random_directed_graph(np.random.default_rng(seed))
        assert graph.arcs.is_sound_for(graph.edges, graph.num_nodes)
    lessons = pretraining.generated_lessons(0, range(8))
    model, _ = pretraining.pretrain_directed(pretraining.Pretraining(8, directed=True), lessons)
    graph = read_graph(drug_triples(), format="triples")
    graph, hidden = hide_edges(graph, 0.1, np.random.default_rng(0))
    assert np.mean(1 / filtered_ranks(model, graph, hidden, hidden).values) > 0.4
