"""Reading the links of a split that the user brings, which the graph does not have."""

import os
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from oodlink.graph import Graph
from oodlink.io.readers.cells import matches, texts
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.file_patterns import matching_files
from oodlink.io.readers.known_names import graph_request, node_names
from oodlink.io.readers.link_lists import LinkColumns, link_columns
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.pair_lists import link_ids, row_fault
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.labels import read_labels
from oodlink.io.readers.rules.weights import read_weights
from oodlink.io.readers.sources import naming_faults, open_source
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError


class GivenLinks(NamedTuple):
    """Rows of ids, in the order given.

    Attributes:
        negatives: The rows that a label says are no links.
        unknown: How many more links there were, which name a node or a relation that the graph
            lacks, or join a node to itself. No model can find those.
    """

    links: np.ndarray
    negatives: np.ndarray
    unknown: int


def read_given_links(source: Any, graph: Graph, options: ReadOptions | None = None) -> GivenLinks:
    """`source` may be a glob, whose files are joined."""
    if isinstance(source, GivenLinks):
        return source
    files = matching_files(os.fspath(source)) if isinstance(source, str | os.PathLike) else [source]
    links, negatives, unknown = zip(*(_read(file, graph, options) for file in files), strict=True)
    return GivenLinks(np.vstack(links), np.vstack(negatives), sum(unknown))


def _read(source: Any, graph: Graph, options: ReadOptions | None) -> GivenLinks:
    """The graph's columns may not be this file's, as when that is SIF and this a table."""
    try:
        return _read_with(source, graph, options)
    except InputError as error:
        if options is None or not (options.columns or options.relation_column) or source == "-":
            raise
        with suppress(InputError):
            return _read_with(
                source, graph, replace(options, columns=None, relation_column=None, symmetric=None)
            )
        raise error from None


def _read_with(source: Any, graph: Graph, options: ReadOptions | None) -> GivenLinks:
    request = graph_request(graph, options)
    with naming_faults(source):
        if isinstance(table := open_source(source, request), EdgeList):
            table, request = _as_table(table, request.options), graph_request(graph, None)
        if table.length == 0:
            raise InputError("it has no links.")
        columns = link_columns(table, graph, request)
        links = link_ids(table, columns, graph, table.names)
        is_link, is_kept = _labels_and_filter(table, columns, request)
        is_usable = (links >= 0).all(axis=1) & (links[:, 0] != links[:, 1])
        if not (is_link & is_kept).any():
            raise InputError("every row is false, or has too small a weight.")
        if not (is_usable & is_link & is_kept).any():
            row, known = int((is_link & is_kept).argmax()), node_names(graph).to_pylist()
            fault = row_fault(table, columns, links, row, graph, known)
            raise InputError(f"no row could be a link of the graph: {table.place(row)} {fault}")
    request.report.raise_warnings()
    unknown = int((is_link & is_kept & ~is_usable).sum())
    return GivenLinks(links[is_usable & is_link & is_kept], links[is_usable & ~is_link], unknown)


def _labels_and_filter(
    table: Table, columns: LinkColumns, request: Request
) -> tuple[np.ndarray, np.ndarray]:
    """Whether each row's label is true, and whether the graph's reading would have kept the row."""
    others, options = [k for k in range(table.width) if k not in columns.ends], request.options
    is_link, label = read_labels(table, [k for k in others if k != columns.relation], request)
    is_kept = np.ones(table.length, bool)
    if options.signed and columns.relation is not None:
        is_kept = ~matches(table.column(columns.relation), r"^[+-]?0*([.,]0*)?$")
    # A sign is also a weight. A file without any is taken as filtered already.
    rest = [k for k in others if k != label and (options.signed or k != columns.relation)]
    if rest and options.min_weight is not None:
        weights = read_weights(table, rest, request)
        assert weights is not None
        is_kept &= (np.abs(weights) if options.signed else weights) >= options.min_weight
    return np.ones(table.length, bool) if is_link is None else is_link, is_kept


def _as_table(edges: EdgeList, options: ReadOptions) -> Table:
    """The edges of a graph file, as the table that `predict` would write."""
    if edges.is_link is not None:
        edges = edges.select(edges.is_link)
    if edges.weights is not None and options.reads_weights:
        sizes = np.abs(edges.weights) if options.signed else edges.weights
        is_heavy = sizes >= (-np.inf if options.min_weight is None else options.min_weight)
        edges = edges.select(is_heavy & ((sizes > 0) | (not options.signed)))
    cells = {
        "source": edges.names.take(edges.pairs[:, 0]),
        "target": edges.names.take(edges.pairs[:, 1]),
    }
    if edges.relations is not None:
        cells["relation"] = texts(edges.relations)
    elif options.signed and edges.weights is not None:
        cells["relation"] = texts(np.where(edges.weights > 0, "+", "-"))
    columns = list(cells.values())
    return Table(
        list(cells), len(cells), len(edges.pairs), columns.__getitem__, lambda k: f"edge {k + 1}"
    )
