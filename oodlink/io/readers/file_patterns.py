"""Finds the files that a glob, a folder or a URL stands for."""

import glob
import os
import re
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path

from oodlink.io.readers.contents import remote_faults
from oodlink.io.readers.databases import is_database
from oodlink.io.readers.ogb_sets import is_ogb_name
from oodlink.io.readers.sources import naming_faults
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded
from oodlink.utils.urls import concealed, is_url, revealed

# Excel keeps such a file beside each workbook that is open.
_LOCK_PREFIX = "~$"


def matching_files(pattern: str) -> list[str]:
    """The files that a glob matches, or a folder's Parquet files. Anything else is kept."""
    if is_url(pattern):
        with naming_faults(pattern):
            return [pattern] if is_database(pattern) else _matching_urls(pattern)
    if os.path.isdir(path := expanded(pattern)):  # noqa: PTH112
        return _parquet_parts(map(str, path.rglob("*")), str(path)) or [pattern]
    if os.path.exists(path) or is_ogb_name(pattern) or not glob.has_magic(pattern):  # noqa: PTH110
        return [pattern]
    found = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    if not (
        files := [str(f) for f in found if f.is_file() and not f.name.startswith(_LOCK_PREFIX)]
    ):
        raise InputError(f"No file matches {pattern}.")
    return sorted(files)


def _matching_urls(url: str) -> list[str]:
    from fsspec.core import url_to_fs

    with remote_faults(url):
        system, path = url_to_fs(whole := revealed(url))
        if url.startswith("http") or ("*" not in path and not system.isdir(path)):
            return [url]
        # A scheduled job must see the files that came since it last looked.
        system.invalidate_cache()
        found = (
            sorted(system.glob(path)) if "*" in path else _parquet_parts(system.find(path), path)
        )
    if not found:
        raise InputError("no file matches it, and it is no folder of Parquet files.")
    return [concealed(whole.rpartition(path)[0] + name) for name in found]


def _parquet_parts(files: Iterable[str], folder: str) -> list[str]:
    """Spark and its kin keep logs and unfinished parts under names that start with `_` or `.`."""
    parts = (file for file in files if file.lower().endswith((".parquet", ".pq")))
    return sorted(part for part in parts if not re.search(r"/[_.]", part.removeprefix(folder)))


def would_match(pattern: str, path: Path) -> bool:
    """Whether `matching_files` would find `path`, which need not exist yet."""
    given = expanded(pattern)
    if given.is_dir():
        return bool(
            _parquet_parts([str(path.resolve())], str(given.resolve()))
        ) and path.resolve().is_relative_to(given.resolve())
    if given.exists() or not glob.has_magic(pattern):
        return given.resolve() == path.resolve()
    if any(Path(name).resolve() == path.resolve() for name in glob.glob(str(given))):  # noqa: PTH207
        return True
    fixed = next(parent for parent in given.parents if not glob.has_magic(str(parent)))
    # A `[` in the working folder's name is no part of the pattern.
    whole = Path(glob.escape(str(fixed.resolve()))) / given.relative_to(fixed)
    return _parts_match(whole.parts, (path.parent.resolve() / path.name).parts)


def _parts_match(pattern: tuple[str, ...], path: tuple[str, ...]) -> bool:
    """Before Python 3.13, pathlib takes `**` for exactly one folder."""
    if not pattern or not path:
        return not pattern and not path
    if pattern[0] == "**":
        return any(_parts_match(pattern[1:], path[n:]) for n in range(len(path) + 1))
    return fnmatch(path[0], pattern[0]) and _parts_match(pattern[1:], path[1:])
