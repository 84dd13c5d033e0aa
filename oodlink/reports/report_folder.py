"""Writes a report into a folder. It replaces an earlier report, and keeps the user's files."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from oodlink.utils.files import replacing

# The checksum of each file of the latest report, by name.
_RECORD, _VERSION = ".report-files.json", 1


def write_report_files(folder: Path, contents: Mapping[str, bytes]) -> list[Path]:
    """Write each file atomically, and remove those of the earlier report that this one lacks.

    A file is removed only if it is still exactly what was written. Returns the new files' paths.
    """
    earlier = _recorded(folder)
    for name, content in contents.items():
        _write(folder / name, content)
    for path in folder.iterdir():
        is_outdated = path.name in earlier and path.name not in contents and path.is_file()
        if is_outdated and _checksum(path.read_bytes()) == earlier[path.name]:
            path.unlink()
    checksums = {name: _checksum(content) for name, content in contents.items()}
    _write(folder / _RECORD, json.dumps({"version": _VERSION, "files": checksums}).encode())
    return [folder / name for name in contents]


def _recorded(folder: Path) -> dict[str, str]:
    """Without a record that can be read, no file is known to be ours."""
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        return dict(record["files"]) if record["version"] == _VERSION else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
