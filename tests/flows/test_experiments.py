"""The flows from the command line, with real worker processes, a Prefect server and MLflow."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pandas as pd
import psutil
import pytest

from oodlink import load_model, load_split, measure
from oodlink.ops.tracking.client import open_experiment
from oodlink.utils.files import home_folder
from tests.graphs import clustered_graph, needs_dgl
from tests.running import PROGRAM, PROJECT, hear_ctrl_c, refusal, succeeds
from tests.waiting import eventually, is_running

SMALL = """
experiment = "sbm"
models = ["gcn", "pairwise-learned", "oracle"]
data = { train_nodes = 150, test_nodes = 400 }
training = { max_steps = 40, restarts = 0 }
grid.gcn.learning_rate = [1e-9, 0.02]
"""


@pytest.fixture(scope="module")
def first(prefect, tmp_path_factory):
    """Two runs on one worker."""
    folder = tmp_path_factory.mktemp("first")
    (folder / "small.toml").write_text(SMALL)
    flags = "--runs", 2, "--workers", 1, "--out", folder, "--export-splits"
    return folder, succeeds("experiment", folder / "small.toml", *flags)


def mlflow_runs(name):
    client, experiment_id = open_experiment(name)
    return client, client.search_runs([experiment_id])


def test_the_output_says_what_was_found_and_where_it_is(first):
    folder, result = first
    results = pd.read_csv(folder / "results.csv")
    assert list(results) == ["run", "scenario", "model", "metric", "value"]
    assert len(results) == 2 * 3 * 3 * 10
    assert list(results["scenario"].unique()) == ["transductive", "inductive", "ood"]
    assert re.search(r"oracle( +\d+\.\d \[\d+\.\d, \d+\.\d\]){3}", result.stdout)
    assert str(folder / "report.html") in result.stdout
    assert "mlflow ui --backend-store-uri sqlite:///" in result.stdout
    assert "/runs?workflowType=machine_learning" in result.stdout
    assert "train model" in result.stderr
    assert " for gcn; numba for pairwise-learned; numpy for oracle." in result.stdout
    assert "Back end:" not in result.stdout + result.stderr


def test_the_grid_is_decided_on_validation(first):
    training = pd.read_csv(first[0] / "training.csv").query("model == 'gcn'")
    best = training.loc[training.groupby("run")["validation_loss"].idxmin()]
    assert len(training) == 4
    assert list(best.index) == list(training.index[training["chosen"]])


def test_mlflow_holds_enough_to_repeat_a_result(first, tmp_path):
    client, runs = mlflow_runs("small")
    [parent] = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    [child] = [run for run in runs if run.info.run_name == "gcn run 1"]
    assert len(runs) == 1 + 2 * 3
    assert {"seed", "device", "backend", "version.torch", "model.width"} < set(child.data.params)
    assert parent.data.tags["backend.gcn"] == child.data.params["backend"]
    assert parent.data.tags["backend.pairwise-learned"] == "numba"
    assert len(client.get_metric_history(child.info.run_id, "loss/validation")) == 3
    assert (
        child.info.end_time - child.info.start_time >= 1000 * child.data.metrics["training/seconds"]
    )
    assert re.search(
        r"oracle( +\d+\.\d \[\d+\.\d, \d+\.\d\]){3}", parent.data.tags["mlflow.note.content"]
    )

    model = load_model(client.download_artifacts(child.info.run_id, "model", str(tmp_path)))
    split = load_split(client.download_artifacts(parent.info.run_id, "splits/run-1", str(tmp_path)))
    assert measure(model, split.tests["ood"])["auc"] == child.data.metrics["ood/auc"]


def test_prefect_has_every_task_and_the_artifacts(first, prefect):
    def completed():
        return [run.name for run in prefect.read_task_runs(limit=200) if run.state.is_completed()]

    eventually(lambda: len(completed()) >= 2 * (3 + 1 + 1 + 4 + 3) + 1)
    assert "train-model pairwise-learned run 1" in completed()
    artifacts = {artifact.key: artifact for artifact in prefect.read_artifacts()}
    assert "| pairwise-learned |" in artifacts["small-results"].data
    assert artifacts["small-runs-mcc"].data.startswith("![runs-mcc](data:image/png")
    assert re.fullmatch(r"(\d+) of \1 steps finished", artifacts[None].description)


@pytest.mark.usefixtures("only_loopback")
def test_a_killed_command_resumes_and_grows_without_changing_a_result(first, tmp_path, monkeypatch):
    # On two workers and a private server, in a folder whose own modules have our packages' names.
    (tmp_path / "flows").mkdir()
    for name in ("tasks.py", "flows/__init__.py"):
        (tmp_path / name).write_text("raise SystemExit('shadowed')")
    shutil.copy(first[0] / "small.toml", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    environment = {name: value for name, value in os.environ.items() if "PREFECT" not in name}
    arguments = ["experiment", "small.toml", "--workers", "2", "--runs"]

    with psutil.Popen(
        [sys.executable, "-m", "oodlink", *arguments, "2"], env=environment
    ) as process:
        eventually(lambda: process.poll() or any(home_folder().glob("mlflow/**/model.json")))
        helpers = process.children(recursive=True)
        process.kill()
    assert len(helpers) >= 3
    eventually(lambda: not any(map(is_running, helpers)))
    finished = {
        path: path.stat().st_mtime_ns for path in home_folder().glob("cache/models/*/model")
    }
    finished = {path: stamp for path, stamp in finished.items() if not path.parent.suffix}

    result = succeeds(*arguments, 3)
    assert re.search(rf"train model .* 12/12 .* {len(finished)} reused", result.stderr)
    assert finished == {path: path.stat().st_mtime_ns for path in finished}
    before, after = (
        (first[0] / "results.csv").read_text(),
        (tmp_path / "results/small/results.csv").read_text(),
    )
    assert after.startswith(before)
    assert after != before
    _, runs = mlflow_runs("small")
    assert len({run.info.run_name for run in runs}) == len(runs) == 1 + 3 * 3
    assert {run.info.status for run in runs} == {"FINISHED"}


@pytest.mark.slow
@needs_dgl
def test_an_own_model_on_exported_splits(first, tmp_path):
    models = f"{PROJECT}/examples/tag_encoder.py:TagEncoder,oracle"
    flags = "--splits", first[0] / "splits", "--models", models, "--out", tmp_path, "--workers", 1
    example = PROJECT / "examples/tag_encoder.toml"
    fewer = "--set=training.max_steps=200", "--set=grid.TagEncoder.hops=[1]"
    succeeds("experiment", example, *flags, *fewer, "--runs", 2, "--seed", 5)
    before, after = (pd.read_csv(folder / "results.csv") for folder in (first[0], tmp_path))
    oracles = [table.query("model == 'oracle'").reset_index(drop=True) for table in (before, after)]
    pd.testing.assert_frame_equal(*oracles)
    trained = after.query(
        "model == 'TagEncoder' and scenario == 'transductive' and metric == 'auc'"
    )
    # On a graph this small, a node encoder does not always find what tells the blocks apart.
    assert trained["value"].max() > 0.9
    assert "holds splits for 2 runs" in refusal("experiment", example, *flags)


SIGNED = """
import torch, oodlink
from sign import SIGN
class {name}(oodlink.LinkModel):
    def forward(self, graph, rows):
        return SIGN * torch.tensor(graph.degrees)[rows].sum(1).float()
"""


@pytest.mark.slow
def test_a_worker_gives_each_model_the_helper_beside_it(prefect, tmp_path):
    for name, sign in ("Plus", 1), ("Minus", -1):
        (tmp_path / name).mkdir()
        (tmp_path / name / "sign.py").write_text(f"SIGN = {sign}")
        (tmp_path / name / "model.py").write_text(SIGNED.format(name=name))
    (tmp_path / "signs.toml").write_text(
        'experiment = "sbm"\nmodels = ["Plus/model.py:Plus", "Minus/model.py:Minus"]\n'
        "data = { train_nodes = 150, test_nodes = 400 }"
    )
    succeeds("experiment", tmp_path / "signs.toml", "--runs", 1, "--workers", 1, "--out", tmp_path)
    results = pd.read_csv(tmp_path / "results.csv").query("metric == 'auc' and scenario == 'ood'")
    plus, minus = results["value"]
    assert plus == pytest.approx(1 - minus) != 0.5


@needs_dgl
def test_workers_run_a_pairwise_model_on_dgl_if_asked_and_get_the_same_results(first, tmp_path):
    flags = "--runs", 1, "--workers", 1, "--models", "pairwise-learned", "--out", tmp_path
    settings = "--set=backend=dgl", "--set=name=on-dgl", "--set=grid={}"
    result = succeeds("experiment", first[0] / "small.toml", *flags, *settings)
    assert "Back ends that did the graph work: dgl for pairwise-learned." in result.stdout
    on_dgl, by_default = (
        pd.read_csv(folder / "results.csv").query("model == 'pairwise-learned' and run == 0")
        for folder in (tmp_path, first[0])
    )
    assert list(on_dgl["value"]) == pytest.approx(list(by_default["value"]), abs=1e-3, nan_ok=True)


def test_convergence_on_an_own_graphon(prefect, tmp_path):
    (tmp_path / "w.py").write_text("def W(x, y):\n    return 0.1 + 0.8 * x * y\n")
    (tmp_path / "sweep.toml").write_text(
        'experiment = "convergence"\nmodels = ["graphsage", "pairwise-fixed"]\nruns = 2\n'
        'sizes = [64, 512]\nfit_from = 64\npairwise_runs = 1\ngraphon.function = "w.py:W"\n'
    )
    succeeds("experiment", tmp_path / "sweep.toml", "--workers", 1, "--out", tmp_path)
    results = pd.read_csv(tmp_path / "results.csv")
    assert set(results["scenario"]) == {64, 512}
    assert set(results["metric"]) == {"max_gap", "rms_gap"}
    assert pd.read_csv(tmp_path / "slopes.csv")["mean"].between(-0.9, -0.2).all()
    client, runs = mlflow_runs("sweep")
    [parent] = [run for run in runs if "slope/pairwise-fixed/rms_gap" in run.data.metrics]
    assert len(runs) == 1 + 2 + 1
    [child] = [run for run in runs if run.info.run_name == "pairwise-fixed run 0"]
    assert child.data.params["backend"] == parent.data.tags["backend.pairwise-fixed"] == "dense"
    assert "convergence.png" in [file.path for file in client.list_artifacts(parent.info.run_id)]
    assert "sweep-convergence" in [artifact.key for artifact in prefect.read_artifacts()]


@pytest.mark.slow
def test_a_size_curve_explains_the_fall_where_blocks_are_isomorphic(prefect, tmp_path):
    settings = ["train_nodes=100", "scales=[1, 3]", "training.max_steps=5"]
    flags = "--runs", 1, "--models", "graphsage", "--workers", 1, "--out", tmp_path
    succeeds("experiment", "size-curve", *flags, *(f"--set={setting}" for setting in settings))
    results = pd.read_csv(tmp_path / "results.csv")
    assert results["scenario"].nunique() == 4 * 3
    explained = results.query("metric == 'isomorphic_gap'")["scenario"]
    assert {scenario.split("/")[0] for scenario in explained} == {"paper", "random-block-sizes"}
    assert (tmp_path / "size-isomorphic-gap.svg").exists()


@pytest.mark.slow
def test_ctrl_c_stops_running_tasks_at_once(prefect, tmp_path):
    (tmp_path / "slow.py").write_text(
        "import pathlib, time, oodlink\n"
        "class Slow(oodlink.LinkModel):\n"
        "    def forward(self, graph, rows):\n"
        "        if graph.num_nodes == 150:\n"
        "            pathlib.Path('started').touch()\n"
        "            time.sleep(3600)\n"
        "        return rows.sum(1)\n"
    )
    (tmp_path / "slow.toml").write_text(SMALL)
    command = [
        PROGRAM,
        "experiment",
        "slow.toml",
        "--models=slow.py:Slow",
        "--runs=1",
        "--workers=1",
    ]
    with psutil.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    ) as process:
        eventually(lambda: process.poll() or (tmp_path / "started").exists())
        helpers = process.children(recursive=True)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, errors.splitlines()[-1]) == (1, "Error: interrupted.")
    assert "Traceback" not in errors
    eventually(lambda: not any(map(is_running, helpers)))
    assert [run.info.status for run in mlflow_runs("slow")[1]] == ["KILLED"]


@pytest.mark.slow
def test_a_graph_file_as_the_data_set(prefect, tmp_path):
    pd.DataFrame(clustered_graph(300).edges, columns=["from", "to"]).to_csv(
        tmp_path / "my edges.csv"
    )
    flags = "--runs", 1, "--models", "lookalike,dice", "--workers", 1, "--out", tmp_path
    succeeds("experiment", tmp_path / "my edges.csv", *flags, "--set", "data.sample=0.5")
    results = pd.read_csv(tmp_path / "results.csv").query("metric == 'auc'")
    assert results["scenario"].tolist() == ["transductive", "ood"] * 2
    assert (results["value"] > 0.8).all()
    assert len(mlflow_runs("my-edges")[1]) == 3


def test_pretraining_saves_a_model_and_tracks_it(prefect, tmp_path):
    result = succeeds("pretrain", "--out", tmp_path / "model", "--graphs", 3, "--workers", 1)
    client, runs = mlflow_runs("pretrain")
    [child] = [run for run in runs if "mlflow.parentRunId" in run.data.tags]
    assert {run.info.status for run in runs} == {"FINISHED"}
    assert f"{child.data.metrics['validation/auc']:.3f}" in result.stdout
    assert [file.path for file in client.list_artifacts(child.info.run_id)] == ["model"]
    assert type(load_model(tmp_path / "model")).__name__ == "Lookalike"
