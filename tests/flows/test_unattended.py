"""Jobs over several days, good and bad, with a real Prefect server and MLflow."""

import os
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from flows.forecast import forecast
from flows.predict import predict
from oodlink import InputError, build_model, save_model
from oodlink.ops.registry.versions import Registry
from oodlink.ops.settings import Forecasting, Predicting
from oodlink.ops.tracking.client import open_experiment
from tests.graphs import messages
from tests.running import oodlink, refusal, succeeds

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("prefect")]

EDGES = np.random.default_rng(0).permutation(nx.powerlaw_cluster_graph(400, 8, 0.8, 0).edges)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("days").mkdir()


def write(path, edges, prefix="n"):
    Path(path).write_text("".join(f"{prefix}{i},{prefix}{j}\n" for i, j in edges))
    os.utime(path, (0, 0))


def logged_hits(experiment):
    client, identity = open_experiment(experiment)
    runs = client.search_runs([identity], order_by=["start_time ASC"])
    return [hits for run in runs if (hits := run.data.metrics.get("real/list_hits")) is not None]


def test_retrain_checks_its_lists_and_rollback_tells_what_is_out_of_date(prefect):
    def retrain(*flags):
        wanted = "--out", "links.csv", "--top", 100, "--no-self-check"
        return oodlink(
            "retrain", "days/*.csv", "--name", "days", "--model", "dice", *wanted, *flags
        )

    def come_true(rows, edges):
        true = {frozenset((f"n{i}", f"n{j}")) for i, j in edges}
        return sum(frozenset(row) in true for row in rows[["source", "target"]].to_numpy())

    write("days/1.csv", EDGES[:2700])
    save_model(build_model("adamic-adar"), "simple")
    succeeds("promote", "days", "simple", "days/1.csv", "--force")
    assert retrain().returncode == 3
    first = pd.read_csv("links.csv")
    write("days/2.csv", [])
    quiet = retrain()
    assert ("nothing was trained" in quiet.stdout, quiet.stderr) == (True, "")
    stale = retrain("--stale-after", "1s", "--block-on-warnings")
    assert (stale.returncode, "has not changed for" in stale.stderr) == (2, True)

    succeeds("promote", "days", 2, "--force")
    write("days/3.csv", EDGES[2700:2850])
    real = come_true(first, EDGES[2700:2850])
    assert f"{real} came true" in retrain().stdout
    second = pd.read_csv("links.csv")
    write("days/4.csv", EDGES[2850:3000])
    retrain()
    assert logged_hits("retrain-days") == [real, come_true(second, EDGES[2850:3000])]
    assert "Hits of published lists" in succeeds("compare", "retrain-days", "--out", "a.png").stdout
    assert "days-hits" in {artifact.key for artifact in prefect.read_artifacts()}
    linked = come_true(first, EDGES[:3000])
    assert f"{linked} of their 100 rows are links" in succeeds("rollback", "days").stderr

    write("days/5.csv", EDGES[:1000], "other")
    versions, blocked = len(Registry("days").versions()), retrain("--block-on-warnings")
    assert (blocked.returncode, "share no node" in blocked.stderr.replace("shares", "share")) == (
        2,
        True,
    )
    assert len(Registry("days").versions()) == versions
    assert pd.read_csv("links.csv").equals(first)
    assert retrain("--block-on-warnings", "--accept-input").returncode == 3
    Path("days/5.csv").unlink()
    assert "--accept-input" in refusal("retrain", "days/*.csv", "--name", "days")
    assert "let it through" in retrain("--accept-input").stderr


def test_a_predict_job_publishes_nothing_from_a_cut_file():
    def run(edges, **checks):
        write("edges.csv", EDGES[:edges])
        wanted = {"out": "links.csv", "top": 10, "self_check": False}
        predict(Predicting(graph="edges.csv", model="dice", predictions=wanted, **checks))
        return Path("links.csv").read_text()

    whole = run(3000)
    with pytest.raises(InputError, match="fewer than the last input"):
        run(1000)
    assert Path("links.csv").read_text() == whole != run(1000, accept_input=True) == run(1000)


def test_a_forecast_job_checks_a_list_when_its_window_is_over():
    events = messages(nodes=120, days=24, per_day=120)
    for days, checks in ((16, 0), (17, 0), (19, 1), (24, 2)):
        events[events["time"] < 1_704_067_200 + days * 86_400].to_csv("events.csv", index=False)
        os.utime("events.csv", (0, 0))
        wanted = {"out": "next.csv", "top": 50, "backtests": 1}
        forecast(Forecasting(graph="events.csv", horizon="2d", model="dice", predictions=wanted))
        assert len(logged_hits("forecast")) == checks
    assert "next.csv: Hits of published" in succeeds("compare", "forecast", "--out", "a.png").stdout
