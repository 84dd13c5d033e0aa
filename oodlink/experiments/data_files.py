"""The files that an experiment's settings name."""

import hashlib
import json
from pathlib import Path
from typing import Any

from oodlink.utils.errors import InputError
from oodlink.utils.files import data_folder


def in_data_folder(path: str) -> str:
    """A relative path starts at `OODLINK_DATA`."""
    return str((data_folder() / path).absolute())


def require_data_file(path: str) -> None:
    """Of a glob, only the folder must exist."""
    if not ("*" in path and Path(path).parent.exists()) and not Path(path).exists():
        raise InputError(
            f"{path} is missing. Put it there, or set OODLINK_DATA. The public graphs are "
            "described in docs/experiments.md."
        )


def fingerprint_of(identity: list[Any]) -> str:
    return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
