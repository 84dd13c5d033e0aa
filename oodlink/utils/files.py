"""Where oodlink keeps things, and how it writes them without leaving half a file."""

import errno
import hashlib
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oodlink.utils.errors import InputError, OodlinkError

_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. Unlike pathlib, it lets a file be called `~edges.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def home_folder() -> Path:
    """`OODLINK_HOME`: databases and caches."""
    return Path(os.environ.get("OODLINK_HOME") or "~/.oodlink").expanduser().absolute()


def data_folder() -> Path:
    """`OODLINK_DATA`: data sets. It may be read-only."""
    return Path(os.environ.get("OODLINK_DATA") or home_folder() / "data").expanduser().absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    retired = scratch.with_name(f"{scratch.name}.old")
    try:
        yield scratch
        _flush_to_disk(scratch)
        if scratch.is_dir() and path.is_dir():
            # A rename cannot replace a folder that has files in it.
            path.rename(retired)
        scratch.replace(path)
    except OSError as error:
        # A copy that fails names its source first, even when it is the target's disk that is full.
        if error.errno in _FULL and scratch.name in str(error.filename2):
            error.filename, error.filename2 = error.filename2, None
        # The scratch name would mean nothing to the user.
        if error.errno and scratch.name in str(error.filename or scratch):
            error.filename = str(error.filename or scratch).replace(scratch.name, path.name)
        raise
    finally:
        if retired.exists() and not path.exists():
            retired.rename(path)
        for leftover in (scratch, retired):
            if leftover.is_dir():
                shutil.rmtree(leftover)
            else:
                leftover.unlink(missing_ok=True)


@contextmanager
def explaining_full_disk(outcome: str) -> Iterator[None]:
    """Name the file whose disk is full. `outcome` says what became of the work."""
    try:
        yield
    except OSError as error:
        if error.errno not in _FULL or not error.filename:
            raise
        raise OodlinkError(
            f"Cannot write {error.filename}: {error.strerror}. Free space there. {outcome}"
        ) from None


def _flush_to_disk(path: Path) -> None:
    """Else a crash may keep the rename and lose the data, and some disks say "full" only now."""
    for file in path.rglob("*") if path.is_dir() else [path]:
        if file.is_file():
            # Windows flushes only what is open for writing.
            with file.open("r+b" if os.name == "nt" else "rb") as stream:
                os.fsync(stream.fileno())


def require_writable(folder: Path, fix: str) -> None:
    """Refuse a folder that can be neither written to nor made, before any work is done for it."""
    try:
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        tempfile.TemporaryFile(dir=existing).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. {fix}") from None


def require_writable_home() -> None:
    require_writable(home_folder(), "Set OODLINK_HOME to another folder.")


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
