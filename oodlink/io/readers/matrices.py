"""Converts adjacency matrices to edge lists."""

from typing import Any

import numpy as np
import pyarrow as pa

from oodlink.io.readers.cells import counting_names
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.request import Request
from oodlink.io.readers.size_limits import require_node_count
from oodlink.utils.errors import InputError


def matrix_edges(matrix: Any, first_name: int, request: Request) -> EdgeList:
    """The edges of a dense or a SciPy matrix: one for each entry that is not zero."""
    if len(matrix.shape) != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"it holds {matrix.dtype} of shape {matrix.shape}, not a real matrix.")
    require_node_count(max(matrix.shape))
    if isinstance(matrix, np.ndarray):
        pairs, weights = np.argwhere(matrix), np.asarray(matrix)[matrix != 0]
    else:
        if hasattr(matrix, "check_format"):
            _require_sound_indices(matrix)
        entries = matrix.tocoo()
        pairs, weights = np.column_stack([entries.row, entries.col]), entries.data
    return entry_edges(pairs, weights, matrix.shape, first_name, request)


def _require_sound_indices(matrix: Any) -> None:
    """SciPy trusts the indices of a matrix from a file, and would write out of bounds."""
    matrix.check_format(full_check=True)
    # That skips a matrix which claims to be empty.
    if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
        raise InputError("its sparse matrix is damaged: the row pointers do not rise.")


def entry_edges(
    pairs: np.ndarray, weights: np.ndarray, shape: tuple[int, int], first: int, request: Request
) -> EdgeList:
    """The edges for a matrix's entries.

    Rows and columns are the same nodes, unless the matrix is not square or is read as bipartite.
    """
    if np.isnan(weights).any():
        raise InputError("the matrix holds NaN. Use 0 where there is no edge.")
    if not (is_edge := weights != 0).all():
        request.report.notes.append(f"{(~is_edge).sum():,} stored zeros are not edges.")
        pairs, weights = pairs[is_edge], weights[is_edge]
    request.report.notes.append(f"Nodes are numbered from {first}.")
    rows, columns = shape
    names = counting_names(rows, first)
    if rows == columns and not request.options.bipartite:
        return EdgeList(names, pairs, weights)
    request.report.notes.append("Rows are one side, and columns the other.")
    names = pa.concat_arrays([names, counting_names(columns, first)])
    sides = np.repeat([False, True], shape)
    return EdgeList(names, pairs + np.array([0, rows]), weights, sides=sides)
