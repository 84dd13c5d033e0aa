"""Finished work on disk, filed under a hash of everything that it depends on.

An entry appears whole or not at all, so an experiment that was killed resumes from its last
finished step. The code's own hash is part of every key: other code never finds these entries.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from oodlink.ops.shared_store import SharedStore
from oodlink.utils.files import home_folder
from oodlink.utils.source_hash import package_hash

KEPT_DAYS = 14

_stores: list[SharedStore] = []


class Entry(NamedTuple):
    """A reference to a finished result in the cache. It is valid on any machine.

    Attributes:
        key: The hash of the entry's inputs. Later steps put it among their own inputs.
        reused: Whether the entry existed already.
    """

    kind: str
    key: str
    reused: bool

    @property
    def folder(self) -> Path:
        """The entry's folder on this machine. One made elsewhere is downloaded at first use."""
        name = f"{self.kind}/{self.key}"
        if _stores:
            _fill_once(_folder_of(name), lambda scratch: _stores[-1].fetch(name, scratch))
        return _folder_of(name)

    def read(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.json").read_text())


@contextmanager
def sharing(store: SharedStore) -> Iterator[None]:
    """In this block, the process publishes its entries to `store`, and uses those found there."""
    _stores.append(store)
    try:
        yield
    finally:
        _stores.remove(store)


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

    def fill(scratch: Path) -> None:
        for label, value in (make(scratch) or {}).items():
            (scratch / f"{label}.json").write_text(json.dumps(value))

    key = fingerprint(inputs)
    name, store = f"{kind}/{key}", _stores[-1] if _stores else None
    if store is not None and store.has(name):
        return Entry(kind, key, reused=True)
    is_new = _fill_once(_folder_of(name), fill)
    if store is not None:
        store.publish(name, _folder_of(name))
    return Entry(kind, key, reused=not is_new)


def timed(make: Callable[[Path], dict[str, Any]]) -> Callable[[Path], dict[str, Any]]:
    """`make`, whose entry also holds the `seconds` that it took."""

    def make_and_time(folder: Path) -> dict[str, Any]:
        started = time.perf_counter()
        return make(folder) | {"seconds": time.perf_counter() - started}

    return make_and_time


def _folder_of(name: str) -> Path:
    return home_folder() / "cache" / name


def _fill_once(folder: Path, fill: Callable[[Path], None]) -> bool:
    """Fill `folder` unless it exists. Returns whether it had to be filled."""
    with suppress(FileNotFoundError):
        os.utime(folder)
        return False
    folder.parent.mkdir(parents=True, exist_ok=True)
    remove_unused(folder.parent, date.today())
    with FileLock(folder.with_suffix(".lock")):
        if folder.is_dir():
            return False
        # Under the lock, a scratch folder can only be what a killed process left.
        scratch = folder.with_suffix(".partial")
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            fill(scratch)
            scratch.rename(folder)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return True


@cache
def remove_unused(kind: Path, today: date) -> None:
    """Delete old entries, at most once a day, so that a nightly job does not fill the disk."""
    for path in kind.iterdir():
        with suppress(OSError):
            if time.time() - path.stat().st_mtime < KEPT_DAYS * 86_400:
                continue
            if path.is_dir():
                # It is renamed first, so that a half-deleted folder is never taken for an entry.
                shutil.rmtree(path.rename(path.with_suffix(".removed")))
            else:
                path.unlink()
