"""MLflow models: written, loaded, served, and fetched by URI."""

import json
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import mlflow.pyfunc
import pandas as pd
import psutil
import pytest
import requests
from mlflow.exceptions import MlflowException
from mlflow.pyfunc.scoring_server import invocations

from oodlink import Graph, InputError, LinkPredictor, build_model, read_graph, save_model
from oodlink.ops.registry.mlflow_models import fetch_model, write_pyfunc
from oodlink.ops.tracking.client import open_experiment
from oodlink.ops.tracking.store import tracking_uri
from oodlink.serving import PairScorer
from tests.graphs import clustered_graph
from tests.running import refusal, succeeds
from tests.waiting import eventually

NAMES = ["007", "7", "NA", "1.10", "1.1", "née, A", *(f"node{k}" for k in range(34))]
PAIRS = [["node9", "007"], ["7", "node9"], ["1.10", "node3"], ["1.1", "née, A"], ["7", "node9"]]
JSON = "application/json"


def frame(pairs):
    return pd.DataFrame(pairs, columns=["source", "target"])


def as_json(pairs):
    return json.dumps({"dataframe_split": {"columns": ["source", "target"], "data": pairs}})


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    edges = [[NAMES[i], NAMES[j]] for i, j in clustered_graph(len(NAMES)).edges]
    frame(edges).to_csv(folder / "graph.csv", index=False)
    frame(PAIRS).to_csv(folder / "pairs.csv", index=False)
    save_model(build_model("pretrained"), folder / "saved")
    save_model(build_model("jaccard"), folder / "other")
    write_pyfunc(folder / "saved", read_graph(folder / "graph.csv"), folder / "pyfunc")
    return folder


@pytest.fixture(scope="module")
def registered(files):
    """Version 1, the champion, is an MLflow model, and version 2 is a plain saved one."""
    client, experiment = open_experiment("fetched-models")
    client.create_registered_model("links")
    run_ids = []
    for name in ("pyfunc", "other"):
        run_ids.append(run_id := client.create_run(experiment).info.run_id)
        client.log_artifacts(run_id, str(files / name), "model")
        client.set_terminated(run_id)
        client.create_model_version("links", f"runs:/{run_id}/model", run_id)
    client.set_registered_model_alias("links", "champion", "1")
    return client, run_ids


@pytest.fixture(scope="module")
def pyfunc(files):
    return mlflow.pyfunc.load_model(str(files / "pyfunc"))


def scored(files, model):
    out = files / "scores.jsonl"
    succeeds("score", files / "graph.csv", files / "pairs.csv", "--out", out, "--model", model)
    return [json.loads(line) for line in out.read_text().splitlines()]


def answer(pyfunc, body, kind=JSON):
    """What MLflow's server does with a request."""
    response = invocations(body, kind, pyfunc, pyfunc.metadata.get_input_schema())
    return json.loads(response.response)["predictions"]


def test_the_folder_has_no_pickle_and_asks_pypi_for_no_oodlink(files, pyfunc):
    suffixes = {path.suffix for path in (files / "pyfunc").rglob("*")} - {".pyc"}
    assert suffixes == {"", ".json", ".npy", ".py", ".safetensors", ".txt", ".yaml"}
    assert "oodlink" not in (files / "pyfunc" / "requirements.txt").read_text()
    assert list(pyfunc.predict(pyfunc.input_example)) == ["source", "target", "score"]


def test_every_way_of_asking_gives_the_scores_of_the_command(files, pyfunc):
    expected = scored(files, files / "saved")
    assert pyfunc.predict(frame(PAIRS)).to_dict("records") == expected
    assert answer(pyfunc, as_json(PAIRS)) == expected
    assert answer(pyfunc, json.dumps({"inputs": frame(PAIRS).to_dict("list")})) == expected
    assert answer(pyfunc, frame(PAIRS)[["target", "source"]].to_csv(), "text/csv") == expected
    assert answer(pyfunc, as_json([])) == []


def test_params_ask_for_probabilities_or_for_a_nodes_best_links(files, pyfunc):
    saved, graph = LinkPredictor.load(files / "saved"), read_graph(files / "graph.csv")
    found = pyfunc.predict(frame(PAIRS), {"probabilities": True, "missing": 0.2})
    expected = saved.predict_proba(PAIRS, graph, missing=0.2)
    assert found["probability"].tolist() == pytest.approx(expected, rel=1e-4)
    best = pyfunc.predict(frame(PAIRS[:1])[["source"]], {"top_k": 3})
    listed = saved.predict_links(graph, per_node=3, nodes=PAIRS[0][:1], self_check=False).links
    assert best.drop(columns="probability").equals(listed.drop(columns="probability"))
    for params, message in (({"topk": 3}, "topk.*takes missing"), ({"top_k": -1}, "top_k must")):
        with pytest.raises(MlflowException, match=message):
            pyfunc.predict(frame(PAIRS), params)


def test_json_carries_any_name_and_integers_are_names_too(pyfunc):
    assert [row["source"] for row in answer(pyfunc, as_json([["NA", "7"], [7, "NA"]]))] == [
        "NA",
        "7",
    ]


@pytest.mark.parametrize(
    ("body", "kind", "message"),
    [
        (as_json([["7", "NA"], ["nodee12", "7"]]), JSON, "Pair 2 .*nodee12.*Did you mean .node12"),
        (as_json([["7", "7"]]), JSON, "with itself"),
        (as_json([[None, "7"]]), JSON, "A name is missing"),
        (as_json([[1.10, "7"]]), JSON, "must be strings"),
        ("source,target\nNA,7\n", "text/csv", "send those as JSON"),
    ],
)
def test_a_request_that_cannot_be_read_for_sure_is_refused(pyfunc, body, kind, message):
    with pytest.raises(MlflowException, match=message) as refused:
        answer(pyfunc, body, kind)
    assert refused.value.get_http_status_code() == 400
    assert "Traceback" not in refused.value.serialize_as_json()


def test_names_on_both_sides_are_read_as_the_command_reads_them():
    sides = [False, False, True, True, True]
    graph = Graph.from_edges([[0, 2], [0, 3], [1, 3]], 5, names=list("ababc"), sides=sides)
    model = build_model("preferential-attachment")
    found = PairScorer(model, graph).score(frame([["a", "b"], ["b", "a"], ["a", "a"], ["c", "a"]]))
    assert list(found["score"]) == list(model.score(graph, [[0, 3], [1, 2], [0, 2], [4, 0]]))


def test_a_damaged_graph_is_not_served(files, tmp_path):
    copy = shutil.copytree(files / "pyfunc", tmp_path / "copy")
    (copy / "saved_graph" / "edges.npy").write_bytes(b"PK")
    with pytest.raises(InputError, match="truncated or changed"):
        mlflow.pyfunc.load_model(str(copy))


def test_uris_stand_for_saved_folders(files, registered):
    _, (first, second) = registered
    for uri in ("models:/links@champion", "models:/links/1", f"runs:/{first}/model"):
        assert scored(files, uri) == scored(files, files / "saved")
    for uri in ("models:/links/latest", f"runs:/{second}/model/"):
        assert scored(files, uri) == scored(files, files / "other")


def test_an_alias_is_followed_each_time_and_a_damaged_copy_is_mended(registered):
    client, _ = registered
    for version in "12":
        client.set_registered_model_alias("links", "moving", version)
        assert fetch_model("models:/links@moving") == fetch_model(f"models:/links/{version}")
    weights = fetch_model("models:/links/1") / "weights.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(b"")
    assert {path.name for path in fetch_model("models:/links/1").iterdir()} == {
        "model.json",
        weights.name,
    }
    assert weights.read_bytes() == whole


@pytest.mark.parametrize(
    ("uri", "message"),
    [
        ("models:/linsk@champion", "Did you mean 'links'?"),
        ("models:/links@chapion", "no alias 'chapion'. Its aliases are: champion"),
        ("models:/links/9", "no version '9'. Its newest is 2"),
        ("models:/links/champion", "write models:/links@champion"),
        ("models:/links", "does not name a model"),
        ("runs:/abc/model", "no run with the id 'abc'"),
        ("runs:/{run}/modle", "there are no files there"),
    ],
)
def test_a_wrong_uri_is_explained(files, registered, uri, message):
    model = uri.format(run=registered[1][0])
    assert message in refusal("explain", files / "graph.csv", "7", "NA", "--model", model)


def test_a_dead_server_is_named_without_its_password(monkeypatch):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unanswered.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@{address}")
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        with pytest.raises(InputError, match=f"{address}: it does not answer") as refused:
            fetch_model("models:/links@champion")
    assert "secret" not in str(refused.value)


def free_port():
    for port in range(4400, 4450):
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            return port
    pytest.skip("needs a free port from 4400 to 4449")


@pytest.mark.slow
@pytest.mark.smoke
def test_the_served_champion_answers_with_the_scores_of_the_command(
    files, registered, tmp_path, monkeypatch
):
    programs, port = Path(sys.executable).parent, free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri())
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    (tmp_path / "tasks.py").write_text("raise SystemExit('the folder shadows oodlink')")
    command = shlex.split("mlflow models serve -m models:/links@champion --env-manager local -p")
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen([*command, str(port)], cwd=tmp_path, stdout=log, stderr=log)

    def post(body, kind=JSON):
        url = f"http://127.0.0.1:{port}/invocations"
        return requests.post(url, body.encode(), headers={"Content-Type": kind}, timeout=120)

    def is_ready():
        assert server.poll() is None, (tmp_path / "log").read_text()
        return "Uvicorn running" in (tmp_path / "log").read_text()

    try:
        eventually(is_ready)
        expected = {"predictions": scored(files, "models:/links@champion")}
        assert post(as_json(PAIRS)).json() == expected
        assert post((files / "pairs.csv").read_text(), "text/csv").json() == expected
        unknown = post(as_json([["nodee12", "7"]]))
        assert unknown.status_code == 400
        assert "Did you mean" in unknown.json()["message"]
        assert "Traceback" not in unknown.text
    finally:
        started = psutil.Process(server.pid).children(recursive=True)
        for process in (*started, server):
            process.terminate()
        server.wait(30)
        psutil.wait_procs(started, 30)


def test_a_served_node_model_encodes_its_graph_once(files, monkeypatch):
    model, graph, calls = build_model("gcn"), read_graph(files / "graph.csv"), []
    expected, encode = PairScorer(model, graph).score(frame(PAIRS)), model.encode
    monkeypatch.setattr(model, "encode", lambda *given: calls.append(1) or encode(*given))
    served = PairScorer(model, graph)
    assert all(served.score(frame(PAIRS)).equals(expected) for _ in range(3))
    assert len(calls) == 1
