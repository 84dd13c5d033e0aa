"""Reads a matrix or an array of pairs from NumPy's, SciPy's and MATLAB's files."""

import io
import math
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from oodlink.io.readers.cells import listed, shown
from oodlink.io.readers.confined.process import call_confined
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.formats.matrices import matrix_edges
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_node_count, require_unpacked_size
from oodlink.io.readers.tables.records import array_table
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError

_CSR_PARTS = ("data", "indices", "indptr")
# NumPy itself refuses a header of over 10,000 characters.
_HEADER_BYTES = 2**14


def read_numpy_archive(contents: Contents, request: Request) -> EdgeList | Table:
    with refusing_pickles():
        return _read_arrays(contents, request)


@contextmanager
def refusing_pickles() -> Iterator[None]:
    try:
        yield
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


def load_arrays(stream: IO[bytes]) -> Any:
    """Call `np.load` without pickles, after checking each array's declared size.

    NumPy allocates the size that a header declares before it reads any data.
    """
    size = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    if stream.read(2) == b"PK":
        _require_sound_archive(zipfile.ZipFile(stream), size)
    else:
        stream.seek(0)
        _require_true_header(stream, size)
    stream.seek(0)
    return np.load(stream, allow_pickle=False)


def _require_sound_archive(archive: zipfile.ZipFile, size: int) -> None:
    if (unpacked := sum(entry.file_size for entry in archive.infolist())) > size:
        require_unpacked_size(unpacked, size)
    for entry in archive.infolist():
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("it is not packed as NumPy packs arrays. Save it with np.savez.")
        with archive.open(entry) as member:
            _require_true_header(member, entry.file_size)


def _require_true_header(stream: IO[bytes], size: int) -> None:
    start = io.BytesIO(stream.read(_HEADER_BYTES))
    is_first_version = npy.read_magic(start) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(start)
    declared = math.prod(shape) * max(dtype.itemsize, 1)
    # Objects are pickled, in any number of bytes, and `np.load` refuses them unread.
    if not dtype.hasobject and not 0 <= declared <= size:
        raise InputError(
            f"it declares an array of shape {shape}, and the limit is the {size:,} bytes that it "
            "holds. The file may be cut short."
        )
