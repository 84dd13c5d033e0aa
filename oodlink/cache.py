"""Finished work on disk, filed under a hash of everything that it depends on.

An entry appears whole or not at all, so an experiment that was killed resumes from its last
finished step. The code's own hash is part of every address: other code never finds these entries.
"""

import hashlib
import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from oodlink.files import home_folder
from oodlink.source_hash import package_hash


class Entry(NamedTuple):
    folder: Path
    reused: bool

    @property
    def key(self) -> str:
        """Stands for this entry among the inputs of a later step."""
        return self.folder.name

    def read(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.json").read_text())


def fingerprint(inputs: Any) -> str:
    """A hash of plain data and of oodlink's code."""
    text = json.dumps([package_hash(), inputs], sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def cached(kind: str, inputs: Any, make: Callable[[Path], dict[str, Any] | None]) -> Entry:
    """The entry for `inputs`, made now if there is none.

    Args:
        make: Fills the empty folder that it is given. Each value that it returns is stored as
            JSON, for `Entry.read`.
    """
    folder = home_folder() / "cache" / kind / fingerprint(inputs)
    if folder.is_dir():
        return Entry(folder, reused=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.is_dir():
            return Entry(folder, reused=True)
        # Under the lock, a scratch folder can only be what a killed process left.
        scratch = folder.with_suffix(".partial")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            for name, value in (make(scratch) or {}).items():
                (scratch / f"{name}.json").write_text(json.dumps(value))
            scratch.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return Entry(folder, reused=False)
