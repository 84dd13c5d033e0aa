"""Converts adjacency matrices to edge lists, with or without names for their rows and columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from oodlink.io.readers.cells import counting_names, is_empty, shown, text_of, texts
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList, NoEdgesError
from oodlink.io.readers.formats.delimited import read_delimited
from oodlink.io.readers.formats.workbook import is_workbook, read_workbook
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_cell_count, require_node_count
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.values import is_value, parse_numbers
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
            require_sound_indices(matrix)
        entries = matrix.tocoo()
        pairs, weights = np.column_stack([entries.row, entries.col]), entries.data
    return entry_edges(pairs, weights, matrix.shape, first_name, request)


def require_sound_indices(matrix: Any) -> None:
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
    if has_sides := shape[0] != shape[1] or bool(request.options.bipartite):
        request.report.notes.append("Rows are one side, and columns the other.")
    # A caller's own matrix has been given its memory already.
    edges = numbered_edges(pairs, shape, first, has_sides, request.report.format != "scipy")
    return replace(edges, weights=weights)


def numbered_edges(
    pairs: np.ndarray, shape: tuple[int, int], first: int, has_sides: bool, is_file: bool = True
) -> EdgeList:
    """The nodes are named by counting from `first`, on each side if there are two."""
    if is_file:
        require_node_count(sum(shape) if has_sides else max(shape), 2 * len(pairs))
    if not has_sides:
        return EdgeList(counting_names(max(shape), first), pairs)
    names = pa.concat_arrays([counting_names(count, first) for count in shape])
    return EdgeList(names, pairs + np.array([0, shape[0]]), sides=np.repeat([False, True], shape))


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


def read_adjacency(contents: Contents, request: Request) -> EdgeList:
    is_sheet = is_workbook(contents.data)
    read_table = read_workbook if is_sheet else read_delimited
    options = replace(request.options, header=False, columns=("1", "2"))
    table = read_table(contents, Request(options, request.report))
    request.report.header = request.report.header_reason = None
    if table.length == 0:
        raise NoEdgesError("it has no edges.")
    require_cell_count(table.width * table.length, contents.packed_bytes)
    columns = list(map(table.column, range(table.width)))
    # A matrix may stand anywhere on its sheet.
    while is_sheet and len(columns) > 2 and is_empty(columns[0]).all():
        del columns[0]
    request.report.warnings += _doubts_about_lengths(columns)
    top = [column[0].as_py() for column in columns]
    if not request.options.header and is_value(top[0]):
        return matrix_edges(_numbers(columns, 0, table), 1, request)
    left = columns[0][1:].to_pylist()
    if top[0] and len(left) == len(top) and _are_entries(left):
        return named_matrix_edges(_numbers(columns, 1, table), top, top, request)
    # R leaves the corner out, so that its top row ends a cell early.
    top = top[:-1] if top[0] and not top[-1] else top[1:]
    return named_matrix_edges(_numbers(columns[1:], 1, table), left, top, request)


def _doubts_about_lengths(columns: list[pa.Array]) -> list[str]:
    """Rows of a matrix are of one length, form a triangle, or have gaps where the zeros are."""
    is_filled = ~np.column_stack(list(map(is_empty, columns)))[1:]
    steps = np.diff(is_filled.sum(axis=1))
    if (is_filled[:, 1:] > is_filled[:, :-1]).any() or (steps >= 0).all() or (steps <= 0).all():
        return []
    return [
        "The rows differ in length, but were read as a matrix. If each is a node and its "
        "neighbours, use --format adjlist."
    ]


def _are_entries(cells: list[str]) -> bool:
    """Whether a first column is part of the matrix. Rows may be named by distinct whole numbers."""
    could_name_rows = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    return all(is_value(cell or "0") for cell in cells) and not could_name_rows


def _numbers(columns: list[pa.Array], first_row: int, table: Table) -> np.ndarray:
    filled = (texts([cell or "0" for cell in c[first_row:].to_pylist()]) for c in columns)
    return np.column_stack([parse_numbers(c, lambda k: table.place(k + first_row)) for c in filled])
