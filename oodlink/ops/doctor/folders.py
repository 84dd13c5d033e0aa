"""Checks that `OODLINK_HOME` is writable, local and has room, and `OODLINK_DATA` is readable."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from oodlink.ops.doctor.findings import Finding
from oodlink.utils.files import data_folder, home_folder, require_writable

_LITTLE_SPACE = 1e9
_NETWORK_FILE_SYSTEMS = "nfs", "cifs", "smb", "fuse.sshfs"


def check_home() -> Iterator[Finding]:
    from oodlink.utils.resources import format_bytes

    home = home_folder()
    require_writable(home, "Set OODLINK_HOME to a folder that you can write to.")
    existing = next(path for path in (home, *home.parents) if path.exists())
    free, cache = shutil.disk_usage(existing).free, home / "cache"
    state = f"{format_bytes(_size_of(cache))} in its cache" if home.exists() else "not made yet"
    text = f"OODLINK_HOME is {home}: {state}, {format_bytes(free)} free."
    if free < _LITTLE_SPACE:
        fix = f"Make room, or choose another folder. {cache} can be deleted while nothing runs."
        yield Finding("warning", text, fix)
    else:
        yield Finding("ok", text)
    if (kind := _file_system_of(existing)).startswith(_NETWORK_FILE_SYSTEMS):
        yield Finding(
            "warning",
            f"OODLINK_HOME is on {kind}, where SQLite's locks may not hold.",
            "Set OODLINK_HOME to a folder on a local disk.",
        )


def check_data() -> Iterator[Finding]:
    data = data_folder()
    fix = "Correct OODLINK_DATA, or unset it."
    if data.is_dir() and os.access(data, os.R_OK | os.X_OK):
        sets = sorted(folder.name.replace("_", "-") for folder in data.glob("ogbl_*"))
        yield Finding("ok", f"OODLINK_DATA is {data}, with {', '.join(sets) or 'no OGB data set'}.")
    elif data.exists():
        yield Finding("fault", f"OODLINK_DATA is {data}, which is not a readable folder.", fix)
    elif os.environ.get("OODLINK_DATA"):
        text = f"OODLINK_DATA is {data}, which does not exist, so OGB data sets will be downloaded."
        yield Finding("warning", text, fix)
    else:
        yield Finding("ok", f"OODLINK_DATA is {data}. An OGB data set is downloaded when named.")


def _size_of(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        # A running command may remove it meanwhile.
        with suppress(OSError):
            total += path.lstat().st_size
    return total


def _file_system_of(path: Path) -> str:
    import psutil

    kinds = {Path(disk.mountpoint): disk.fstype for disk in psutil.disk_partitions(all=True)}
    real = path.resolve()
    return next((kinds[place] for place in (real, *real.parents) if place in kinds), "")
