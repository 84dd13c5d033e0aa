import json
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from oodlink.models.message_passing.base import SparseGraph
from oodlink.ops.doctor import devices, folders, libraries
from oodlink.ops.doctor.findings import Check
from oodlink.servers import health_checks as diagnosis
from tests.running import oodlink, succeeds


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("OODLINK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def taken_port():
    """It refuses connections, and nothing else can listen on it."""
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        yield unanswered.getsockname()[1]


def troubles(findings):
    return [(found.status, found.text, found.fix) for found in findings if found.status != "ok"]


def test_each_fault_has_a_fix_and_hides_no_other_check(home, tmp_path, monkeypatch, taken_port):
    (tmp_path / "crashes.py").write_text("import os; os._exit(132)")
    (tmp_path / "fails.py").write_text("raise ImportError('undefined symbol')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(libraries, "_COMPILED", {"pandas": "crashes", "scipy": "fails"})
    monkeypatch.setenv("OODLINK_DATA", str(tmp_path / "fails.py"))
    monkeypatch.setenv("PREFECT_API_URL", f"http://me:secret@127.0.0.1:{taken_port}/api")

    result = oodlink("doctor", "--json")
    report = json.loads(result.stdout)
    faults = {row["topic"]: row for row in report["findings"] if row["status"] == "fault"}
    assert (result.returncode, report["ok"]) == (1, False)
    assert list(faults) == ["pandas", "scipy", "folders", "servers"]
    assert "crashed" in faults["pandas"]["text"]
    assert "undefined symbol" in faults["scipy"]["text"]
    assert "--force-reinstall --no-deps scipy==" in faults["scipy"]["fix"]
    assert "OODLINK_DATA" in faults["folders"]["fix"]
    assert "PREFECT_API_URL" in faults["servers"]["fix"]
    fine = {row["topic"] for row in report["findings"] if row["status"] == "ok"}
    assert fine == {"versions", "devices", "back end", "folders", "servers"}
    assert "secret" not in result.stdout
    assert not home.exists()


def test_without_a_fault_the_status_is_0(monkeypatch):
    checks = [Check("versions", libraries.check_python)]
    monkeypatch.setattr("oodlink.cli.doctor._checks", lambda: checks)
    printed = succeeds("doctor").stdout
    assert sys.executable in printed
    assert printed.endswith("All is well.\n")


def test_a_missing_or_unsuitable_library_is_named():
    needs = ["numpy<1", "no-such-library>=2", "typer", "numpy<1; extra == 'bench'"]
    (_, too_new, fix), (_, missing, _) = troubles(libraries.unmet_requirements(needs))
    assert too_new.endswith("but oodlink needs <1.")
    assert fix.endswith("-m pip install 'numpy<1'")
    assert missing == "no-such-library is not installed."


def test_a_back_end_that_sums_wrongly_is_a_fault(monkeypatch):
    monkeypatch.setattr(SparseGraph, "neighbor_sum", lambda graph, x: x)
    assert [found.status for found in devices.check_backend()] == ["fault"]


def test_a_driver_that_torch_cannot_use_is_a_warning(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr("shutil.which", lambda name: f"/usr/bin/{name}")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.version.cuda", None)
    [(status, text, _)] = troubles(devices.check_gpus())
    assert (status, "built without CUDA" in text) == ("warning", True)


def test_a_full_disk_is_a_warning(home, monkeypatch):
    monkeypatch.setattr(folders, "_LITTLE_SPACE", float("inf"))
    [(_, _, fix)] = troubles(folders.check_home())
    assert str(home / "cache") in fix


def test_a_taken_port_lost_models_and_a_damaged_database_are_found(home, taken_port):
    database = home / "mlflow" / "mlflow.db"
    database.parent.mkdir(parents=True)
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("create table model_versions as select zeroblob(50000)")
    [(_, _, fix), (_, lost, _)] = troubles(diagnosis.check_mlflow(taken_port))
    assert "--mlflow-port" in fix
    assert "their files are missing" in lost

    for size in (10_000, 0):
        database.write_bytes(database.read_bytes()[:size])
        [(status, text, fix)] = troubles(diagnosis.check_mlflow(0))
        assert (status, text.startswith(f"{database} is damaged")) == ("fault", True)
        assert "champions" in fix


def test_the_doctor_itself_needs_no_library_that_it_checks():
    code = "import sys, oodlink.cli.doctor as d; d._checks(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "torch", "numba", "psutil", "prefect", "mlflow"} & set(loaded)
