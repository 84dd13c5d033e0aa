"""The service follows its model and its graph, and keeps what it was sent."""

import shutil
import signal
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

from oodlink import InputError, LinkPredictor
from oodlink.servers.live import service
from oodlink.servers.live.edge_store import FILE, EdgeStore
from tests.live_server import serve_command, serving
from tests.running import PROJECT
from tests.waiting import eventually

NOVEL = PROJECT / "examples" / "les_miserables.tsv"


@pytest.fixture(autouse=True)
def looking_often(monkeypatch):
    monkeypatch.setattr(service, "SECONDS_BETWEEN_LOOKS", 0.05)


@contextmanager
def under_load(client):
    """Every request during the block must be answered."""
    statuses, is_over = [], threading.Event()

    def ask():
        while not is_over.wait(0.02):
            statuses.append(client.get("/v1/links?node=Cosette").status_code)

    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
    assert set(statuses) == {200}


def test_a_changed_graph_is_swapped_in_and_a_broken_one_is_not(tmp_path):
    file, text = tmp_path / "edges.csv", "source,target\nCosette,a\na,b\nb,c\nc,d\nd,Cosette\nd,e\n"
    file.write_text(text)
    with serving(file, tmp_path / "state", "adamic-adar") as client, under_load(client):
        client.add(("Cosette", "sent"))
        file.write_text(text + "e,f\n")
        eventually(lambda: client.health()["links"] == 8)
        file.write_text("")
        eventually(lambda: client.health()["status"] == "degraded")
        assert "no edges" in client.health()["problems"][0]
        assert client.scores(("e", "f"), ("sent", "Cosette"))[1]["probability"] == 1
        assert "oodlink_problems 1.0" in client.get("/metrics").text
        file.write_text(text)
        eventually(lambda: (client.health()["status"], client.health()["links"]) == ("ok", 7))


def test_a_new_model_is_swapped_in_and_a_broken_one_is_not(tmp_path):
    LinkPredictor("adamic-adar").fit(NOVEL).save(folder := tmp_path / "model")
    with serving(NOVEL, tmp_path / "state", folder) as client, under_load(client):
        LinkPredictor("dice").fit(NOVEL).save(folder)
        eventually(lambda: client.health()["model"] == "dice")
        (folder / "model.json").write_text("{")
        eventually(lambda: "truncated" in str(client.health()["problems"]))
        # A copy that is under way has its manifest, but not yet all of its weights.
        LinkPredictor("jaccard").fit(NOVEL).save(other := tmp_path / "other")
        (folder / "weights.safetensors").write_bytes(b"")
        shutil.copy(other / "model.json", folder)
        eventually(lambda: "weights.safetensors" in str(client.health()["problems"]))
        shutil.copy(other / "weights.safetensors", folder)
        eventually(lambda: client.health()["model"] == "jaccard")
        (folder / "model.json").write_text("{")
        eventually(lambda: "truncated" in str(client.health()["problems"]))
        shutil.rmtree(folder)
        eventually(lambda: "no saved model" in str(client.health()["problems"]))
        assert client.health()["model"] == "jaccard"


def test_many_new_edges_bring_a_new_calibration_that_a_restart_repeats(tmp_path):
    with serving(NOVEL, tmp_path, "adamic-adar") as client:
        client.add(*((f"n{k}", f"n{k + step}") for k in range(60) for step in (1, 3)))
        first = client.links("Cosette")
        eventually(lambda: client.links("Cosette") != first)
        later = client.links("Cosette")
    with serving(NOVEL, tmp_path, "adamic-adar") as client:
        assert client.links("Cosette") == later


def test_a_state_has_one_server_and_a_version(tmp_path):
    with closing(EdgeStore(tmp_path)), pytest.raises(InputError, match="Another server"):
        EdgeStore(tmp_path)
    with closing(sqlite3.connect(tmp_path / FILE)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="Upgrade oodlink"):
        EdgeStore(tmp_path)


def test_a_state_of_format_1_opens(tmp_path):
    shutil.copytree(PROJECT / "tests" / "stored" / "served-edges-1", tmp_path / "state")
    with closing(EdgeStore(tmp_path / "state")) as store:
        assert [tuple(edge.model_dump().values()) for edge in store.read(0, store.count)] == [
            ("a", "b", None, None, None),
            ("a", "ü", "binds", "2024-01-31", 0.5),
        ]


@pytest.mark.slow
def test_an_acknowledged_edge_survives_a_kill(tmp_path):
    arguments = NOVEL, "--model", "adamic-adar", "--state", tmp_path
    with serve_command(*arguments) as (process, client):
        assert all(client.add((f"n{k}", "Cosette"))["added"] for k in range(20))
        process.kill()
    with serve_command(*arguments) as (process, client):
        rows = client.scores(*((f"n{k}", "Cosette") for k in range(20)))
        assert [row["probability"] for row in rows] == [1] * 20
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0


@pytest.mark.slow
def test_it_follows_the_champion(tmp_path):
    from tests.running import succeeds

    def promote(model):
        succeeds("fit", NOVEL, "--model", model, "--out", tmp_path / model)
        succeeds("promote", "served", tmp_path / model, NOVEL, "--force")

    promote("adamic-adar")
    with (
        serving(NOVEL, tmp_path / "state", "models:/served@champion") as client,
        under_load(client),
    ):
        promote("dice")
        eventually(lambda: client.health()["model"] == "dice")
        succeeds("rollback", "served")
        eventually(lambda: client.health()["model"] == "adamic-adar")
