"""The experiment `attributes`."""

import pytest

from oodlink import InputError, TrainingSettings, read_graph
from oodlink.experiments.attributes import measuring
from oodlink.experiments.loading import load_experiment
from oodlink.experiments.outcomes import Result
from oodlink.experiments.planning import plan_experiment
from oodlink.models.runtime import Runtime
from oodlink.reports.attributes import attributes_report
from tests.graphs import campus, needs_dgl

SETTINGS = """
experiment = "attributes"

[graphs.campus]
graph = "edges.csv"
read = { attributes = "nodes.csv" }
"""


@pytest.fixture
def settings(tmp_path):
    for name, table in zip(("edges", "nodes"), campus(), strict=True):
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "own.toml").write_text(SETTINGS)
    return tmp_path / "own.toml"


@needs_dgl
@pytest.mark.parametrize(("model", "test"), [("gcn", "links"), ("graphsage", "nodes")])
def test_the_gnns_learn_from_the_same_attributes(settings, monkeypatch, model, test):
    monkeypatch.setattr(measuring, "TRAINING", TrainingSettings(max_steps=60, restarts=0))
    own = load_experiment(str(settings)).graphs["campus"]
    graph = read_graph(own.graph, attributes=own.read.attributes)
    assert (
        measuring.train_and_measure(model, test, graph, own, 0, Runtime.choose("cpu"))["auc"] > 0.75
    )


def test_the_gain_is_paired_by_run(settings):
    experiment = load_experiment(str(settings), {"runs": 2}, ['tests=["links"]'])
    results = [
        Result(run, "campus/links", model, {"hits_at_50": 0.2 + 0.4 * run + lead})
        for run in range(2)
        for model, lead in (("lookalike", 0.05), ("lookalike-no-attributes", 0))
    ]
    [table] = attributes_report(experiment, plan_experiment(experiment), results).headline_tables
    assert (table.header[-1], table.rows[0][-1]) == ("gain", "5.0")


def test_a_changed_or_missing_table_is_noticed(settings):
    before, table = load_experiment(str(settings)).identity(), settings.with_name("nodes.csv")
    table.write_text(table.read_text().replace("hall 1,", "hall 2,"))
    assert load_experiment(str(settings)).identity() != before
    table.unlink()
    with pytest.raises(InputError, match=r"nodes\.csv is missing"):
        load_experiment(str(settings)).identity()
