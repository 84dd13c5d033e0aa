"""Reads Pajek's `.net` files.

NetworkX's reader merges nodes that share a label, and drops the sections that are lists.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import counting_names, matches
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.formats.declared_nodes import labels_or_ids
from oodlink.io.readers.formats.numbered_rows import are_counts, node_ids, node_pairs, numbered_rows
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_node_count
from oodlink.io.readers.tables.table import Rows
from oodlink.io.readers.values import NUMBER, parse_numbers
from oodlink.utils.errors import InputError

_SECTIONS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")


def read_pajek(contents: Contents, request: Request) -> EdgeList:
    rows = numbered_rows(contents.text(request), request.report)
    starts = np.flatnonzero(matches(rows.column(0), r"^\*")).tolist()
    names, first_side, is_directed, relations = None, 0, False, set()
    parts = [(np.empty((0, 2), np.int32), np.empty(0))]
    both_ways: list[tuple[np.ndarray, np.ndarray]] = []
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        (title, *sizes), body = rows.row(start), rows.select(slice(start + 1, end))
        title = title.lower()
        if title == "*network" and names is None:
            continue
        if title == "*vertices" and names is None and sizes and are_counts(sizes):
            require_node_count(count := int(sizes[0]), len(rows.cells))
            first_side = int(sizes[1]) if len(sizes) > 1 else 0
            names = _names(body, count, request)
        elif title in ("*partition", "*vector", "*permutation", "*cluster"):
            break
        elif names is None or title not in _SECTIONS:
            raise InputError(
                f"{rows.place(start)} is not understood. Pajek needs one *Vertices with a count, "
                "then *Edges, *Arcs, *Edgeslist, *Arcslist or *Matrix."
            )
        elif len(body):
            parts.append(_section(title, body, count, first_side))
            is_directed |= title.startswith("*arcs")
            both_ways += [parts[-1]] * title.startswith("*edges")
            relations.add(tuple(sizes))
    if names is None:
        raise InputError("it has no *Vertices line. For a list of edges, use --format delimited.")
    if len(relations) > 1:
        request.report.holds["relations"] = f"{len(relations):,} types of link in its sections"
    is_undirected = len(both_ways) == len(parts) - 1
    if request.options.keeps_direction and not is_undirected:
        parts += [(pairs[:, ::-1], weights) for pairs, weights in both_ways]
    pairs, weights = map(np.concatenate, zip(*parts, strict=True))
    sides = np.arange(count) >= first_side if first_side else None
    return EdgeList(
        names, pairs, weights, sides=sides, is_directed=is_directed, is_undirected=is_undirected
    )


def _names(body: Rows, count: int, request: Request) -> pa.Array:
    labels = np.full(count, "", object)
    labels[node_ids(body.column(0), body.place, count)] = body.column(1).to_pylist()
    return labels_or_ids(labels.tolist(), counting_names(count, 1), request.report)


def _section(title: str, body: Rows, count: int, first_side: int) -> tuple[np.ndarray, np.ndarray]:
    """Its pairs and their weights."""
    if title in ("*edges", "*arcs"):
        # Options such as `c Blue` may stand in place of the weight.
        given = pc.if_else(matches(body.column(2), NUMBER.pattern), body.column(2), "1")
        return node_pairs(body, (count, count)), parse_numbers(given, body.place)
    owners, cells = body.cells_from(int(title != "*matrix"))

    def place(k: int) -> str:
        return body.place(owners[k])

    if title != "*matrix":
        firsts = node_ids(body.column(0), body.place, count)[owners]
        return np.column_stack([firsts, node_ids(cells, place, count)]), np.ones(len(owners))
    shape = first_side or count, count - first_side
    if len(values := parse_numbers(cells, place)) != shape[0] * shape[1]:
        raise InputError(
            f"its matrix has {len(values):,} numbers, not {shape[0]:,} by {shape[1]:,}."
        )
    return np.argwhere(values.reshape(shape)) + np.array([0, first_side]), values[values != 0]
