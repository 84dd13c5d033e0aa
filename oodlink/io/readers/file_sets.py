"""Joins the edges of several files, such as one for each day, and warns of any that stand out."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import numpy as np

from oodlink.io.readers.cells import listed, numbered
from oodlink.io.readers.edge_list import ROW_VALUES, EdgeList, NoEdgesError
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.report import ReadReport, Request
from oodlink.io.readers.sources import read_edges
from oodlink.io.readers.tables.table import column_key
from oodlink.io.readers.values import NUMBER
from oodlink.utils.errors import InputError

_WAYS_SHOWN, _LIKE_WARNINGS_SHOWN = 5, 3
# A quiet day's few edges may be all between new nodes.
_SIZEABLE_ROWS = 30


def joined_edges(files: list[str], request: Request) -> EdgeList:
    parts, reports = _read_each(files, request.options)
    if not parts:
        raise InputError(f"The {len(files)} files from {files[0]} to {files[-1]} have no edges.")
    for lacking in ("times", "sides"):
        without = [file for file, part in parts.items() if getattr(part, lacking) is None]
        if without and (others := [file for file in parts if file not in without]):
            fix = "All files of one graph need the same columns."
            if reports[others[0]].header and reports[without[0]].header is False:
                fix = f"{without[0]} has no header to name its columns: add one."
            raise InputError(f"{others[0]} has {lacking}, and {without[0]} has none. {fix}")
    edges, is_apart = _joined(list(parts.values()))
    report, ways = request.report, _by_way(reports)
    _add_up(reports, report)
    report.format = f"{len(files)} files"
    report.notes += [f"{_some(alike)}: {way}." for way, alike in ways[:_WAYS_SHOWN]]
    if others := [file for _, alike in ways[_WAYS_SHOWN:] for file in alike]:
        report.notes.append(f"{_some(others)}: read in other ways.")
    if empty := [file for file in files if file not in parts]:
        report.notes.append(f"Files without edges: {len(empty):,}, the last of them {empty[-1]}.")

    order = list if request.options.bipartite or report.kinds_of_node else sorted
    titles = {
        tuple(order(map(column_key, own.titles))): f"{' and '.join(own.titles)} in {file}"
        for file, own in reversed(reports.items())
        if own.titles
    }
    if len(titles) > 1:
        report.warnings.append(
            "The files were read by differently named columns: "
            f"{'; '.join([*titles.values()][::-1][:_WAYS_SHOWN])}. If these hold different kinds "
            "of name, narrow the glob, or choose the columns with --columns."
        )
    # Such as a README.
    odd = {alike[0] for _, alike in ways if len(alike) == 1}
    odd |= {file for file, part in parts.items() if len(part.pairs) >= _SIZEABLE_ROWS}
    if strays := [
        file for file, apart in zip(parts, is_apart, strict=True) if apart and file in odd
    ]:
        report.warnings.append(
            f"{listed(strays)} share{'s' * (len(strays) == 1)} no node with any other file. If a "
            "file names its nodes in another way, or is not an edge list, narrow the glob."
        )
    return edges


def _read_each(
    files: list[str], options: ReadOptions
) -> tuple[dict[str, EdgeList], dict[str, ReadReport]]:
    """Those that have edges. A quiet day leaves a file that has none."""
    parts, reports = dict[str, EdgeList](), dict[str, ReadReport]()
    for file in files:
        with suppress(NoEdgesError):
            parts[file] = read_edges(file, request := Request(options))
            reports[file] = request.report
    headers = {own.titles for own in reports.values() if own.titles and options.header is None}
    # With few rows or none below it, a header can pass for an edge. The other files give it away.
    for file in [file for file, own in reports.items() if own.header is False]:
        if tuple(parts[file].names.take(parts[file].pairs[0]).to_pylist()) in headers:
            try:
                parts[file] = read_edges(file, request := Request(replace(options, header=True)))
                reports[file] = request.report
            except NoEdgesError:
                del parts[file], reports[file]
    return parts, reports


def _joined(parts: list[EdgeList]) -> tuple[EdgeList, np.ndarray]:
    """All edges, and for each part whether it shares no node with any other."""

    def together(name: str) -> Any:
        arrays = [getattr(part, name) for part in parts]
        return None if any(array is None for array in arrays) else np.concatenate(arrays)

    (names, codes), sides = numbered(*(part.names for part in parts)), together("sides")
    # One name on two sides is two nodes.
    keys = 2 * codes.astype(np.int64) + (0 if sides is None else sides)
    _, firsts, ids = np.unique(keys, return_index=True, return_inverse=True)
    starts = np.cumsum([0, *(len(part.names) for part in parts[:-1])])
    edges = replace(
        parts[0],
        names=names.take(codes[firsts]),
        pairs=np.vstack(
            [ids[k:][p.pairs] for p, k in zip(parts, starts, strict=True)], dtype=np.int32
        ),
        sides=None if sides is None else sides[firsts],
        node_data=tuple(data for part in parts for data in part.node_data),
        declares_nodes=any(part.declares_nodes for part in parts),
        **{name: together(name) for name in ROW_VALUES},
    )
    # Beside empty files, the only one with edges has no other to share a node with.
    return edges, (np.maximum.reduceat(np.bincount(ids)[ids], starts) == 1) & (len(parts) > 1)


def _add_up(reports: dict[str, ReadReport], whole: ReadReport) -> None:
    parts = list(reports.values())
    for count in (field.name for field in fields(ReadReport) if field.type is int):
        setattr(whole, count, sum(getattr(part, count) for part in parts))
    if ends := [end for part in parts for end in part.time_range or ()]:
        ends.sort(key=lambda end: (float(end), "") if NUMBER.match(end) else (0, end))
        whole.time_range, whole.time_column = (ends[0], ends[-1]), parts[0].time_column
    titled = next((part for part in parts if part.kinds_of_node), ReadReport())
    whole.kinds_of_node, whole.titles = titled.kinds_of_node, titled.titles
    whole.holds = {
        k: f"{what} of {f}" for f, own in reports.items() for k, what in own.holds.items()
    }
    whole.would_keep = {k: flags for part in parts for k, flags in part.would_keep.items()}
    whole.suggested = next((part.suggested for part in parts if part.suggested), [])
    # Of the warnings that differ only in names and numbers, a few are kept.
    kinds = defaultdict(list)
    for file, warning in ((file, line) for file, own in reports.items() for line in own.warnings):
        kinds[re.sub(r"'.*?'|\d[\d,]*", "", warning)].append((file, warning))
    for alike in kinds.values():
        whole.warnings += [f"{file}: {warning}" for file, warning in alike[:_LIKE_WARNINGS_SHOWN]]
        if others := dict(alike[_LIKE_WARNINGS_SHOWN:]):
            whole.warnings[-1] += f" The same applies to {_some(list(others))}."


def _by_way(reports: dict[str, ReadReport]) -> list[tuple[str, list[str]]]:
    """The files that were read alike, the largest group first."""
    groups = defaultdict(list)
    for file, report in reports.items():
        details = [
            report.format,
            report.separator and f"separator {report.separator}",
            "no header" if report.header is False else None,
            report.columns and f"endpoints in columns {' and '.join(report.columns)}",
            report.weight_column and f"weights from {report.weight_column}",
            report.time_column and f"times from {report.time_column}",
        ]
        groups[", ".join(str(detail) for detail in details if detail)].append(file)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def _some(files: list[str]) -> str:
    many = f"{len(files):,} files from {files[0]} to {files[-1]}"
    return many if len(files) > 2 else " and ".join(files)
