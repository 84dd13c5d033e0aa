import subprocess
import sys

import oodlink
from tests.running import refusal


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
