"""What can be known of a cluster without starting one."""

import os
import socket
from unittest import mock

import pytest

from oodlink import InputError, Runtime
from oodlink.experiments.loading import load_experiment
from oodlink.experiments.model_configs import ModelConfig
from oodlink.experiments.planning import Machine, plan_experiment
from oodlink.learning.training import TrainingSettings
from oodlink.ops.runners.user_code import pack, with_references
from tests.running import refusal

CPU = Runtime("cpu", "torch")


@pytest.fixture(autouse=True)
def no_cluster_is_left_in_the_environment(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, OODLINK_DASK="", OODLINK_ARTIFACTS=""):
        yield


@pytest.mark.parametrize("command", ["experiment sbm", "pretrain --out m"])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--dask tcp://127.0.0.1:4450", "need a place to share results"),
        ("--artifacts store", "--artifacts is for a cluster"),
        ("--dask tcp://ada:secret@127.0.0.1:4450 --artifacts store", "takes no credentials"),
    ],
)
def test_half_a_cluster_is_refused(command, flags, message):
    said = refusal(*command.split(), *flags.split())
    assert message in said
    assert "secret" not in said


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr("oodlink.ops.runners.cluster.find_spec", lambda name: None)
    flags = "--dask", "127.0.0.1:4450", "--artifacts", "store"
    assert "pip install '.[dask]'" in refusal("experiment", "sbm", *flags)


@pytest.mark.parametrize("is_mute", [False, True])
def test_a_scheduler_that_does_not_answer_is_refused(monkeypatch, is_mute):
    monkeypatch.setattr("oodlink.ops.runners.dask_client.CONNECT_SECONDS", 0.2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if is_mute:
            port.listen()
        address = f"tcp://127.0.0.1:{port.getsockname()[1]}"
        os.environ.update(OODLINK_DASK=address, OODLINK_ARTIFACTS="store")
        said = refusal("predict", "graph.csv", "--top", 1, "--out", "links.csv")
    assert f"No Dask scheduler answers at {address}" in said


def test_the_plan_is_for_the_workers_and_not_for_this_machine():
    experiment = load_experiment("sbm", {"models": ["gcn"]})
    large, small = Machine(CPU, 10**11, 0), Machine(CPU, 10**8, 0)
    plan = plan_experiment(experiment, [large] * 40)
    assert (plan.workers, plan.runtime) == (40, CPU)
    with pytest.raises(InputError, match="smallest Dask worker's memory"):
        plan_experiment(experiment, [large, small])
    with pytest.raises(InputError, match="torch on cpu and torch on cuda"):
        plan_experiment(experiment, [large, large._replace(runtime=Runtime("cuda", "torch"))])


def test_a_users_file_travels_with_what_it_imports_and_nothing_else(tmp_path):
    (tmp_path / "math").mkdir()
    (tmp_path / "private.py").write_text("KEY = 1")
    (tmp_path / "level.py").write_text("LEVEL = 0.5")
    (tmp_path / "w.py").write_text("import math\ndef W(x, y):\n    import level\n")
    parcel = pack(f"{tmp_path}/w.py:W")
    assert sorted(path.name for path in parcel.files.folder.iterdir()) == ["level.py", "w.py"]
    assert parcel.unpack() == f"{parcel.files.folder}/w.py:W"
    with pytest.raises(InputError, match="uses other code than here"):
        parcel._replace(code_hash="other").unpack()

    candidate = ModelConfig(reference="a", options={"reference": "a"}, training=TrainingSettings())
    changed = with_references({"all": [candidate]}, str.upper)["all"][0]
    assert (changed.reference, changed.options) == ("A", {"reference": "a"})
