"""The first release, taken from the project's git history, for ratios in one run."""

import io
import os
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from oodlink.utils.files import replacing

RELEASE = "deda770"


@cache
def released_environment() -> dict[str, str]:
    """With these variables, Python imports the release. The copy stays, for its compiled code."""
    folder = Path(tempfile.gettempdir(), "oodlink-benchmarks", RELEASE)
    if not folder.exists():
        command = ["git", "-C", str(Path(__file__).parents[1]), "archive", RELEASE]
        archive = io.BytesIO(subprocess.run(command, check=True, capture_output=True).stdout)
        with tarfile.open(fileobj=archive) as files, replacing(folder) as scratch:
            files.extractall(scratch, filter="data")
    return os.environ | {"PYTHONPATH": str(folder), "PYTHONSAFEPATH": "1"}
