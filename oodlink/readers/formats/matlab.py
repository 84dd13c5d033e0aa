"""MATLAB files, up to version 7."""

import io
import math

from oodlink.errors import InputError
from oodlink.readers.contents import Contents
from oodlink.readers.edge_list import EdgeList
from oodlink.readers.matrices import choose_array, matrix_edges
from oodlink.readers.size_limits import MAX_DENSE_CELLS, require_node_count
from oodlink.readers.tables.records import array_table
from oodlink.readers.tables.table import Request, Table


def read_matlab(contents: Contents, request: Request) -> EdgeList | Table:
    import scipy.io
    import scipy.sparse

    if contents.data.startswith(b"MATLAB 7.3"):
        raise InputError("it is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
    found = {
        name: (shape, kind)
        for name, shape, kind in scipy.io.whosmat(io.BytesIO(contents.data))
        if kind == "struct" or (kind not in ("char", "cell") and min(shape, default=0) > 1)
    }
    key = choose_array(found, request)
    shape, kind = found[key]
    require_node_count(max(shape))
    if kind not in ("sparse", "logical") and math.prod(shape) > MAX_DENSE_CELLS:
        raise InputError(f"its dense matrix has more than {MAX_DENSE_CELLS:,} cells, the limit.")
    matrix = scipy.io.loadmat(io.BytesIO(contents.data), variable_names=[key])[key]
    if "A" in (matrix.dtype.names or ()):
        # The SuiteSparse collection keeps its matrix in `Problem.A`.
        matrix = matrix["A"][0, 0]
    is_narrow = not scipy.sparse.issparse(matrix) and len(matrix) > matrix.shape[1] in (2, 3)
    if is_narrow and matrix[:, :2].max() > 1:
        return array_table(matrix)
    return matrix_edges(matrix, 1, request)
