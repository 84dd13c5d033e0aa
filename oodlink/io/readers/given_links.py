"""Reading the links of a split that the user brings, which the graph does not have."""

import os
from typing import Any, NamedTuple

import numpy as np

from oodlink.graph import Graph
from oodlink.io.readers.file_patterns import matching_files
from oodlink.io.readers.known_names import graph_request, node_names
from oodlink.io.readers.link_lists import link_columns
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.pair_lists import link_ids, open_table, row_fault
from oodlink.io.readers.rules.labels import read_labels
from oodlink.io.readers.sources import naming_faults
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
    request = graph_request(graph, options)
    with naming_faults(source):
        table = open_table(source, request)
        if table.length == 0:
            raise InputError("it has no links.")
        columns = link_columns(table, graph, request)
        links = link_ids(table, columns, graph, table.names)
        others = [k for k in range(table.width) if k not in (*columns.ends, columns.relation)]
        is_link, _ = read_labels(table, others, request)
        is_link = np.ones(len(links), bool) if is_link is None else is_link
        is_usable = (links >= 0).all(axis=1) & (links[:, 0] != links[:, 1])
        if not (is_usable & is_link).any():
            known = node_names(graph).to_pylist()
            fault = row_fault(table, columns, links, 0, graph, known) if is_link[0] else "is false."
            raise InputError(f"no row could be a link of the graph: {table.place(0)} {fault}")
    request.report.raise_warnings()
    unknown = int((is_link & ~is_usable).sum())
    return GivenLinks(links[is_usable & is_link], links[is_usable & ~is_link], unknown)
