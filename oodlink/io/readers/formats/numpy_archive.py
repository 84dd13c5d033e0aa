"""Reads `.npz` files that hold a SciPy sparse matrix, a dense matrix, or an array of pairs."""

import io

import numpy as np

from oodlink.io.readers.arrays import load_arrays
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.matrices import matrix_edges
from oodlink.io.readers.request import Request
from oodlink.io.readers.size_limits import require_node_count
from oodlink.io.readers.tables.records import array_table
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError

_CSR_PARTS = ("data", "indices", "indptr")


def read_numpy_archive(contents: Contents, request: Request) -> EdgeList | Table:
    try:
        return _read_arrays(contents, request)
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise InputError("it holds a pickle, which can run code. Save plain arrays.") from None


def _read_arrays(contents: Contents, request: Request) -> EdgeList | Table:
    import scipy.sparse

    arrays = load_arrays(io.BytesIO(contents.data))
    if isinstance(arrays, np.ndarray):
        return _read_array(arrays, request)
    if {"format", "shape", "data"} <= set(arrays):
        require_node_count(int(arrays["shape"].max()))
        return matrix_edges(scipy.sparse.load_npz(io.BytesIO(contents.data)), 0, request)
    if contents.key.wanted is None and "adj_indptr" in arrays:
        # The layout in which Cora-ML and its kin are shared.
        require_node_count(int(arrays["adj_shape"].max()))
        parts = tuple(arrays[f"adj_{part}"] for part in _CSR_PARTS)
        return matrix_edges(scipy.sparse.csr_array(parts, tuple(arrays["adj_shape"])), 0, request)
    key = contents.key.choose_array(list(arrays))
    request.report.notes.append(f"The array is {key!r}.")
    return _read_array(arrays[key], request)


def _read_array(array: np.ndarray, request: Request) -> EdgeList | Table:
    if array.ndim == 2 and array.shape != (2, 2) and 2 in array.shape:
        return array_table(array if array.shape[1] == 2 else array.T)
    return matrix_edges(array, 0, request)
