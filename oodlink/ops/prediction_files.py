"""The files of a prediction, for the command and the flows alike."""

import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oodlink.data.holdouts.windows import Windows
from oodlink.graph import Graph
from oodlink.graph.links import distinct_links
from oodlink.io.readers.file_patterns import matching_files, would_match
from oodlink.io.readers.link_lists import relation_named
from oodlink.io.readers.list_files import read_list
from oodlink.io.readers.node_lists import read_excluded_nodes, read_nodes
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.pair_lists import read_exclusions
from oodlink.io.readers.query_lists import read_queries
from oodlink.io.readers.reading import Reading
from oodlink.io.writers import require_page_path, require_table_path
from oodlink.prediction.directed_scope import scope_for
from oodlink.prediction.request import kind_named, on_side
from oodlink.prediction.scope import Scope, requested_rows
from oodlink.utils.errors import InputError, OodlinkWarning
from oodlink.utils.files import expanded

File = str | Path


def require_outputs(out: Path, report: Path | None, *inputs: File | None) -> None:
    """Refuse places that cannot be written, or that are read, before any work is done."""
    require_table_path(out)
    if report is not None:
        require_page_path(report)
    for output in (path for path in (out, report) if path and str(path) != "-"):
        if any(_is_read(output, str(given)) for given in inputs if given):
            raise InputError(
                f"{output} would replace an input, or become one. Choose another name."
            )


def read_scope(
    graph: Graph,
    of_graph: ReadOptions,
    out: Path,
    *,
    top: int | None,
    per_node: int | None,
    search: str,
    nodes: File | None,
    exclude: File | None,
    skip_unknown: bool,
    exclude_columns: str | None = None,
    repeats: bool = False,
    relation: str | None = None,
    queries: File | None = None,
    target_kind: str | None = None,
    exclude_nodes: File | None = None,
    side: int | None = None,
) -> Scope:
    """Refused if it leaves nothing to predict, or more rows than `out` can hold."""
    listed = barred = None
    if nodes is not None:
        reader = partial(read_nodes, skip_unknown=skip_unknown)
        listed = read_list(reader, nodes, graph, of_graph, "nodes")
    listed = on_side(graph, listed, side)
    if exclude is not None:
        barred = _excluded_pairs(str(exclude), graph, of_graph, exclude_columns)
    k = requested_rows(top, per_node, search)
    asked, only = None, None if relation is None else relation_named(graph, relation)
    if queries is not None:
        of_queries = partial(read_queries, skip_unknown=skip_unknown)
        asked = read_list(of_queries, queries, graph, of_graph, "query")
    filters: dict[str, Any] = {"relation": only, "target_kind": kind_named(graph, target_kind)}
    if exclude_nodes is not None:
        filters["left_out"] = read_list(
            read_excluded_nodes, exclude_nodes, graph, of_graph, "exclude-nodes"
        )
    scope = scope_for(graph, k, top is None, listed, barred, search, repeats, asked, **filters)
    scope.require_open_pairs()
    require_table_path(out, sum(part.rows for part in scope.parts()))
    return scope


def forecast_request(
    read: Reading,
    of_graph: ReadOptions,
    out: Path,
    horizon: str,
    as_of: str | None,
    links: str,
    **rows: Any,
) -> dict[str, Any]:
    """The arguments of `LinkPredictor.forecast`. `rows` are those of `read_scope`."""
    require_times(read)
    # The forecast itself gives any warning about the horizon.
    with warnings.catch_warnings(action="ignore", category=OodlinkWarning):
        past = Windows.of(read.graph, horizon, as_of).cut(0).graph
    scope = read_scope(past, of_graph, out, **rows, repeats=links == "any")
    when = {"graph": read.graph, "horizon": horizon, "as_of": as_of, "links": links}
    return scope.as_arguments() | when


def require_times(read: Reading) -> None:
    """Unlike the graph, the reading knows which columns there were."""
    if read.graph.times is None:
        report = read.report
        found = (
            f"its endpoints are columns {' and '.join(report.columns)}"
            if report.columns
            else f"its format is {report.format}"
        )
        hint = f" They are {report.holds['times']}." if "times" in report.holds else ""
        raise InputError(
            f"A forecast needs the time of each event, and no times were found: {found}, and no "
            f"other column was read as a time.{hint} Name them with --time-column, or use "
            "`predict`, which needs none."
        )


def report_title(graph: str) -> str:
    return f"The likeliest missing links of {'stdin' if graph == '-' else Path(graph).name}"


def _excluded_pairs(
    pattern: str, graph: Graph, of_graph: ReadOptions, columns: str | None
) -> np.ndarray:
    files = matching_files(pattern)
    reader = partial(read_exclusions, is_one_of_many=len(files) > 1)
    lists = [read_list(reader, file, graph, of_graph, "exclude", columns=columns) for file in files]
    pairs = distinct_links(graph, np.concatenate(lists))
    if len(files) > 1 and len(pairs) == 0:
        message = f"No row of {pattern} could be a link of the graph, so nothing is excluded."
        warnings.warn(message, OodlinkWarning, stacklevel=2)
    return pairs


def _is_read(output: Path, given: str) -> bool:
    # Two names can be one file: through a hard link, or on a disk that ignores case.
    is_same = output.exists() and expanded(given).exists() and output.samefile(expanded(given))
    return is_same or would_match(given, output)
