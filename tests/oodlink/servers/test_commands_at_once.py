"""Several commands at once on one new `OODLINK_HOME`, each with a private Prefect server."""

import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing

import pytest

from oodlink.ops.registry.versions import Registry
from oodlink.ops.tracking.client import open_experiment
from tests.running import PROGRAM, PROJECT
from tests.serving import environment_in

TINY = """
experiment = "sbm"
runs = 1
workers = 1
data = { train_nodes = 150, test_nodes = 400 }
training = { max_steps = 40, restarts = 0 }
"""
WAITS = """
import pathlib, time, oodlink
class Waits(oodlink.LinkModel):
    def forward(self, graph, rows):
        while graph.num_nodes == 400 and not pathlib.Path("go").exists():
            time.sleep(0.2)
        return rows.sum(1)
"""
RETRAIN = "retrain purchases.csv --name shop --model pretrained --out links.csv --top 5"
COMMANDS = {
    "quick": "experiment tiny.toml --models gcn --out quick",
    "retrain": RETRAIN,
    "again": RETRAIN,
    "last": "experiment tiny.toml --models gcn,waits.py:Waits --out last",
}


@pytest.mark.slow
@pytest.mark.usefixtures("only_loopback")
def test_all_finish_and_none_takes_anything_from_under_another(tmp_path, monkeypatch):
    shutil.copy(PROJECT / "examples/purchases.csv", tmp_path)
    (tmp_path / "tiny.toml").write_text(TINY)
    (tmp_path / "waits.py").write_text(WAITS)
    # The model's file lies among modules with the names of ours, and of one of Python's.
    (tmp_path / "flows").mkdir()
    for name in ("tasks.py", "flows/__init__.py", "signal.py"):
        (tmp_path / name).write_text("raise SystemExit('shadowed')")
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path / "home"))

    with ExitStack() as cleanup:
        processes = {}
        for name, command in COMMANDS.items():
            with (tmp_path / f"{name}.log").open("w") as log:
                processes[name] = subprocess.Popen(
                    [PROGRAM, *command.split()],
                    cwd=tmp_path,
                    env=environment_in(tmp_path),
                    stdout=log,
                    stderr=log,
                )
            cleanup.callback(processes[name].kill)
        said = {}
        for name, process in processes.items():
            if name == "last":
                (tmp_path / "go").touch()
            status, said[name] = process.wait(900), (tmp_path / f"{name}.log").read_text()
            assert (status, "Traceback" in said[name]) == (0, False), said[name]

    assert sum("nothing was trained" in text for text in said.values()) == 1
    assert [version.tags["decision"] for version in Registry("shop").versions()] == ["promoted"]
    assert len((tmp_path / "links.csv").read_text().splitlines()) == 1 + 5
    client, experiment_id = open_experiment("tiny")
    runs = client.search_runs([experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * (1 + 2)
    with closing(sqlite3.connect(tmp_path / "home/prefect/prefect.db")) as database:
        flows = database.execute("SELECT state_type FROM flow_run").fetchall()
        tasks = database.execute("SELECT state_type FROM task_run").fetchall()
    assert (flows, set(tasks)) == ([("COMPLETED",)] * len(COMMANDS), {("COMPLETED",)})
