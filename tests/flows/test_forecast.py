"""Forecasts as flows, with a real Prefect server and MLflow: on their own, and behind the gate."""

import os

import pandas as pd
import pytest

from flows.forecast import forecast
from oodlink import LinkPredictor
from oodlink.ops.registry.versions import Registry
from oodlink.ops.settings import Forecasting
from oodlink.ops.tracking.client import connection, open_experiment
from tests.graphs import messages, short_training  # noqa: F401
from tests.running import oodlink, refusal, succeeds

pytestmark = pytest.mark.usefixtures("prefect", "short_training")


@pytest.fixture(autouse=True)
def events(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    messages(nodes=120, per_day=120).to_csv("events.csv", index=False)
    os.utime("events.csv", (0, 0))


def test_the_flow_writes_the_rows_of_the_command_and_tracks_its_backtests():
    wanted = {"out": "flow.csv", "top": 20, "links": "new", "backtests": 2}
    forecast(Forecasting(graph="events.csv", horizon="3d", model="dice", predictions=wanted))
    flags = "--top", 20, "--links", "new", "--backtests", 0, "--model", "dice"
    succeeds("forecast", "events.csv", "--horizon", "3d", *flags, "--out", "command.csv")
    assert (rows := pd.read_csv("flow.csv")).equals(pd.read_csv("command.csv"))
    client, experiment = open_experiment("forecast")
    [run] = client.search_runs([experiment])
    assert run.data.metrics["expected_hits"] == pytest.approx(rows["probability"].sum(), abs=0.01)
    assert len(client.get_metric_history(run.info.run_id, "backtest/activity/hits")) == 2
    assert [file.path for file in client.list_artifacts(run.info.run_id)] == ["flow.csv"]


def test_the_gate_tests_a_forecast_and_its_champion_is_served_and_published():
    import mlflow.pyfunc

    command = "retrain", "events.csv", "--name", "next", "--horizon", "3d"
    weak = oodlink(*command, "--model", "preferential-attachment")
    assert (weak.returncode, "for recency" in weak.stdout) == (3, True), weak.stderr
    printed = succeeds(*command, "--top", 30, "--backtests", 1, "--out", "next.csv").stdout
    assert "Version 2 was promoted" in printed

    published = pd.read_csv("next.csv")
    pairs, loaded = published[["source", "target"]], LinkPredictor.load(Registry("next").fetch("2"))
    assert loaded.predict_proba(pairs, "events.csv") == pytest.approx(
        published["probability"], rel=1e-3
    )
    with connection("find the model") as client:
        folder = client.download_artifacts(Registry("next").version("2").run_id, "model", ".")
    served = mlflow.pyfunc.load_model(folder).predict(pairs)["score"]
    assert served.to_numpy() == pytest.approx(
        loaded.decision_function(pairs, "events.csv"), abs=1e-5
    )

    assert oodlink("promote", "next", 1, "events.csv").returncode == 3
    assert "Choose another --name" in refusal(*command[:4], "--model", "dice")


def test_the_experiment_temporal_runs_on_a_stream_of_ones_own(tmp_path):
    settings = 'experiment = "temporal"\nruns = 1\nworkers = 1\nmodels = ["edgebank", "recency"]\n'
    (tmp_path / "own.toml").write_text(f'{settings}streams.mine.graph = "events.csv"')
    printed = succeeds("experiment", "own.toml").stdout
    results = pd.read_csv("results/own/results.csv").set_index(["model", "metric"])["value"]
    assert results["recency", "mrr"] > results["edgebank", "mrr"] > 0.1
    assert "mine" in printed
    assert "published" not in printed
