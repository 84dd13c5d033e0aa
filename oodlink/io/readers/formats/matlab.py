"""Reads an adjacency matrix from a MATLAB `.mat` file, up to version 7."""

import numpy as np

from oodlink.io.readers.cells import listed, shown
from oodlink.io.readers.confined.process import call_confined
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.matrices import matrix_edges
from oodlink.io.readers.request import Request
from oodlink.io.readers.tables.records import array_table
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError


def read_matlab(contents: Contents, request: Request) -> EdgeList | Table:
    from oodlink.io.readers.confined.matlab import load_matrix

    if contents.data.startswith(b"MATLAB 7.3"):
        raise InputError("it is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
    key, matrix, labels = call_confined(
        load_matrix,
        contents.data,
        contents.key,
        packed_bytes=contents.packed_bytes,
        advice="Save the graph alone, as a sparse matrix.",
    )
    request.report.notes.append(f"The array is {key!r}.")
    is_narrow = isinstance(matrix, np.ndarray) and len(matrix) > matrix.shape[1] in (2, 3)
    if is_narrow and matrix[:, :2].max() > 1:
        return array_table(matrix)
    if labels:
        request.report.notes.append(
            f"Any names in {listed(list(map(shown, labels)))} are not used: node 1 is the first "
            "row. To keep the names, save a table of named pairs."
        )
    return matrix_edges(matrix, 1, request)
