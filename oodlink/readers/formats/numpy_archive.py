"""`.npz` files: a SciPy sparse matrix, a dense matrix, or an array of pairs."""

import io

import numpy as np

from oodlink.errors import InputError
from oodlink.readers.contents import Contents
from oodlink.readers.edge_list import EdgeList
from oodlink.readers.matrices import choose_array, matrix_edges
from oodlink.readers.size_limits import require_node_count
from oodlink.readers.tables.records import array_table
from oodlink.readers.tables.table import Request, Table

_CSR_PARTS = ("data", "indices", "indptr")


def read_numpy_archive(contents: Contents, request: Request) -> EdgeList | Table:
    import scipy.sparse

    arrays = np.load(io.BytesIO(contents.data), allow_pickle=False)
    if isinstance(arrays, np.ndarray):
        return _read_array(arrays, request)
    if {"format", "shape", "data"} <= set(arrays):
        require_node_count(int(arrays["shape"].max()))
        return matrix_edges(scipy.sparse.load_npz(io.BytesIO(contents.data)), 0, request)
    if request.options.key is None and "adj_indptr" in arrays:
        # The layout in which Cora-ML and its kin are shared.
        require_node_count(int(arrays["adj_shape"].max()))
        parts = tuple(arrays[f"adj_{part}"] for part in _CSR_PARTS)
        return matrix_edges(scipy.sparse.csr_array(parts, tuple(arrays["adj_shape"])), 0, request)
    key = choose_array(list(arrays), request)
    try:
        array = arrays[key]
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise InputError(f"{key!r} is a pickle, which can run code. Save plain arrays.") from None
    return _read_array(array, request)


def _read_array(array: np.ndarray, request: Request) -> EdgeList | Table:
    if array.ndim == 2 and array.shape != (2, 2) and 2 in array.shape:
        return array_table(array if array.shape[1] == 2 else array.T)
    return matrix_edges(array, 0, request)
