import subprocess
import sys

import oodlink
from tests.running import PROGRAM, refusal


def test_help_imports_neither_torch_nor_prefect():
    command = [sys.executable, "-X", "importtime", "-m", "oodlink", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "experiment" in result.stdout
    assert "typer" in imported
    assert not imported & {"torch", "prefect", "mlflow", "numba"}


def test_an_unknown_flag_is_bad_input():
    assert "--rnus" in refusal("experiment", "sbm", "--rnus", 3)


def test_every_public_name_exists():
    assert all(getattr(oodlink, name).__name__ == name for name in oodlink.__all__)


def test_own_modules_on_the_python_path_do_not_shadow_ours(tmp_path, monkeypatch):
    for name in ("tasks.py", "flows.py"):
        (tmp_path / name).write_text("raise SystemExit('shadowed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    command = [PROGRAM, "up", "--prefect-port=1", "--mlflow-port=1"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "must differ" in result.stderr) == (2, True), result.stderr
