"""Reads KONECT's `out.*` files, whose rows are two nodes and an optional weight and time."""

import re
from dataclasses import replace

import numpy as np

from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.formats.matrices import numbered_edges
from oodlink.io.readers.formats.numbered_rows import node_pairs, numbered_rows
from oodlink.io.readers.report import Request
from oodlink.io.readers.tables.table import Rows, Table
from oodlink.io.readers.values import parse_numbers

_SIZES = rb"\s*%.*?[\r\n]\s*%[ \t]*\d+[ \t]+(\d{1,99})[ \t]+(\d{1,99})[ \t]*[\r\n]"


def read_konect(contents: Contents, request: Request) -> EdgeList:
    text = contents.text(request)
    kind, rows = text[:200].lstrip(b"% \t\r\n").split()[:2], numbered_rows(text, request.report)
    is_bipartite = bool(request.options.bipartite) or b"bip" in kind
    if b"dynamic" in kind and len(rows) and rows.widths.min() > 2:
        rows = _without_removed(rows, b"sym" in kind, request)
    width = min(int(rows.widths.max(initial=2)), 4)
    header = ["source", "target", "weight", "time"][:width]
    table = Table(header, width, len(rows), rows.column, rows.place)
    if sizes := re.match(_SIZES, text[:1000]):
        shape = int(sizes[1]), int(sizes[2])
        edges = numbered_edges(node_pairs(rows, shape), shape, 1, is_bipartite)
    else:
        edges = EdgeList.from_columns(table.names(0), table.names(1))
        edges = edges.on_two_sides() if is_bipartite else edges
    edges = replace(edges, is_directed=b"asym" in kind, is_undirected=b"sym" in kind)
    return edges.with_values(table, request, 0, 1)


def _without_removed(rows: Rows, is_symmetric: bool, request: Request) -> Rows:
    """In a dynamic network, -1 removes a link. What was added after that stays."""
    pairs = EdgeList.from_columns(rows.column(0), rows.column(1)).pairs
    _, links = np.unique(np.sort(pairs) if is_symmetric else pairs, axis=0, return_inverse=True)
    links, is_removal = links.ravel(), parse_numbers(rows.column(2), rows.place) < 0
    times = (
        parse_numbers(rows.column(3), rows.place, "time") if rows.widths.min() > 3 else rows.numbers
    )
    ranks, last_removal = np.argsort(np.argsort(times, kind="stable")), np.full(len(rows), -1)
    np.maximum.at(last_removal, links[is_removal], ranks[is_removal])
    if not (stays := ranks > last_removal[links]).all():
        request.report.warnings.append(
            f"Links are removed by -1 in {is_removal.sum():,} of the rows. The graph has only the "
            "links that are there at the end."
        )
    return rows.select(stays)
