"""Reading one graph from all the files that a glob matches, such as a file for each day."""

import glob
from contextlib import suppress
from dataclasses import fields, replace
from fnmatch import fnmatch
from itertools import compress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.graph import Graph
from oodlink.graph.connectivity import has_odd_cycle
from oodlink.io.readers import file_set_reports
from oodlink.io.readers.edge_list import EdgeList, NoEdgesError, build_graph
from oodlink.io.readers.file_set_reports import endpoint_titles
from oodlink.io.readers.known_names import node_names
from oodlink.io.readers.ogb_sets import is_ogb_name
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.reading import Reading, read_part, read_source
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.weight_warnings import doubts_about_minimum
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded

# Excel keeps such a file beside each workbook that is open.
_LOCK_PREFIX = "~$"


def matching_files(pattern: str) -> list[str]:
    """The files that a glob matches. An existing file or an OGB name is returned unchanged."""
    path = expanded(pattern)
    if path.exists() or is_ogb_name(pattern) or not glob.has_magic(pattern):
        return [pattern]
    found = sorted(filter(_may_hold_edges, glob.glob(str(path), recursive=True)))  # noqa: PTH207
    if not found:
        raise InputError(f"No file matches {pattern}.")
    return found


def _may_hold_edges(name: str) -> bool:
    return Path(name).is_file() and not Path(name).name.startswith(_LOCK_PREFIX)


def would_match(pattern: str, path: Path) -> bool:
    """Whether `matching_files` would find `path`, which need not exist yet."""
    given = expanded(pattern)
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


def read_files(files: list[str], options: ReadOptions) -> Reading:
    """The union of the files' graphs, in which an edge keeps its earliest time."""
    if len(files) == 1:
        return read_source(files[0], options)
    parts = _read_each(files, options)
    if not parts:
        raise InputError(f"The {len(files)} files from {files[0]} to {files[-1]} have no edges.")
    for lacking in ("times", "sides"):
        without = [file for file, part in parts.items() if getattr(part.graph, lacking) is None]
        if without and (others := [file for file in parts if file not in without]):
            fix = "All files of one graph need the same columns."
            if parts[others[0]].report.header and parts[without[0]].report.header is False:
                fix = f"{without[0]} has no header to name its columns: add one."
            raise InputError(f"{others[0]} has {lacking}, and {without[0]} has none. {fix}")
    report = ReadReport(format=f"{len(files)} files")
    edges, is_apart = _joined([part.graph for part in parts.values()])
    graph = build_graph(edges, ReadOptions(), report)
    reports = {file: part.report for file, part in parts.items()}
    _add_up(list(reports.values()), report)
    # The joined edges have lost their columns.
    each_is_disjoint = all(own.columns_are_disjoint for own in reports.values())
    report.columns_are_disjoint = each_is_disjoint and not has_odd_cycle(graph)
    report.notes += file_set_reports.ways_of_reading(reports)
    report.warnings += [
        *file_set_reports.own_warnings(reports),
        *file_set_reports.doubts_about_columns(reports, graph.sides is not None),
        *file_set_reports.doubts_about_strays(reports, list(compress(parts, is_apart))),
    ]
    if empty := [file for file in files if file not in parts]:
        report.notes.append(f"Files without edges: {len(empty):,}, the last of them {empty[-1]}.")
    else:
        # The counts lack the rows of a file from which the minimum took every edge.
        report.warnings += doubts_about_minimum(options.min_weight, report)
    return Reading(graph, report)


def _add_up(parts: list[ReadReport], whole: ReadReport) -> None:
    """Add what each file's reading dropped to what the joining did."""
    for count in (field.name for field in fields(ReadReport) if field.type is int):
        earlier = sum(getattr(part, count) for part in parts)
        setattr(whole, count, earlier + getattr(whole, count) * (count != "rows"))
    whole.first_rows, whole.last_rows = parts[0].first_rows, parts[-1].last_rows
    if bounds := [bound for part in parts for bound in part.weight_range or ()]:
        whole.weight_range = min(bounds), max(bounds)


def _read_each(files: list[str], options: ReadOptions) -> dict[str, Reading]:
    """Those that have edges. A quiet day leaves a file that has none."""
    parts = {}
    for file in files:
        with suppress(NoEdgesError):
            parts[file] = read_part(file, options)
    headers = {endpoint_titles(part.report) for part in parts.values() if part.report.header} - {()}
    if not headers or options.header is not None:
        return parts
    # With few rows or none below it, a header can pass for an edge. The other files give it away.
    for file in [file for file, part in parts.items() if _has_titles_as_nodes(part, headers)]:
        try:
            again = read_part(file, replace(options, header=True))
        except NoEdgesError:
            del parts[file]
            continue
        if endpoint_titles(again.report) in headers:
            parts[file] = again
    return parts


def _has_titles_as_nodes(part: Reading, headers: set[tuple[str, ...]]) -> bool:
    if part.report.header is not False:
        return False
    names = set(node_names(part.graph).to_pylist())
    return any(map(names.issuperset, headers))


def _joined(graphs: list[Graph]) -> tuple[EdgeList, np.ndarray]:
    """All edges, and for each graph whether it shares no node with any other."""

    def together(name: str) -> np.ndarray | None:
        arrays = [getattr(graph, name) for graph in graphs]
        return None if arrays[0] is None else np.concatenate(arrays)

    names, sides = pa.concat_arrays(list(map(node_names, graphs))), together("sides")
    # One name on two sides is two nodes.
    keys = 2 * pc.dictionary_encode(names).indices.to_numpy().astype(np.int64)
    _, firsts, ids = np.unique(
        keys if sides is None else keys + sides, return_index=True, return_inverse=True
    )
    offsets = np.cumsum([0, *(graph.num_nodes for graph in graphs)])
    pairs = np.concatenate([g.edges + offset for g, offset in zip(graphs, offsets, strict=False)])
    edges = EdgeList(
        names.take(firsts),
        ids[pairs].astype(np.int32),
        times=together("times"),
        sides=None if sides is None else sides[firsts],
    )
    return edges, np.maximum.reduceat(np.bincount(ids)[ids], offsets[:-1]) == 1
