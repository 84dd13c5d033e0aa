"""Loads the matrix of a MATLAB file in a child process.

SciPy decompresses without a size limit, and crashes on some damaged files.
"""

import io
import math
from typing import Any

import scipy.io

from oodlink.io.readers.key_paths import Key
from oodlink.io.readers.size_limits import MAX_DENSE_CELLS, require_node_count
from oodlink.utils.errors import InputError


def load_matrix(data: bytes, wanted: Key) -> tuple[str, Any, list[str]]:
    """The variable's name, its dense or sparse matrix, and the variables that may label it."""
    variables = scipy.io.whosmat(io.BytesIO(data))
    found = {
        name: (shape, kind)
        for name, shape, kind in variables
        if kind == "struct" or (kind not in ("char", "cell") and min(shape, default=0) > 1)
    }
    key = wanted.choose_array(found)
    shape, kind = found[key]
    require_node_count(max(shape))
    if kind not in ("sparse", "logical") and math.prod(shape) > MAX_DENSE_CELLS:
        raise InputError(f"its dense matrix has more than {MAX_DENSE_CELLS:,} cells, the limit.")
    matrix = scipy.io.loadmat(io.BytesIO(data), variable_names=[key])[key]
    if "A" in (matrix.dtype.names or ()):
        # The SuiteSparse collection keeps its matrix in `Problem.A`.
        matrix = matrix["A"][0, 0]
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"its variable {key!r} is not a real matrix.")
    labels = [
        name
        for name, shape, kind in variables
        if kind in ("cell", "char") and math.prod(shape) in matrix.shape and math.prod(shape) > 1
    ]
    return key, matrix, labels
