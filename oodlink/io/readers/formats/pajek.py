"""Reads Pajek's `.net` files.

NetworkX's reader merges nodes that share a label, and drops the sections that are lists.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import counting_names, mask, texts
from oodlink.io.readers.declared_nodes import labels_or_ids
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.numbered_rows import are_counts, node_ids, node_pairs, without_comments
from oodlink.io.readers.request import Request
from oodlink.io.readers.size_limits import require_node_count
from oodlink.io.readers.tables.splitting import BLANKS, split_rows
from oodlink.io.readers.tables.table import Rows
from oodlink.io.readers.text import as_utf8, split_lines
from oodlink.io.readers.values import parse_numbers
from oodlink.utils.errors import InputError


def read_pajek(contents: Contents, request: Request) -> EdgeList:
    text = as_utf8(contents.data, request.options, request.report)
    rows = without_comments(split_rows(split_lines(text), BLANKS, b'"' in text), request.report)
    starts = np.flatnonzero(mask(pc.starts_with(rows.column(0), "*"))).tolist()
    names, first_side, pairs, weights = None, 0, [np.empty((0, 2), np.int32)], [np.empty(0)]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        (title, *sizes), body = rows.row(start), rows.select(slice(start + 1, end))
        title = title.lower()
        if title == "*network" and names is None:
            continue
        if title == "*vertices" and names is None and sizes and are_counts(sizes):
            require_node_count(count := int(sizes[0]))
            first_side = int(sizes[1]) if len(sizes) > 1 else 0
            names = _names(body, count, request)
        elif title in ("*partition", "*vector", "*permutation", "*cluster"):
            break
        elif names is None or title not in _SECTIONS:
            raise InputError(
                f"{rows.place(start)} is not understood. Pajek needs one *Vertices with a count, "
                "then *Edges, *Arcs, *Edgeslist, *Arcslist or *Matrix."
            )
        else:
            body = _SECTIONS[title](body, first_side)
            pairs.append(node_pairs(body, (count, count)))
            if request.options.min_weight is not None:
                given = pc.replace_substring_regex(body.column(2), "^$", "1")
                weights.append(parse_numbers(given, body.place))
    if names is None:
        raise InputError("it has no *Vertices line. For a list of edges, use --format delimited.")
    sides = np.arange(count) >= first_side if first_side else None
    all_weights = None if request.options.min_weight is None else np.concatenate(weights)
    return EdgeList(names, np.concatenate(pairs), all_weights, sides=sides)


def _names(body: Rows, count: int, request: Request) -> pa.Array:
    ids = counting_names(count, 1)
    if len(body) == 0:
        return ids
    labels = np.full(count, "", object)
    labels[node_ids(body, body.column(0), count)] = body.column(1).to_pylist()
    return texts(labels_or_ids(labels.tolist(), ids.to_pylist(), request.report))


def _from_pairs(body: Rows, first_side: int) -> Rows:
    return body


def _from_lists(body: Rows, first_side: int) -> Rows:
    lists = zip(body.numbers, map(body.row, range(len(body))), strict=True)
    found = [(number, [row[0], other]) for number, row in lists for other in row[1:]]
    return Rows.from_lists([row for _, row in found], [number for number, _ in found])


def _from_matrix(body: Rows, first_side: int) -> Rows:
    found = [
        (body.numbers[i], [str(i + 1), str(first_side + j + 1), value])
        for i in range(len(body))
        for j, value in enumerate(body.row(i))
        if value.strip("0.")
    ]
    return Rows.from_lists([row for _, row in found], [number for number, _ in found])


_SECTIONS = {
    "*edges": _from_pairs,
    "*arcs": _from_pairs,
    "*edgeslist": _from_lists,
    "*arcslist": _from_lists,
    "*matrix": _from_matrix,
}
