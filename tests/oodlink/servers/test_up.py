"""`oodlink up` with real servers."""

import json
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from urllib.parse import quote
from zoneinfo import ZoneInfo

import psutil
import pytest

from oodlink.ops.tracking.store import tracking_uri
from tests.running import PROGRAM, PROJECT
from tests.serving import environment_in, free_port, running_up
from tests.waiting import eventually, is_running

OFTEN = """
[jobs.often]
flow = "retrain"
interval = "2s"
name = "purchases"
graph = "purchases.csv"
model = "pretrained"

[jobs.disputed]
flow = "convergence"
cron = "0 6 */2 * mon"
timezone = "Asia/Tokyo"
"""
STUCK_JOB = '[jobs.stuck]\nflow = "experiment"\nexperiment = "stuck.toml"\ninterval = "10s"'
PREDICTING = """
[jobs.own]
flow = "predict"
graph = "les_miserables.tsv"
model = "dice"
predictions = { out = "links.csv", top = 5, self_check = false }
"""
TINY = 'experiment = "sbm"\nruns = 1\nworkers = 1\ndata = { train_nodes = 150, test_nodes = 400 }\n'
STUCK_MODEL = """
import pathlib, time, oodlink
class Stuck(oodlink.LinkModel):
    def forward(self, graph, rows):
        if graph.num_nodes == 150 and not pathlib.Path("go").exists():
            pathlib.Path("started").touch()
            time.sleep(3600)
        return rows.sum(1)
"""
LOSES_MLFLOW = """
from oodlink.ops.tracking.runs import Record, tracking
with tracking("outage", "parent", "key") as tracker:
    print(flush=True)
    input()
    tracker.log(Record(metrics={"auc": 1}))
"""


def with_stuck_experiment(folder):
    (folder / "stuck.py").write_text(STUCK_MODEL)
    (folder / "stuck.toml").write_text(TINY + 'models = ["stuck.py:Stuck"]')


def stuck_run(up):
    eventually((up.folder / "started").exists)
    (up.folder / "started").unlink()
    [run] = up.runs("Running")
    eventually(lambda: any(task["state_name"] == "Running" for task in up.tasks(run)))
    return run


def assert_closed(up, run, ending):
    eventually(lambda: up.state(run)["name"] == ending)
    eventually(lambda: {task["state_name"] for task in up.tasks(run)} == {"Completed", "Crashed"})


def mlflow_statuses(up, experiment):
    return {run["info"]["status"] for run in up.mlflow_runs(experiment)}


@pytest.mark.slow
@pytest.mark.smoke
@pytest.mark.usefixtures("only_loopback")
def test_a_schedule_fires_and_registers_a_model_and_sigterm_stops_all(tmp_path, monkeypatch):
    (tmp_path / "jobs").mkdir()
    shutil.copy(PROJECT / "examples/purchases.csv", tmp_path / "jobs")
    (tmp_path / "jobs/jobs.toml").write_text(OFTEN)
    (tmp_path / "jobs/tasks.py").write_text("raise SystemExit('shadowed')")
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path / "home"))
    with running_up(tmp_path, "jobs/jobs.toml") as up:
        assert tracking_uri() == up.mlflow_page
        assert len(up.prefect("deployments/filter", {})) == 2 + 7
        where = {"deployments": {"name": {"any_": ["disputed"]}}, "sort": "EXPECTED_START_TIME_ASC"}
        planned = eventually(lambda: up.prefect("flow_runs/filter", where))[0]
        when = datetime.fromisoformat(planned["expected_start_time"])
        assert f"next at {when.astimezone(ZoneInfo('Asia/Tokyo')):%Y-%m-%d %H:%M}" in up.said()

        run = eventually(lambda: up.runs("Promoted", "Refused", "Failed", "Crashed"))[0]
        assert (run["state_name"], run["auto_scheduled"]) == ("Promoted", True), up.said()
        assert run["state"]["message"].startswith("Version 1 was promoted.")
        assert run["name"].startswith("retrain often 20")
        version = up.mlflow("registered-models/alias?name=purchases&alias=champion")
        link = up.prefect("artifacts/mlflow-run/latest")["data"]
        assert f"/runs/{version['model_version']['run_id']}?" in link
        assert up.mlflow_page in link
        eventually(lambda: re.search(f"{run['name']}: started.*: promoted", up.said(), re.S))
        endings = re.findall(r": (?:promoted|unchanged)\.", up.said())
        assert up.said().count(": started.") <= len(endings) + 1, up.said()
        assert f"--- {run['name']}" in (tmp_path / "home/up/retrain-often.log").read_text()
        started = up.process.children(recursive=True)
    assert up.process.returncode == 0
    assert not any(map(is_running, started))
    assert "Traceback" not in up.said()
    assert tracking_uri().startswith("sqlite:")


@pytest.mark.slow
@pytest.mark.smoke
def test_after_kill_9_during_a_job_a_restart_closes_the_run_and_the_job_goes_on(tmp_path):
    with_stuck_experiment(tmp_path)
    (tmp_path / "jobs.toml").write_text(STUCK_JOB)
    with running_up(tmp_path, "jobs.toml") as up:
        killed = stuck_run(up)
        started = up.process.children(recursive=True)
        up.process.kill()
        eventually(lambda: not any(map(is_running, started)))

    (tmp_path / "go").touch()
    restart = datetime.now(UTC)
    with running_up(tmp_path, "jobs.toml") as up:
        assert_closed(up, killed, "Crashed")
        # Now and then the run records its own ending, just before the server goes too.
        if up.state(killed)["message"] == "Its process ended without reporting a result.":
            assert f"{killed['name']}: crashed." in up.said()
        run = eventually(lambda: up.runs("Completed", "Failed"))[0]
        assert run["state_name"] == "Completed", up.said()
        assert (tmp_path / "results/stuck/report.html").exists()
        eventually(lambda: "RUNNING" not in mlflow_statuses(up, "stuck"))
        # It is the newest of the runs that were planned before, and missed.
        assert datetime.fromisoformat(run["created"]) < restart
        skipped = [missed["expected_start_time"] for missed in up.runs("Skipped")]
        assert min(skipped) < run["expected_start_time"]


@pytest.mark.slow
def test_runs_neither_overlap_nor_pile_up_nor_stay_open_whatever_is_killed(tmp_path):
    with_stuck_experiment(tmp_path)
    (tmp_path / "jobs.toml").write_text(STUCK_JOB)
    with running_up(tmp_path, "jobs.toml") as up:
        first = stuck_run(up)
        for server in (up.child("prefect"), up.child("mlflow")):
            server.kill()
        eventually(lambda: up.said().count("is back") == 2 and len(up.runs("Skipped")) >= 2)
        assert [run["id"] for run in up.runs("Running", "Pending", "Submitting")] == [first["id"]]
        assert mlflow_statuses(up, "stuck") == {"RUNNING"}

        [process] = up.run_processes()
        process.kill()
        assert_closed(up, first, "Crashed")
        eventually(lambda: "was left open" in up.said())

        second = stuck_run(up)
        up.prefect(f"flow_runs/{second['id']}/set_state", {"state": {"type": "CANCELLING"}})
        assert_closed(up, second, "Cancelled")

        # The job runner dies while a run is still starting, and so has not claimed itself yet.
        [starting] = eventually(lambda: up.run_processes() and up.runs("Pending", "Submitting"))
        started = up.child("oodlink.servers.runner").children(recursive=True)
        up.child("oodlink.servers.runner").kill()
        eventually(lambda: up.state(starting)["name"] == "Crashed")
        eventually(lambda: not any(map(is_running, started)))

        third = stuck_run(up)
        started = up.process.children(recursive=True)
        up.process.kill()
        eventually(lambda: not any(map(is_running, started)))

    with running_up(tmp_path) as up:
        assert_closed(up, third, "Crashed")
        eventually(lambda: mlflow_statuses(up, "stuck") == {"KILLED"})
        assert {found["name"] for found in up.prefect("deployments/filter", {})} == {"by-hand"}
        assert len(up.runs("Crashed")) == 3
        assert up.runs("Scheduled", "Late", "Pending", "Submitting", "Running") == []


@pytest.mark.slow
def test_existing_servers_and_killed_commands(tmp_path):
    with_stuck_experiment(tmp_path)
    with running_up(tmp_path) as up:
        command = [PROGRAM, "experiment", "stuck.toml"]
        with psutil.Popen(command, cwd=tmp_path, env=environment_in(tmp_path)) as process:
            try:
                run = stuck_run(up)
                theirs = {
                    "PREFECT_API_URL": f"{up.prefect_page}/api",
                    "MLFLOW_TRACKING_URI": up.mlflow_page,
                }
                with running_up(tmp_path / "other", **theirs) as other:
                    assert other.prefect_page == up.prefect_page
                    [forms] = re.findall(r"this one are (by-hand-\S+)\.", other.said())
                    names = [found["name"] for found in up.prefect("deployments/filter", {})]
                    assert sorted(names) == ["by-hand"] * 7 + [forms] * 7
                    assert other.process.children() == [other.child("oodlink.servers.runner")]
                assert up.state(run)["name"] == "Running"
            finally:
                process.kill()
        assert_closed(up, run, "Crashed")
        eventually(lambda: mlflow_statuses(up, "stuck") == {"KILLED"})

        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        tracked = subprocess.Popen(
            [sys.executable, "-P", "-c", LOSES_MLFLOW], env=environment_in(tmp_path), **pipes
        )
        tracked.stdout.readline()
    assert b"The MLflow server stopped answering" in tracked.communicate(b"\n", timeout=60)[1]


@pytest.mark.slow
def test_jobs_go_on_when_an_existing_server_is_back(tmp_path):
    (folder := tmp_path / "other").mkdir()
    shutil.copy(PROJECT / "examples/les_miserables.tsv", folder)
    (folder / "jobs.toml").write_text(PREDICTING)
    with running_up(tmp_path) as host:
        theirs = {
            "PREFECT_API_URL": f"{host.prefect_page}/api",
            "MLFLOW_TRACKING_URI": host.mlflow_page,
            # Prefect's runner then gives up within seconds, and not minutes.
            "PREFECT_CLIENT_MAX_RETRIES": "2",
        }
        with running_up(folder, "jobs.toml", **theirs) as other:
            host.process.terminate()
            host.process.wait(60)
            eventually(lambda: "The Prefect server is failing" in other.said())
            runner_log = (folder / "home/up/runner.log").read_text
            eventually(lambda: runner_log().count("exceeded error threshold") >= 1 + 5)
            ports = [page.rpartition(":")[2] for page in (host.prefect_page, host.mlflow_page)]
            with running_up(tmp_path, f"--prefect-port={ports[0]}", f"--mlflow-port={ports[1]}"):
                eventually(lambda: "The Prefect server works again." in other.said())
                assert other.ending(other.start("predict/own"))["name"] == "Completed", runner_log()
                assert len((folder / "links.csv").read_text().splitlines()) == 1 + 5


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    with running_up(tmp_path_factory.mktemp("up")) as running:
        yield running


@pytest.mark.slow
def test_the_pages_show_a_run_from_the_form_and_compare_its_models(page, up):
    (up.folder / "tiny.toml").write_text(
        TINY + 'models = ["gcn", "pairwise-fixed"]\ntraining = { max_steps = 40, restarts = 0 }'
    )
    # Not the fixture's own page, which allows no request at all.
    page, asked = page.context.browser.new_page(), []
    page.set_default_timeout(90_000)
    page.on("request", lambda request: asked.append(request.url))
    deployment = up.prefect("deployments/name/compare-models/by-hand")["id"]
    page.goto(f"{up.prefect_page}/v2/deployments/deployment/{deployment}/run")
    page.get_by_text("Repeats, each with a new seed.").wait_for()
    page.locator("textarea").first.fill("tiny.toml")

    def submitted():
        with page.expect_response("**/create_flow_run") as created:
            page.get_by_role("button", name="Submit").click()
        # Prefect answers 503 while SQLite is locked, and its page does not try again.
        return created.value.status != 503 and created.value.json()

    run = eventually(submitted)
    assert up.ending(run)["name"] == "Completed", up.said()

    page.goto(f"{up.prefect_page}/v2/runs/flow-run/{run['id']}")
    for tab, text in ("Task Runs", "train-model gcn run 0"), ("Artifacts", "tiny-results"):
        page.get_by_role("tab", name=tab).click()
        page.get_by_text(text).first.wait_for()

    models = [r["info"] for r in up.mlflow_runs("tiny") if "run 0" in r["info"]["run_name"]]
    runs = quote(json.dumps([model["run_id"] for model in models]))
    experiments = quote(json.dumps([models[0]["experiment_id"]]))
    page.goto(f"{up.mlflow_page}/#/compare-runs?runs={runs}&experiments={experiments}")
    for text in ("node", "pairwise"):
        page.locator("table").get_by_text(text, exact=True).first.wait_for()

    remote = [url for url in asked if url.startswith("http") and "//127.0.0.1:" not in url]
    assert remote == []


@pytest.mark.slow
def test_the_other_flows_run_from_their_deployments(up):
    shutil.copy(PROJECT / "examples/les_miserables.tsv", up.folder)
    on_graph = {"graph": "les_miserables.tsv", "model": "dice"}
    sweep = {"runs": 1, "models": ["graphsage"], "set": ["sizes=[32, 64]", "fit_from=32"]}
    incomplete = up.start("predict/by-hand", **on_graph, predictions={"out": "a.csv"})
    absent = up.start("retrain/by-hand", graph="absent.csv", name="absent")
    runs = [
        up.start("predict/by-hand", **on_graph, predictions={"out": "a.csv", "top": 5}),
        up.start("sweep-convergence/by-hand", **sweep, workers=1),
        up.start("pretrain/by-hand", out="model", graphs=2, workers=1),
    ]
    assert [up.ending(run)["name"] for run in runs] == ["Completed"] * 3, up.said()
    for output in ("a.csv", "results/convergence/report.html", "model/model.json"):
        assert (up.folder / output).exists()
    refused = up.ending(incomplete)
    in_turn = [up.prefect(f"flow_runs/{run['id']}") for run in (incomplete, runs[0])]
    assert in_turn[0]["end_time"] < in_turn[1]["start_time"]
    assert refused["name"] == "Failed"
    assert "top" in refused["message"]
    eventually(lambda: "failed. Cannot read absent.csv: there is no such file." in up.said())
    assert up.state(absent)["message"].startswith("Cannot read absent.csv")


@pytest.mark.slow
def test_a_password_from_the_form_is_not_kept(up):
    url = f"postgresql://ann:hunter2@127.0.0.1:{free_port()}/shop"
    run = up.start("retrain/by-hand", graph=url, name="shop")
    assert "ann:***@" in up.ending(run)["message"]
    kept = [up.prefect(f"flow_runs/{run['id']}"), up.tasks(run), up.prefect("logs/filter", {})]
    logs = [path.read_text() for path in (up.folder / "home/up").glob("*.log")]
    assert "hunter2" not in json.dumps([kept, logs, up.said()])
