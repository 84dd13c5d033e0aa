"""Reads Matrix Market (`.mtx`) files.

SciPy's reader refuses the banner that Network Repository writes, sets memory aside for as many
entries as a header claims, and has crashed on cut files.
"""

from dataclasses import replace

import numpy as np

from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.formats.matrices import entry_edges, matrix_edges
from oodlink.io.readers.formats.numbered_rows import are_counts, node_pairs, numbered_rows
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_node_count
from oodlink.io.readers.values import parse_numbers
from oodlink.utils.errors import InputError


def read_matrix_market(contents: Contents, request: Request) -> EdgeList:
    text = contents.text(request)
    banner = b"".join(text[:1000].lstrip().splitlines()[:1]).lower()
    rows = numbered_rows(text, request.report)
    if b"matrixmarket" not in banner or len(rows) == 0:
        raise InputError(
            "it lacks the line %%MatrixMarket or the sizes below it. If it is a plain list of "
            "edges, use --format delimited."
        )
    is_dense, sizes = b"array" in banner, rows.row(0)
    if len(sizes) != 3 - is_dense or not are_counts(sizes):
        raise InputError(f"{rows.place(0)} must give the numbers of rows, columns and entries.")
    shape, body = (int(sizes[0]), int(sizes[1])), rows.select(slice(1, None))
    require_node_count(max(shape))
    is_folded = b"symmetric" in banner or b"hermitian" in banner
    if is_folded and request.options.bipartite:
        raise InputError("its matrix is symmetric, so --bipartite cannot tell the sides.")
    if is_folded and shape[0] != shape[1]:
        raise InputError(
            f"its matrix is said to be symmetric, but is {shape[0]:,} by {shape[1]:,}."
        )
    if is_dense:
        expected = shape[0] * (shape[0] + 1) // 2 if is_folded else shape[0] * shape[1]
    else:
        expected = int(sizes[2])
    if len(body) != expected:
        raise InputError(
            f"{rows.place(0)} declares {expected:,} entries, but {len(body):,} follow. The file "
            "may be cut short."
        )
    first, values = 0 if is_dense else 2, np.ones(len(body))
    if b"pattern" not in banner and (body.widths > first).any():
        values = parse_numbers(body.column(first), body.place)
    if b"complex" in banner:
        values = np.hypot(values, parse_numbers(body.column(first + 1), body.place))
        request.report.notes.append("The weight of a complex entry is its absolute value.")
    if is_dense and not is_folded:
        return matrix_edges(values.reshape(shape, order="F"), 1, request)
    pairs = np.column_stack(np.triu_indices(shape[0])) if is_dense else node_pairs(body, shape)
    return replace(entry_edges(pairs, values, shape, 1, request), is_undirected=is_folded)
