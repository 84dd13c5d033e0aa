"""The flows on real Dask workers, against the same commands on one machine."""

import os
import signal
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from unittest import mock

import pytest

from tests.dask_cluster import DaskCluster
from tests.graphs import clustered_graph
from tests.running import PROGRAM, hear_ctrl_c, oodlink, refusal, succeeds
from tests.waiting import eventually

pytestmark = pytest.mark.slow

OWN_MODEL = """
import os, time
import torch
from oodlink import LinkModel

class Degrees(LinkModel):
    def __init__(self, hangs: bool = False):
        super().__init__()
        self.hangs, self.weigh = hangs, torch.nn.Linear(1, 1)

    def describe(self, graph, pairs):
        from neighbor import squashed
        if self.hangs and graph.num_nodes > 100:
            open(busy := os.environ["OODLINK_HOME"] + "/busy", "w").close()
            while os.path.exists(busy):
                time.sleep(0.05)
            raise RuntimeError("released")
        return torch.tensor(squashed(graph.degrees[pairs].sum(1, keepdims=True))).float()

    def forward(self, graph, rows):
        return self.weigh(rows)[:, 0]
"""
SMALL = """
experiment = "sbm"
runs = 3
models = ["gcn", "pairwise-learned", "oracle", "own.py:Degrees"]
data = { train_nodes = 150, test_nodes = 300 }
training = { max_steps = 40, restarts = 0 }
"""


@pytest.fixture(scope="module")
def started(prefect, tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(started, tmp_path, monkeypatch):
    while len(started.workers()) < 2:
        started.add_worker()
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(OWN_MODEL)
    (tmp_path / "neighbor.py").write_text("def squashed(x):\n    return x ** 0.5\n")
    (tmp_path / "small.toml").write_text(SMALL)
    with mock.patch.dict(os.environ, OODLINK_HOME=str(tmp_path / "home")):
        yield started


def here_and_there(cluster, folder, *arguments, out, killing_at=None):
    """Runs the command both ways, each with an empty cache. Gives what they wrote."""
    with mock.patch.dict(os.environ, OODLINK_HOME=str(folder / "local-home")):
        succeeds(*arguments, "--out", folder / "here" / out)
    with mock.patch.dict(os.environ), killing(cluster, killing_at):
        succeeds(*arguments, "--out", folder / "there" / out, *cluster.flags)
    return folder / "here" / out, folder / "there" / out


@contextmanager
def killing(cluster, kind):
    """kill -9 for a worker that is in the middle of making an entry of this kind."""

    def kill():
        pattern = f"cache/{kind}/*.partial"
        busy = eventually(lambda: [w for w in cluster.workers() if any(w.home.glob(pattern))])
        cluster.kill(busy[0])

    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(kill if kind else lambda: None)
        yield
        killed.result()


def write_edges(path, nodes):
    path.write_text("".join(f"n{i},n{j}\n" for i, j in clustered_graph(nodes).edges))


def test_an_experiment_with_an_own_model_survives_a_killed_worker(cluster, tmp_path, prefect):
    command = "experiment", "small.toml", "--workers", 1, "--export-splits"
    here, there = here_and_there(cluster, tmp_path, *command, out="sbm", killing_at="models")
    assert (here / "results.csv").read_bytes() == (there / "results.csv").read_bytes()
    assert sorted(path.name for path in cluster.store.glob("code/*/*/*")) == [
        "neighbor.py",
        "own.py",
    ]

    flags = "--splits", there / "splits", "--models", "oracle", "--out", tmp_path / "again"
    succeeds("experiment", "small.toml", *flags, *cluster.flags)
    again = (tmp_path / "again/results.csv").read_text().splitlines()
    assert set(again) < set((here / "results.csv").read_text().splitlines())
    eventually(lambda: all(run.state.is_final() for run in prefect.read_task_runs()))


def test_predictions_survive_a_killed_worker(cluster, tmp_path):
    write_edges(tmp_path / "graph.csv", 1600)
    command = "predict", "graph.csv", "--per-node", 3, "--model", "pretrained", "--no-self-check"
    here, there = here_and_there(cluster, tmp_path, *command, out="p.csv", killing_at="shards")
    assert here.read_bytes() == there.read_bytes()
    assert len(list(cluster.store.glob("shards/*"))) == 3


def test_predictions_of_an_own_model(cluster, tmp_path):
    write_edges(tmp_path / "graph.csv", 200)
    command = "predict", "graph.csv", "--top", 50, "--model", "own.py:Degrees"
    here, there = here_and_there(cluster, tmp_path, *command, out="p.csv")
    assert here.read_bytes() == there.read_bytes()


@pytest.mark.parametrize(
    "command",
    [
        "convergence --models graphsage --set sizes=[32,64,128] --set fit_from=32",
        "graph.csv --models dice --set data.sample=1.0",
    ],
)
def test_a_sweep_and_a_graph_file(cluster, tmp_path, command):
    write_edges(tmp_path / "graph.csv", 300)
    command = "experiment", *command.split(), "--runs", 2, "--workers", 1
    here, there = here_and_there(cluster, tmp_path, *command, out="results")
    assert (here / "results.csv").read_bytes() == (there / "results.csv").read_bytes()


def test_pretraining(cluster, tmp_path):
    command = "pretrain", "--graphs", 2, "--workers", 1
    here, there = here_and_there(cluster, tmp_path, *command, out="model")
    assert (here / "model.json").read_bytes() == (there / "model.json").read_bytes()


def test_each_private_server_gets_the_history_of_its_tasks(cluster, tmp_path):
    write_edges(tmp_path / "graph.csv", 200)
    command = [PROGRAM, "predict", "graph.csv", "--top=5", "--model=dice", "--out=p.csv"]
    environment = {name: value for name, value in os.environ.items() if "PREFECT" not in name}
    # With one worker, the second command's task surely runs where the first one's did.
    cluster.kill(cluster.workers()[0])
    for home in tmp_path / "first", tmp_path / "second":
        environment["OODLINK_HOME"] = str(home)
        subprocess.run([*command, "--no-self-check", *cluster.flags], env=environment, check=True)
        with closing(sqlite3.connect(home / "prefect/prefect.db")) as database:
            history = database.execute(
                "select state_type, message from task_run left join log "
                "on task_run_id = task_run.id where task_run.name like 'search-shard %'"
            )
            assert history.fetchall() == [("COMPLETED", "Finished in state Completed()")]


@contextmanager
def hanging_experiment(cluster):
    """A command whose model keeps every worker busy until the block ends, with tasks waiting."""
    flags = "--models", "own.py:Degrees", "--set", "model.Degrees.hangs=true", *cluster.flags
    signs = [worker.home / "busy" for worker in cluster.workers()]
    with subprocess.Popen(
        [PROGRAM, "experiment", "small.toml", *flags],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=hear_ctrl_c,
    ) as process:
        try:
            eventually(lambda: process.poll() or all(sign.exists() for sign in signs))
            eventually(lambda: process.poll() or scheduled_tasks(cluster) > len(signs))
            yield process
        finally:
            process.kill()
            eventually(lambda: not scheduled_tasks(cluster))
            for sign in signs:
                sign.unlink(missing_ok=True)


def scheduled_tasks(cluster):
    return cluster.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def test_ctrl_c_ends_the_command_and_drops_the_waiting_tasks(cluster):
    with hanging_experiment(cluster) as process:
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=60)
        eventually(lambda: not scheduled_tasks(cluster))
    assert errors.endswith("Error: interrupted.\n")
    assert "Traceback" not in errors


def test_a_store_or_a_server_that_workers_do_not_reach_is_refused(cluster):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    command = "experiment", "small.toml", "--dry-run", *cluster.flags
    assert "does not see what this" in refusal(*command, "--artifacts", "memory://private")
    assert "smallest Dask worker's memory" in refusal(*command, "--set=data.test_nodes=2000000")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}/api"
        with temporary_settings({PREFECT_API_URL: address}):
            assert f"cannot reach the Prefect server at {address}" in refusal(*command)


OTHER_CODE = "import oodlink.utils.source_hash as s; s.package_hash = lambda: 'edited'"
OTHER_SETTING = "; import os; os.environ['DO_NOT_TRACK'] = 'yes'"


@pytest.mark.parametrize(
    ("worker", "message"),
    [({"threads": 2}, "--nthreads 1"), ({"before": OTHER_CODE}, "other code for oodlink")],
)
def test_a_worker_that_would_give_other_results_is_refused(cluster, worker, message):
    odd = cluster.add_worker(**worker)
    try:
        assert message in refusal("experiment", "small.toml", *cluster.flags)
    finally:
        cluster.kill(odd)


def test_a_worker_that_joins_later_is_checked_too(cluster):
    with hanging_experiment(cluster) as process:
        odd = cluster.add_worker(before=OTHER_CODE + OTHER_SETTING)
        try:
            _, errors = process.communicate(timeout=180)
            settings = cluster.client.run(os.getenv, "DO_NOT_TRACK", workers=[cluster.about(odd)])
        finally:
            cluster.kill(odd)
    assert process.returncode == 2
    assert "joined later cannot be used. It has other code for oodlink" in errors
    assert list(settings.values()) == ["true"]


def test_a_scheduler_without_prefect_is_refused(cluster, tmp_path):
    hide_packages = "import importlib.metadata as m; m.distributions = lambda **_: []"
    with DaskCluster(tmp_path, before=hide_packages) as bare:
        assert "and has none. Run pip install prefect==" in refusal(
            "experiment", "small.toml", *bare.flags
        )


def test_losing_every_worker_ends_the_command(cluster, monkeypatch):
    monkeypatch.setattr("oodlink.ops.runners.dask_runner._MOST_SECONDS_WITHOUT_WORKERS", 1)
    monkeypatch.setattr("oodlink.ops.runners.dask_client.CONNECT_SECONDS", 3)
    cluster.kill(cluster.workers()[0])
    command = "experiment", "small.toml", "--seed", 1, *cluster.flags
    with killing(cluster, "models"):
        result = oodlink(*command)
    assert (result.returncode, "has had no worker" in result.stderr) == (1, True)
    assert "has no workers" in refusal(*command)
