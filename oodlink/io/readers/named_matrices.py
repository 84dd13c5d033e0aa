"""Reads adjacency matrices that have row and column names, from a table or a DataFrame."""

from typing import Any

import numpy as np

from oodlink.io.readers.cells import shown, text_of, texts
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.matrices import matrix_edges
from oodlink.io.readers.request import Request
from oodlink.io.readers.tables.headers import is_value
from oodlink.utils.errors import InputError


def named_matrix_edges(
    matrix: np.ndarray, left: list[str], top: list[str], request: Request
) -> EdgeList:
    """The edges of a matrix with row and column names.

    The names decide whether rows and columns are the same nodes, or the sides of a bipartite graph.
    """
    if len(set(left) - {""}) < len(left) or len(set(top) - {""}) < len(top):
        raise InputError("the names along its top or left repeat, or one is missing.")
    request.report.warnings += _doubts_about_totals(matrix, left, top)
    pairs, weights = np.argwhere(matrix), matrix[matrix != 0]
    if not request.options.bipartite and _are_one_kind(left, top, request):
        position = {name: k for k, name in enumerate(dict.fromkeys(left + top))}
        pairs[:, 1] = np.array([position[name] for name in top], np.int64)[pairs[:, 1]]
        return EdgeList(texts(list(position)), pairs, weights)
    request.report.notes.append("Rows are one side, and columns the other.")
    pairs[:, 1] += len(left)
    return EdgeList(texts(left + top), pairs, weights, sides=np.repeat([False, True], matrix.shape))


def _doubts_about_totals(matrix: np.ndarray, left: list[str], top: list[str]) -> list[str]:
    """A pivot table's margins would be nodes that link to all others."""
    return [
        f"The last {kind}, {shown(names[-1])}, is the sum of the others, but was read as a node. "
        "If it is a total, remove it."
        for kind, lines, names in (("row", matrix, left), ("column", matrix.T, top))
        if len(lines) > 3 and lines[-1].all() and np.allclose(lines[-1], lines[:-1].sum(axis=0))
    ]


def _are_one_kind(left: list[str], top: list[str], request: Request) -> bool:
    """A cross-table of an edge list lacks the nodes that are only in the list's other column."""
    shared = sorted(set(left) & set(top))
    if len(shared) == len(left) == len(top):
        return True
    # Users and films may both be numbered from 1.
    if 2 * sum(not is_value(name) for name in shared) > min(len(left), len(top)):
        request.report.notes.append("A row and a column of the same name are one node.")
        return True
    if shared:
        request.report.warnings.append(
            f"{len(shared):,} of the names, such as {shown(shared[0])}, are both a row and a "
            "column, and were read as two nodes each. If that is right, use --bipartite. If not, "
            "give the matrix a row and a column for every node."
        )
    return False


def frame_matrix_edges(frame: Any, request: Request) -> EdgeList:
    """The edges of an adjacency matrix in a DataFrame. A missing value means no edge."""
    if _is_unnamed(frame.index) and frame.size and _starts_with_names(frame):
        frame = frame.set_index(frame.columns[0])
    try:
        matrix = frame.astype(float).fillna(0).to_numpy()
    except (TypeError, ValueError) as error:
        raise InputError(f"the cells of an adjacency matrix must be numbers ({error}).") from None
    if _is_unnamed(frame.index) and _is_unnamed(frame.columns):
        return matrix_edges(matrix, 0, request)
    left, top = (list(map(text_of, labels)) for labels in (frame.index, frame.columns))
    if len(left) == len(top) and not request.options.bipartite:
        left = top if _is_unnamed(frame.index) else left
        top = left if _is_unnamed(frame.columns) else top
    return named_matrix_edges(matrix, left, top, request)


def has_same_labels_twice(frame: Any) -> bool:
    """Whether a DataFrame's index and columns hold the same names, as an adjacency matrix's do."""
    is_square = len(frame.index) == len(frame.columns) > 2
    is_named = is_square and not _is_unnamed(frame.index) and not _is_unnamed(frame.columns)
    return is_named and set(frame.index) == set(frame.columns)


def _is_unnamed(labels: Any) -> bool:
    return type(labels).__name__ == "RangeIndex" and labels.name is None and labels.start == 0


def _starts_with_names(frame: Any) -> bool:
    """As a matrix does that pandas read from a file without `index_col`."""
    if frame.columns[0] == "Unnamed: 0" or isinstance(frame.iloc[0, 0], str):
        return True
    is_named = not _is_unnamed(frame.columns)
    return is_named and set(map(text_of, frame.iloc[:, 0])) == set(map(text_of, frame.columns[1:]))
