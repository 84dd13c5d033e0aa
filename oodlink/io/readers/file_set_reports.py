"""Summarises how each file of a glob was read, and warns of files that may not belong."""

import re
from collections import defaultdict
from collections.abc import Mapping

from oodlink.io.readers.cells import listed
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.tables.table import column_key

Reports = Mapping[str, ReadReport]

_WAYS_SHOWN = 5
_LIKE_WARNINGS_SHOWN = 3
# A quiet day's few edges may be all between new nodes.
_SIZEABLE_ROWS = 30


def endpoint_titles(report: ReadReport) -> tuple[str, ...]:
    """The names of the endpoint columns: `drug` where the report says `1 (drug)`."""
    titles = tuple(label.partition(" (")[2].removesuffix(")") for label in report.columns or ())
    return titles if all(titles) else ()


def ways_of_reading(reports: Reports) -> list[str]:
    """A sentence for each group of files that were read alike, the largest group first."""
    groups = sorted(_by_way(reports).items(), key=lambda group: -len(group[1]))
    lines = [f"{_some(files)}: {way}." for way, files in groups[:_WAYS_SHOWN]]
    if others := [file for _, files in groups[_WAYS_SHOWN:] for file in files]:
        lines.append(f"{_some(others)}: read in other ways.")
    return lines


def own_warnings(reports: Reports) -> list[str]:
    """Each file's warnings. Of those that differ only in names and numbers, a few are kept."""
    kinds = defaultdict(list)
    for file, report in reports.items():
        for warning in report.warnings:
            kinds[re.sub(r"'.*?'|\d[\d,]*", "", warning)].append((file, warning))
    lines = []
    for alike in kinds.values():
        lines += [f"{file}: {warning}" for file, warning in alike[:_LIKE_WARNINGS_SHOWN]]
        if others := dict(alike[_LIKE_WARNINGS_SHOWN:]):
            lines[-1] += f" The same applies to {_some(list(others))}."
    return lines


def doubts_about_columns(reports: Reports, has_sides: bool) -> list[str]:
    """Warn if the files' endpoint columns have different names.

    Their order matters only in a bipartite graph.
    """
    examples: dict[tuple[str, ...], str] = {}
    for file, report in reports.items():
        if titles := endpoint_titles(report):
            keys = list(map(column_key, titles))
            example = f"{' and '.join(titles)} in {file}"
            examples.setdefault(tuple(keys if has_sides else sorted(keys)), example)
    if len(examples) < 2:
        return []
    return [
        "The files were read by differently named columns: "
        f"{'; '.join(list(examples.values())[:_WAYS_SHOWN])}. If these hold different kinds of "
        "name, narrow the glob, or choose the columns with --columns."
    ]


def doubts_about_strays(reports: Reports, apart: list[str]) -> list[str]:
    """Warn of files that may not belong. `apart` lists those that share no node with another."""
    groups = list(_by_way(reports).values())
    # Such as a README.
    unlike_any = {files[0] for files in groups if len(files) == 1}
    strays = [file for file in apart if reports[file].rows >= _SIZEABLE_ROWS or file in unlike_any]
    if not strays:
        return []
    return [
        f"{listed(strays)} share{'s' * (len(strays) == 1)} no node with any other file. If a file "
        "names its nodes in another way, or is not an edge list, narrow the glob."
    ]


def _by_way(reports: Reports) -> dict[str, list[str]]:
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
    return groups


def _some(files: list[str]) -> str:
    if len(files) <= 2:
        return " and ".join(files)
    return f"{len(files):,} files from {files[0]} to {files[-1]}"
