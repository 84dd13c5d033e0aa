"""`oodlink tune`, with a real Prefect server and MLflow."""

import json
from pathlib import Path

import pytest

from oodlink import build_model
from oodlink.learning.fitting import Fitting
from oodlink.ops.tracking.client import open_experiment
from oodlink.tuning.trials import Bench
from tasks.tuning import fit_and_score
from tests.graphs import clustered_graph, write_rows
from tests.running import refusal, succeeds

MODEL = """
import torch
from oodlink import LinkModel, build_model

class Mixed(LinkModel):
    def __init__(self, hubs: float = 0.5):
        super().__init__()
        self.hubs = hubs

    def describe(self, graph, pairs):
        near = build_model("resource-allocation").score(graph, pairs)
        return torch.tensor(near + self.hubs * graph.degrees[pairs].sum(axis=1))

    def forward(self, graph, rows):
        return rows
"""
COMMAND = "tune", "edges.csv", "--out", "model", "--json"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(Path("edges.csv"), clustered_graph(150).edges.tolist())
    Path("mixed.py").write_text(MODEL)


@pytest.mark.usefixtures("prefect")
def test_a_users_model_is_tuned_with_a_child_run_for_each_trial_and_goes_on_later(monkeypatch):
    def tuned(trials):
        flags = "--model", "mixed.py:Mixed", "--vary", "hubs=0.001..1", "--trials", trials
        return json.loads(succeeds(*COMMAND, *flags).stdout)

    first = tuned(3)
    assert first["best"]["hubs"] < 0.5
    client, experiment = open_experiment("tune")
    *children, parent = sorted(client.search_runs([experiment]), key=lambda r: len(r.data.params))
    assert sorted(run.info.run_name for run in children) == ["trial 0", "trial 1", "trial 2"]
    assert parent.data.metrics["test/average_precision"] == first["test_score"]
    assert json.loads(Path("model/model.json").read_text())["options"] == first["best"]

    fitted, trial = [], Bench.trial
    monkeypatch.setattr(Bench, "trial", lambda *given: fitted.append(given[2]) or trial(*given))
    assert tuned(4)["trials"][:3] == first["trials"]
    assert fitted.count("validation") == 1


def test_mistakes_are_refused_before_any_work():
    assert "trials" in refusal(*COMMAND, "--trials", 0)
    assert "Did you mean 'mrr'" in refusal(*COMMAND, "--trials", 2, "--metric", "mr")


def test_a_trial_that_failed_is_tried_again_by_a_later_run():
    bench = Bench.on(clustered_graph(150), build_model("gcn"), Fitting(), "auc")
    entries = [fit_and_score.fn(bench, "key", {"width": 0}, "validation") for _ in range(2)]
    assert [entry.reused for entry in entries] == [False, False]
    assert "width must be" in entries[1].read("trial")[-1]
