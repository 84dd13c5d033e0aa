"""Reading edges that another program keeps writing, and refusing what looks like a fault."""

import re
import time
from pathlib import Path
from typing import NamedTuple

from oodlink.graph.hashes import whole_graph_hash
from oodlink.graph.links import links_of
from oodlink.io.readers.attributes.extra_nodes import without_node_table
from oodlink.io.readers.databases import is_database
from oodlink.io.readers.file_patterns import matching_files
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import Reading, read_source, source_fingerprint, table_fingerprints
from oodlink.utils.errors import InputError, OodlinkError
from oodlink.utils.files import expanded

# A file is read once nothing has written to it for this long.
QUIET_SECONDS = 2.0
ACCEPT_IT = "If it is right, run once with --accept-input, or with accept_input in a job's form."
_BINARY = re.compile(rb"[\x01-\x08\x0e-\x1f]")


class StillWrittenError(OodlinkError):
    """The input changed while it was read. Trying again later may succeed."""


class Intake(NamedTuple):
    """What is remembered of an input, to judge the next one by.

    Attributes:
        contents: A hash of each file, in order, and then of each node table.
        unfinished: The newest text file whose last line has no line break, if there is one.
        newest_is_finished: Whether the file that was written last is not such a one.
    """

    contents: list[str]
    edges: int
    unfinished: str | None
    newest_is_finished: bool | None = None


def contents_of(pattern: str, options: ReadOptions | None = None) -> list[str]:
    options = options or ReadOptions()
    of_edges = options.without_attributes()
    hashes = [source_fingerprint(file, of_edges) for file in matching_files(pattern)]
    return hashes + table_fingerprints(options)


def read_settled(pattern: str, options: ReadOptions) -> tuple[Reading, Intake]:
    # In this order, a file that appears in between counts as a change, and not as read.
    files = _file_contents(pattern, options)
    tables = table_fingerprints(options)
    paths = _local_files(pattern)
    paths.sort(key=lambda path: (path.stat().st_mtime, path), reverse=True)
    watched = [*paths, *_local_files(*options.attribute_files)]
    age = min((time.time() - path.stat().st_mtime for path in watched), default=QUIET_SECONDS)
    time.sleep(min(max(QUIET_SECONDS - age, 0), QUIET_SECONDS))
    try:
        read = read_source(pattern, options)
        cut = [path for path in paths if _ends_in_mid_line(path)]
    finally:
        # Also after an error, which may only have come from a line that was half there.
        if _file_contents(pattern, options) != files:
            raise _still_written(pattern)
        # One query sees one state of a database, however busy it is.
        for table, then, now in zip(
            options.attribute_files, tables, table_fingerprints(options), strict=True
        ):
            if now != then and not is_database(table):
                raise _still_written(table)
    files = files or [whole_graph_hash(without_node_table(read.graph))]
    # A quiet day's empty file says nothing of how the writer ends its files.
    newest = next((path for path in paths if path.stat().st_size), None)
    unfinished, newest_is_finished = cut[0].name if cut else None, not cut or cut[0] != newest
    return read, Intake(files + tables, len(links_of(read.graph)), unfinished, newest_is_finished)


def _file_contents(pattern: str, options: ReadOptions) -> list[str]:
    return [] if is_database(pattern) else contents_of(pattern, options.without_attributes())


def _local_files(*patterns: str) -> list[Path]:
    files = (file for p in patterns if not is_database(p) for file in matching_files(p))
    return [path for file in files if (path := expanded(file)).is_file()]


def _still_written(source: str) -> StillWrittenError:
    return StillWrittenError(
        f"{source} is still being written. Write to another name, and rename when done."
    )


def check_intake(now: Intake, before: Intake | None, max_shrink: float) -> list[str]:
    """Refuse an input that is likely to be damaged. Returns warnings."""
    if before is not None and _seems_half_written(now, before):
        raise InputError(
            f"{now.unfinished} ends in the middle of a line, unlike the last input, so it seems "
            "half written. If it is whole, end its last line with a line break."
        )
    if before is not None and now.edges < (1 - max_shrink) * before.edges:
        lost = 1 - now.edges / before.edges
        raise InputError(
            f"The graph has {now.edges:,} edges, {lost:.1%} fewer than the last input's "
            f"{before.edges:,}, and max_shrink is {max_shrink:g}. Restore the input. {ACCEPT_IT}"
        )
    if now.unfinished:
        return [
            f"{now.unfinished} does not end with a line break, so a half-written last line cannot "
            "be told from a whole one."
        ]
    return []


def _seems_half_written(now: Intake, before: Intake) -> bool:
    """One old file without a last line break is no excuse for all that follow it."""
    if now.unfinished in (None, before.unfinished):
        return False
    return not before.unfinished or bool(before.newest_is_finished and not now.newest_is_finished)


def _ends_in_mid_line(path: Path) -> bool:
    """Packed and binary formats notice by themselves when they are cut short."""
    with path.open("rb") as file:
        head = file.read(256)
        file.seek(max(path.stat().st_size - 8, 0))
        # UTF-16 pads a line break with a zero.
        tail = file.read().rstrip(b"\0")
    return bool(head) and not _BINARY.search(head) and not tail.endswith((b"\n", b"\r"))
