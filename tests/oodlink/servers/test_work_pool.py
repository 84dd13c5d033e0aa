"""The shipped `prefect.yaml`, with Prefect's own commands and a real process worker."""

import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

from oodlink.ops.environment import NO_TELEMETRY
from tests.running import PROGRAM, PROJECT, hear_ctrl_c
from tests.serving import environment_in, running_up

PREFECT = Path(PROGRAM).with_name("prefect")
ON_GRAPH = {"graph": "purchases.csv", "model": "paths-3"}
SMALL = {"runs": 1, "workers": 1}
PARAMETERS = {
    "retrain": ON_GRAPH | {"name": "purchases", "gate": {"min_gain": 0.01}},
    "predict": ON_GRAPH | {"predictions": {"out": "missing.csv", "top": 5, "self_check": False}},
    "forecast": ON_GRAPH
    | {"horizon": "7d", "predictions": {"out": "next.csv", "top": 5, "backtests": 1}},
    "compare-models": SMALL
    | {"models": ["dice"], "set": ["data.train_nodes=150", "data.test_nodes=400"]},
    "sweep-convergence": SMALL
    | {"models": ["graphsage"], "set": ["sizes=[32, 64]", "fit_from=32"]},
    "pretrain": {"out": "model", "graphs": 2, "workers": 1},
    "tune": {"graph": "purchases.csv", "trials": 1, "out": "tuned"},
}


@pytest.mark.slow
def test_every_flow_runs_on_a_process_worker(tmp_path):
    for file in ("prefect.yaml", "examples/purchases.csv"):
        shutil.copy(PROJECT / file, tmp_path)
    # This also puts a `flows` and a `tasks` of the user's own into the folder.
    with running_up(tmp_path) as up, (tmp_path / "worker.log").open("w") as log:
        environment = environment_in(
            tmp_path,
            PREFECT_API_URL=f"{up.prefect_page}/api",
            PREFECT_HOME=str(tmp_path / "worker"),
            MLFLOW_TRACKING_URI=up.mlflow_page,
            **NO_TELEMETRY,
        )
        options = {"cwd": tmp_path, "env": environment, "stdout": log, "stderr": log}
        for command in ("work-pool create oodlink --type process", "--no-prompt deploy --all"):
            status = subprocess.run([PREFECT, *command.split()], **options).returncode
            assert status == 0, (tmp_path / "worker.log").read_text()
        runs = {flow: up.start(f"{flow}/on-pool", **values) for flow, values in PARAMETERS.items()}
        mistaken = up.start("compare-models/on-pool", models=["gcnn"])
        command = [PREFECT, "worker", "start", "--pool=oodlink", "--limit=1"]
        worker = psutil.Popen(command, preexec_fn=hear_ctrl_c, **options)
        try:
            endings = {flow: up.ending(run) for flow, run in runs.items()}
            assert {
                f: end["message"] for f, end in endings.items() if end["type"] != "COMPLETED"
            } == {}
            assert "Did you mean 'gcn'?" in up.ending(mistaken)["message"]
        finally:
            worker.terminate()
            worker.wait(60)
        assert up.history(mistaken)[-2:] == ["Running", "Failed"]
        assert up.mlflow("registered-models/get?name=purchases")
    for output in ("missing.csv", "next.csv", "results/sbm/report.html", "model/model.json"):
        assert (tmp_path / output).exists()
