"""Reading a graph from a file, a data set's name or a Python object."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oodlink.graph import Graph
from oodlink.io.readers.edge_list import build_graph
from oodlink.io.readers.objects import is_iterable_of_rows
from oodlink.io.readers.ogb_sets import is_ogb_name, training_files
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.own_labels import with_own_labels
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.request import Request
from oodlink.io.readers.sources import naming_faults, open_source
from oodlink.io.readers.tables.edges import table_edges
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.weight_warnings import doubts_about_minimum
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded

_MAY_BE_BIPARTITE = (
    "No name is in both endpoint columns. If they are two kinds of node, use --bipartite."
)


@dataclass(frozen=True)
class Reading:
    graph: Graph
    report: ReadReport

    def lines(self) -> list[str]:
        """The graph's size, and how it was read."""
        return [size_line(self.graph), *self.report.lines()]

    def doubts(self) -> list[str]:
        """What to warn of before a model learns from the graph."""
        if self.report.columns_are_disjoint and self.graph.sides is None:
            return [*self.report.warnings, _MAY_BE_BIPARTITE]
        return self.report.warnings


def size_line(graph: Graph) -> str:
    return f"{graph.num_nodes:,} nodes, {graph.num_edges:,} edges."


def read_source(source: Any, options: ReadOptions | None = None) -> Reading:
    """`read_graph`, with a report of what was decided and dropped."""
    options = options or ReadOptions()
    read = read_part(source, options)
    read.report.warnings += doubts_about_minimum(options.min_weight, read.report)
    return read


def read_part(source: Any, options: ReadOptions) -> Reading:
    """`read_source`, without the warnings that only hold of a whole graph."""
    if isinstance(source, Graph):
        return Reading(source, ReadReport(format="graph", rows=source.num_edges))
    request = Request(options)
    with naming_faults(source):
        if is_iterable_of_rows(source):
            # They are gone through twice, which an iterator does not allow.
            source = list(source)
        found = open_source(source, request)
        if isinstance(found, Table):
            found = table_edges(found, request)
        elif request.options.columns is not None:
            request.report.warnings.append("--columns has no effect, since this is not a table.")
        graph = build_graph(found, request.options, request.report)
        return Reading(with_own_labels(graph, source, found.columns), request.report)


def read_graph(
    source: Any,
    *,
    format: str | None = None,
    columns: tuple[str, str] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    comments: bool | None = None,
    weight_column: str | None = None,
    min_weight: float | None = None,
    time_column: str | None = None,
    bipartite: bool = False,
    sheet: str | None = None,
    key: str | None = None,
) -> Graph:
    """Read an undirected graph, folding direction, repeats and self-loops away.

    Nodes are ordered by side, length of name, and name, whatever the order of the rows.

    Args:
        source: A path, `-` for standard input, an OGB name such as `ogbl-ddi`, a list or array of
            pairs, a DataFrame, a SciPy matrix, or a NetworkX, DGL or PyG graph.
        format: Such as `delimited`, `xlsx` or `adjacency`. By default, the content decides, as it
            does for every argument that is left out.
        columns: The two endpoint columns, by name or by number from 1.
        header: Whether the first row names the columns.
        separator: Its text, or `tab`, `comma`, `semicolon`, `pipe` or `space`.
        encoding: Such as `cp1251`.
        comments: Whether lines that start with `#` or `%` are comments.
        weight_column: What `min_weight` applies to.
        min_weight: Rows with a smaller weight are dropped.
        time_column: When each edge appeared.
        bipartite: The first endpoint column is one side, and the second the other.
        sheet: The sheet of a workbook, by name or by number from 1.
        key: The array in a `.mat` or `.npz` file, the file in an archive, or `FILE/ARRAY`.
    """
    options = ReadOptions(
        format=format,
        columns=columns,
        header=header,
        separator=separator,
        encoding=encoding,
        comments=comments,
        weight_column=weight_column,
        min_weight=min_weight,
        time_column=time_column,
        bipartite=bipartite,
        sheet=sheet,
        key=key,
    )
    read = read_source(source, options)
    read.report.raise_warnings()
    return read.graph


def source_fingerprint(source: str | Path) -> str:
    """A hash of the content of a file or an OGB data set, for cache keys."""
    with naming_faults(source):
        paths = training_files(str(source)).values() if is_ogb_name(source) else [Path(source)]
        digest = hashlib.sha256()
        for path in map(expanded, paths):
            if str(source) == "-" or (path.exists() and not path.is_file()):
                raise InputError("it is read more than once here, so it must be a plain file.")
            with path.open("rb") as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())
        return digest.hexdigest()
