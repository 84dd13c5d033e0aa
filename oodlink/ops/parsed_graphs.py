"""Keeps what was parsed from a large file, so that the next command maps it into memory."""

import os
import shutil
from contextlib import suppress
from dataclasses import asdict
from datetime import date
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from oodlink.io.readers.databases import is_database
from oodlink.io.readers.file_patterns import matching_files
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import Reading, read_source, source_fingerprint
from oodlink.io.readers.report import ReadReport
from oodlink.io.storage.graph_folders import GRAPH_FORMAT, graph_of_manifest, save_graph_folder
from oodlink.ops.cache import fingerprint, remove_unused
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded, home_folder
from oodlink.utils.urls import is_url

# A smaller file is parsed in about a second.
LEAST_BYTES = 16 * 2**20


def read_or_map(source: str, options: ReadOptions) -> Reading:
    """`read_source`. When a file changes, its copy is replaced."""
    files = _plain_files(source, options)
    if sum(file.stat().st_size for file in files) < LEAST_BYTES:
        return read_source(source, options)
    place = fingerprint([str(expanded(source).absolute()), asdict(options)])
    folder, read = home_folder() / "cache" / "parsed" / place, None
    # The copy only saves time, so a full or read-only home folder is no reason to fail.
    with suppress(OSError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        remove_unused(folder.parent, date.today())
        with FileLock(folder.with_suffix(".lock")):
            stamps, content = (
                _stamps(files),
                [source_fingerprint(source, options), *map(str, files)],
            )
            if (kept := _mapped(folder, content)) is not None:
                return kept
            read = read_source(source, options)
            if stamps == _stamps(_plain_files(source, options)):
                shutil.rmtree(folder, ignore_errors=True)
                save_graph_folder(read.graph, folder, source=content, report=read.report.as_dict())
                return _mapped(folder, content) or read
    return read or read_source(source, options)


def _mapped(folder: Path, content: list[str]) -> Reading | None:
    with suppress(InputError):
        if (manifest := GRAPH_FORMAT.read(folder))["source"] == content:
            folder.touch()
            report = TypeAdapter(ReadReport).validate_python(manifest["report"])
            return Reading(graph_of_manifest(manifest, folder), report)
    return None


def _plain_files(source: str, options: ReadOptions) -> list[Path]:
    """None of them, if the graph depends on anything else."""
    sources = [source, *options.attribute_files]
    if options.text_model or any(s == "-" or is_url(s) or is_database(s) for s in sources):
        return []
    files = [expanded(file).absolute() for each in sources for file in matching_files(each)]
    return files if all(map(os.path.isfile, files)) else []


def _stamps(files: list[Path]) -> list[tuple[int, ...]]:
    return [(s.st_ino, s.st_size, s.st_mtime_ns) for s in map(Path.stat, files)]
