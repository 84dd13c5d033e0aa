"""Loads `.npy` and `.npz` files without pickles, and refuses headers that overstate their size."""

import io
import math
import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from oodlink.io.readers.size_limits import require_unpacked_size
from oodlink.utils.errors import InputError

# NumPy itself refuses a header of over 10,000 characters.
_HEADER_BYTES = 2**14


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
