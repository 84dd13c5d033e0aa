"""`mlflow run` on the project in `mlflow/`."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml
from mlflow import MlflowClient
from typer.main import get_command

from oodlink.cli.main import app
from oodlink.ops.tracking.client import open_experiment
from oodlink.ops.tracking.store import tracking_uri
from tests.graphs import clustered_graph
from tests.running import PROJECT, succeeds


def test_the_entry_points_use_options_that_exist():
    entries = yaml.safe_load((PROJECT / "mlflow" / "MLproject").read_text())["entry_points"]
    for name, entry in entries.items():
        known = {flag for option in get_command(app).commands[name].params for flag in option.opts}
        used = {word.partition("=")[0] for word in entry["command"].split() if word[:2] == "--"}
        assert used <= known


@pytest.mark.slow
def test_every_entry_point_runs_from_the_users_folder_and_ends_its_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path / "home"))
    open_experiment("evaluate")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri())
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    edges = pd.DataFrame(clustered_graph(400).edges, columns=["source", "target"])
    edges.to_csv(tmp_path / "my edges.csv", index=False)
    (tmp_path / "small.toml").write_text(
        'experiment = "sbm"\ndata = { train_nodes = 150, test_nodes = 400 }\n'
        "training = { max_steps = 40, restarts = 0 }"
    )

    def run(entry, **parameters):
        command = ["mlflow", "run", PROJECT / "mlflow", "-e", entry, "--env-manager", "local"]
        command += [f"-P{name}={value}" for name, value in parameters.items()]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=400)
        print(done.stdout, done.stderr)
        return done.returncode

    graph = "my edges.csv"
    assert run("experiment", name="small.toml", runs=3, models="gcn,pairwise-fixed", workers=1) == 0
    assert run("evaluate", graph=graph, models="jaccard,dice", runs=2, sample=1) == 0
    assert run("retrain", graph="my *.csv", name="links", model="pretrained") == 0
    assert run("predict", graph=graph, out="links.csv", top=5, model="models:/links/1") == 0
    assert run("predict", graph="absent.csv", out="links.csv", top=5) != 0

    assert len(pd.read_csv(tmp_path / "links.csv")) == 5
    assert (tmp_path / "results" / "small" / "report.html").exists()
    assert {path.name for path in (PROJECT / "mlflow").iterdir()} == {"MLproject", "server.env"}
    assert not (tmp_path / "mlruns").exists()
    client = MlflowClient(tracking_uri())
    failed, *finished = client.search_runs(["0"])
    assert "no such file" in failed.data.tags["mlflow.note.content"]
    assert all("$ oodlink" in launch.data.tags["mlflow.note.content"] for launch in finished)
    every_run = client.search_runs([found.experiment_id for found in client.search_experiments()])
    assert [r.info.status for r in every_run if r.info.status != "FINISHED"] == ["FAILED"]
    for experiment in ("small", "evaluate", "retrain-links"):
        succeeds("compare", experiment, "--out", tmp_path / f"{experiment}.png")
