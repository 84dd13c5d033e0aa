"""`retrain`, `promote` and `rollback`, with a real Prefect server and MLflow's registry."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from oodlink import LinkPredictor, build_model, read_graph, save_model
from oodlink.ops.registry.uris import artifact_location
from oodlink.ops.registry.versions import Registry
from oodlink.ops.retraining.workspace import exclusive
from oodlink.ops.tracking.client import connection, open_experiment
from oodlink.utils.files import home_folder
from tests.documented_block import recency_block  # noqa: F401
from tests.graphs import drug_triples, write_rows
from tests.running import oodlink, refusal, succeeds
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("prefect")


def write_edges(share):
    """The first part of a graph on which `pretrained` beats every heuristic."""
    rng = np.random.default_rng(0)
    drugs, targets = rng.integers(6, size=(2, 150))
    weights = rng.lognormal(0, 0.5, (2, 150))
    chances = 0.6 * (drugs[:, None] == targets) * np.outer(*weights)
    edges = rng.permutation(np.argwhere(rng.random(chances.shape) < chances))
    rows = [f"d{i},t{j}\n" for i, j in edges[: round(share * len(edges))]]
    rows += [f"d{i},d{j}\n" for i in range(150) for j in range(i) if i // 6 == j // 6]
    Path("edges.csv").write_text("".join(rows))
    os.utime("edges.csv", (0, 0))


def command(name, *flags):
    wanted = "--out", "out/links.csv", "--top", "20", "--no-self-check"
    return ["retrain", "edges.csv", "--name", name, "--model", "pretrained", *wanted, *flags]


def decisions(name):
    return [version.tags["decision"] for version in reversed(Registry(name).versions())]


@pytest.fixture
def weak_champion(tmp_path, monkeypatch, request):
    """The name of a model whose champion is a heuristic."""
    monkeypatch.chdir(tmp_path)
    write_edges(0.8)
    save_model(build_model("preferential-attachment"), "weak")
    name = request.node.originalname[5:40].replace("_", "-")
    succeeds("promote", name, "weak", "edges.csv", "--force")
    return name


def test_only_a_better_model_is_promoted_and_rollback_undoes_it(weak_champion, prefect):
    name, links = weak_champion, Path("out/links.csv")
    worse = oodlink(*command(name, "--model", "dice"))
    assert (worse.returncode, Registry(name).champion()) == (3, "1"), worse.stderr
    assert "does not beat the best heuristic" in worse.stdout
    earlier = links.read_text()

    assert "Version 3 was promoted. It is better" in succeeds(*command(name)).stdout
    stamp, later = links.stat().st_mtime_ns, links.read_text()
    assert "nothing was trained" in succeeds(*command(name)).stdout
    assert links.stat().st_mtime_ns == stamp
    flags = "--top", 20, "--no-self-check", "--out", "-", "--model", f"models:/{name}@champion"
    assert succeeds("predict", "edges.csv", *flags).stdout == later != earlier

    write_edges(0.5)
    assert "fewer than the last input" in refusal(*command(name))
    assert links.read_text() == later
    write_edges(0.8)
    same = oodlink("promote", name, f"models:/{name}@champion", "edges.csv")
    assert (same.returncode, "not clearly better" in same.stdout) == (3, True), same.stderr

    assert "version 1 again" in succeeds("rollback", name).stdout
    assert links.read_text() == earlier
    assert "champion is version 1" in succeeds(*command(name)).stdout
    assert "no earlier champion" in refusal("rollback", name)
    again = succeeds("promote", name, 3, "edges.csv", "--no-header")
    assert "Version 3 was promoted" in again.stdout
    assert "was read with another --header" in again.stderr
    assert decisions(name) == ["forced", "refused", "promoted", "refused"]

    client, experiment = open_experiment(f"retrain-{name}")
    path = client.download_artifacts(Registry(name).version("3").run_id, "decision.json", ".")
    evidence = json.loads(Path(path).read_text())
    assert (
        0 < evidence["gain"][0] < evidence["values"]["candidate"] - evidence["values"]["champion"]
    )
    records = [Registry(name).record(Registry(name).version(number)) for number in "23"]
    assert [(r["against"], r.get("beat")) for r in records] == [("1", None), ("1", "1")]
    runs = client.search_runs([experiment], order_by=["start_time ASC"])
    assert [run.info.run_name.rsplit(" ", 2)[0] for run in runs] == [
        *("v1 forced", "v2 refused", "v3 promoted", "v4 refused"),
        *("v3 rolled back, v1 restored", "v3 promoted by hand"),
    ]
    states = {run.state_name for run in prefect.read_flow_runs()}
    assert {"Promoted", "Refused", "Unchanged"} <= states
    keys = {artifact.key for artifact in prefect.read_artifacts()}
    assert {f"{name}-gate", "predicted-links-rows"} <= keys


@pytest.mark.usefixtures("recency_block")
def test_one_model_is_gated_served_and_published_with_a_new_block(tmp_path, monkeypatch):
    import mlflow.pyfunc

    from oodlink.ops.registry import promotion

    def watched(test, contenders):
        gated.append(contenders["candidate"])
        return score_rivals(test, contenders)

    gated, score_rivals = [], promotion.score_rivals
    monkeypatch.setattr(promotion, "score_rivals", watched)
    monkeypatch.chdir(tmp_path)
    edges = np.random.default_rng(0).permutation(nx.powerlaw_cluster_graph(300, 6, 0.6, 0).edges)
    pd.DataFrame(edges, columns=["a", "b"]).rename_axis("day").to_csv("edges.csv")
    os.utime("edges.csv", (0, 0))
    reading = "--columns", "a,b", "--time-column", "day"
    retrain = "retrain", "edges.csv", *reading, "--name", "same", "--top", 100, "--no-self-check"
    if oodlink(*retrain, "--out", "links.csv").returncode == 3:
        succeeds("promote", "same", 1, "--force")
        succeeds(*retrain, "--out", "links.csv")

    published = pd.read_csv("links.csv", dtype={"source": str, "target": str})
    pairs = published[["source", "target"]]
    with connection("find the model") as client:
        folder = client.download_artifacts(Registry("same").version("1").run_id, "model", ".")
    served = mlflow.pyfunc.load_model(folder).predict(pairs)["score"]
    graph = read_graph("edges.csv", columns=["a", "b"], time_column="day")
    ids = pairs.map(list(graph.names).index).to_numpy()
    assert gated[0].score(graph, ids) == pytest.approx(served, abs=1e-5)
    assert (np.diff(served) < 1e-5).all()
    loaded = LinkPredictor.load(Registry("same").fetch("1"))
    assert loaded.predict_proba(pairs, graph) == pytest.approx(published["probability"], rel=1e-3)
    assert list(gated[0].blocks) == ["structure/1", "recency/1"]
    assert published["reason"].str.contains("both gained a link recently").any()


def test_rollback_finds_an_old_champion_and_tells_of_files_it_cannot_restore(
    weak_champion, monkeypatch
):
    name, links = weak_champion, Path("links.csv").absolute()
    monkeypatch.setattr("oodlink.ops.registry.versions._PAGE", 1)
    succeeds("promote", name, "weak", "edges.csv", "--force")
    with exclusive(name) as workspace:
        (draft := workspace.scratch / "out.csv").write_text("a,b\n")
        workspace.keep_predictions("2", "key", {links: draft})
        workspace.publish_predictions("2")
    assert "still holds the predictions of version 2" in succeeds("rollback", name).stderr
    assert decisions(name) == ["forced", "rolled back"]


def test_passing_faults_are_retried_and_bad_input_is_not(weak_champion, monkeypatch):
    from oodlink import InputError
    from tasks import retraining

    faults = [InputError("bad input"), ConnectionError("away"), InputError("never reached")]

    def fail(pattern, options):
        raise faults.pop(1 if len(faults) == 3 else 0)

    monkeypatch.setattr(retraining, "contents_of", fail)
    assert "bad input" in refusal(*command(weak_champion))
    assert len(faults) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["retrain", "e.csv", "--name", "a b"], "letters, digits"),
        (["retrain", "e.csv", "--name", "a", "--top", "3"], "--out"),
        (
            ["retrain", "*.csv", "--name", "a", "--top", "3", "--out", "l.csv"],
            "an input",
        ),
        (["retrain", "e.csv", "--name", "a", "--model", "lookalik"], "'lookalike'"),
        (["promote", "a", "1"], "name the GRAPH"),
    ],
)
def test_a_bad_request_is_refused(arguments, cause):
    assert cause in refusal(*arguments)


@pytest.mark.parametrize("arguments", [["rollback", "typo"], ["promote", "typo", 1, "--force"]])
def test_a_mistyped_name_leaves_nothing_behind(arguments):
    assert "Unknown registered model" in refusal(*arguments)
    with connection("list experiments") as client:
        assert client.get_experiment_by_name("retrain-typo") is None
    assert not (home_folder() / "retrain" / "typo").exists()


KILLED_AT = """
import os, pkgutil, signal, sys
from oodlink.cli.main import main

owner, _, name = sys.argv.pop(1).rpartition(".")
die = lambda *arguments, **more: os.kill(os.getpid(), signal.SIGKILL)
if name == "copyfile":
    copy = pkgutil.resolve_name("shutil.copyfile")
    def die(source, target, **more):
        if "links" not in str(target):
            return copy(source, target, **more)
        target.write_text("source,tar")
        os.kill(os.getpid(), signal.SIGKILL)
setattr(pkgutil.resolve_name(owner), name, die)
main()
"""
STAGES = [
    "tasks.retraining.read_settled",
    "oodlink.ops.retraining.watch.check_intake",
    "tasks.retraining.fit_candidate",
    *(f"tasks.retraining.{name}" for name in ("pairs_seen", "try_candidate", "judge")),
    "mlflow.MlflowClient.create_model_version",
    "mlflow.MlflowClient.set_registered_model_alias",
    "oodlink.ops.registry.versions.Registry.mark",
    "flows.retrain.predict_and_write",
    "shutil.copyfile",
]


def assert_all_ended_well(name, prefect):
    assert (Registry(name).champion(), decisions(name)) == (
        "3",
        ["forced", "refused", "promoted"],
    )
    assert len(Path("out/links.csv").read_text().splitlines()) == 21
    assert os.listdir("out") == ["links.csv"]  # noqa: PTH208
    client, experiment_id = open_experiment(f"retrain-{name}")
    assert "RUNNING" not in {run.info.status for run in client.search_runs([experiment_id])}
    eventually(lambda: not any(run.state.is_running() for run in prefect.read_flow_runs()))


@pytest.mark.slow
def test_a_kill_at_any_stage_loses_nothing(weak_champion, prefect):
    name = weak_champion
    oodlink(*command(name, "--model", "dice"))
    earlier = Path("out/links.csv").read_text()
    # Each run takes up what the kill before it left, and gets one stage further.
    for stage in STAGES:
        child = subprocess.run(
            [sys.executable, "-c", KILLED_AT, stage, *command(name)], check=False
        )
        assert child.returncode == -signal.SIGKILL, stage
        has_moved = STAGES.index(stage) >= STAGES.index(
            "oodlink.ops.registry.versions.Registry.mark"
        )
        assert Registry(name).champion() == ("3" if has_moved else "1"), stage
        assert Registry(name).load(Registry(name).champion())
        assert Path("out/links.csv").read_text() == earlier
    succeeds(*command(name))
    assert Path("out/links.csv").read_text() != earlier
    assert_all_ended_well(name, prefect)


class MlflowServer:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder = folder

    def start(self):
        program = shutil.which("mlflow", path=Path(sys.executable).parent)
        flags = [f"--port={self.port}", "--workers=1", "--backend-store-uri=sqlite:///runs.db"]
        environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        self.process = subprocess.Popen(
            [program, "server", *flags], cwd=self.folder, env=environment, start_new_session=True
        )
        eventually(self.is_listening)

    def is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@pytest.fixture
def mlflow_server(tmp_path_factory, monkeypatch):
    (server := MlflowServer(tmp_path_factory.mktemp("mlflow"))).start()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.port}")
    yield server
    if server.process.poll() is None:
        server.kill()


@pytest.mark.slow
def test_an_mlflow_outage_loses_nothing(mlflow_server, weak_champion, prefect, monkeypatch):
    from tasks import retraining

    name, train = weak_champion, retraining.fit_candidate
    oodlink(*command(name, "--model", "dice"))
    earlier = Path("out/links.csv").read_text()

    def train_into_an_outage(*arguments, **more):
        mlflow_server.kill()
        if comes_back:
            threading.Timer(1, mlflow_server.start).start()
        return train(*arguments, **more)

    monkeypatch.setattr(retraining, "fit_candidate", train_into_an_outage)
    comes_back = False
    failed = oodlink(*command(name))
    assert (failed.returncode, "MLflow" in failed.stderr) == (1, True), failed.stderr
    assert Path("out/links.csv").read_text() == earlier
    mlflow_server.start()
    assert Registry(name).champion() == "1"

    comes_back = True
    succeeds(*command(name))
    assert_all_ended_well(name, prefect)


def test_a_database_is_read_again_when_its_rows_change(tmp_path, monkeypatch, prefect):
    monkeypatch.chdir(tmp_path)

    def retrain(share):
        write_edges(share)
        rows = pd.read_csv("edges.csv", names=["source", "target"])
        with closing(sqlite3.connect("shop.db")) as database:
            rows.to_sql("edges", database, index=False, if_exists="replace")
        # SQLite ignores the key, which stands for any secret in a URL.
        flags = "--table", "edges", "--name", "shop", "--model", "pretrained"
        return oodlink("retrain", "sqlite:///shop.db?key=hunter2", *flags).stdout

    assert "Version 1 was promoted" in retrain(0.8)
    assert "nothing was trained" in retrain(0.8)
    assert "Version 2" in retrain(1)
    recorded = json.dumps([run.parameters for run in prefect.read_flow_runs()]).encode()
    assert b"key=***" in recorded
    recorded += b"".join(path.read_bytes() for path in home_folder().rglob("*") if path.is_file())
    assert b"hunter2" not in recorded


def test_a_typed_graph_is_gated_served_and_searched_in_shards(tmp_path, monkeypatch):
    import mlflow.pyfunc

    monkeypatch.chdir(tmp_path)
    triples, columns = drug_triples(200), ["source", "relation", "target"]
    os.utime(write_rows(Path("edges.csv"), triples, columns), (0, 0))
    write_rows(Path("queries.csv"), [("?", "treats", "disease3"), ("drug1", "resembles", "?")])
    flags = "--format", "triples", "--queries", "queries.csv", "--per-node", 4, "--no-self-check"
    result = succeeds(
        "retrain",
        "edges.csv",
        "--name",
        "typed",
        "--model",
        "pretrained",
        *flags,
        "--out",
        "links.csv",
    )
    assert "best-rule" in result.stdout
    direct = succeeds(
        "predict", "edges.csv", *flags, "--model", "models:/typed@champion", "--out", "-"
    )
    assert Path("links.csv").read_text() == direct.stdout

    rows = pd.read_csv("links.csv")[columns]
    with connection("load the champion") as client:
        served = mlflow.pyfunc.load_model(artifact_location(client, "models:/typed@champion"))
    champion = LinkPredictor.load(Registry("typed").fetch("1"))
    expected = champion.decision_function(rows, read_graph(triples, format="triples"))
    assert served.predict(rows)["score"].tolist() == pytest.approx(expected)
