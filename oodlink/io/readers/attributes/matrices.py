"""Reads a matrix with a row per node from a NumPy, SciPy, MATLAB or Matrix Market file."""

import io
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from oodlink.io.readers.cells import values_as_text
from oodlink.io.readers.confined.matlab import load_matrix
from oodlink.io.readers.confined.process import call_confined
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.formats.arrays import load_arrays, refusing_pickles
from oodlink.io.readers.formats.matrix_market import read_matrix_market
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_node_count

MATRIX_FORMATS = "npz", "mat", "mtx"
_USUAL_NAMES = "x", "X", "features", "feat", "attributes", "Attributes", "embeddings", "local_info"
_ID_NAMES = "id", "ids", "node_ids", "nodes", "names"


def read_matrix(contents: Contents, request: Request) -> tuple[Any, pa.Array | None]:
    """The matrix, and the names of its rows if the file has them."""
    key = replace(contents.key, usual=_USUAL_NAMES)
    if request.report.format == "mat":
        size, advice = contents.packed_bytes, "Save the matrix alone, with save(..., '-v7')."
        return call_confined(load_matrix, contents.data, key, packed_bytes=size, advice=advice)[
            1
        ], None
    if request.report.format == "mtx":
        sided = replace(request, options=replace(request.options, bipartite=True))
        entries = read_matrix_market(contents, sided)
        assert entries.sides is not None
        height, width = np.bincount(entries.sides, minlength=2).tolist()
        places = entries.pairs[:, 0], entries.pairs[:, 1] - height
        return sparse.csr_array((entries.weights, places), (height, width)), None
    with refusing_pickles():
        arrays = load_arrays(io.BytesIO(contents.data))
        if isinstance(arrays, np.ndarray):
            return arrays, None
        if {"format", "shape", "data"} <= set(arrays):
            require_node_count(int(arrays["shape"].max()))
            return sparse.load_npz(io.BytesIO(contents.data)), None
        if key.wanted is None and "attr_indptr" in arrays:
            # The layout in which Cora-ML and its kin are shared.
            require_node_count(int(arrays["attr_shape"].max()))
            parts = tuple(arrays[f"attr_{part}"] for part in ("data", "indices", "indptr"))
            return sparse.csr_array(parts, tuple(arrays["attr_shape"])), None
        matrix = arrays[key.choose_array([name for name in arrays if name not in _ID_NAMES])]
        ids = (arrays[name] for name in _ID_NAMES if name in arrays)
        return matrix, next((values_as_text(a) for a in ids if a.shape == matrix.shape[:1]), None)
