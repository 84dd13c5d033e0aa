"""Splits, numbers and sorts columns of millions of texts, faster than Arrow does.

Each gives what Arrow's own function gives. Short columns go to Arrow, which needs no compiling.
"""

import secrets

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import TEXT
from oodlink.kernels import text

LONG = 100_000


def split_and_trim(lines: pa.Array, separator: str) -> tuple[pa.Array, np.ndarray]:
    """Split lines into trimmed cells. Returns all cells, and the index of each line's first."""
    if len(lines) < LONG or len(separator.encode()) > 1:
        lists = pc.split_pattern(lines, separator)
        return pc.utf8_trim_whitespace(lists.values), lists.offsets.to_numpy().astype(np.int64)
    offsets, data, starts, may_have_spaces = text.split_cells(*_buffers(lines), ord(separator))
    cells = pa.LargeStringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data)
    )
    return pc.utf8_trim_whitespace(cells) if may_have_spaces else cells, starts


def numbered(*columns: pa.Array) -> tuple[pa.Array, list[np.ndarray]]:
    """The distinct texts in order of first appearance, and each row's index among them."""
    ends = np.cumsum([len(column) for column in columns])
    if ends[-1] >= LONG:
        # A new key each time, so that no file can be made to collide.
        key, hashes = np.uint64(secrets.randbits(64)), np.empty(ends[-1], np.uint64)
        for column, part in zip(columns, np.split(hashes, ends[:-1]), strict=True):
            text.hash_texts(*_buffers(column), key, part)
        ids, firsts = text.number_hashes(hashes)
        rows = np.split(firsts, np.searchsorted(firsts, ends[:-1]))
        distinct = pa.concat_arrays(
            [c.take(r - end + len(c)) for c, r, end in zip(columns, rows, ends, strict=True)]
        )
        parts, originals = np.split(ids, ends[:-1]), _buffers(distinct)
        if all(
            text.are_copies(*_buffers(c), *originals, p)
            for c, p in zip(columns, parts, strict=True)
        ):
            return distinct, parts
    encoded = pa.concat_arrays(columns).dictionary_encode()
    return encoded.dictionary, np.split(encoded.indices.to_numpy(), ends[:-1])


def order_by_length(names: pa.Array, sides: np.ndarray | None) -> np.ndarray:
    """The order that sorts names by side, then by length, then by text."""
    lengths = pc.utf8_length(names).to_numpy()
    group = lengths.astype(np.int64) + (0 if sides is None else sides.astype(np.int64) << 32)
    order, is_tied = np.arange(len(names)), np.ones(len(names), bool)
    if len(names) >= LONG and lengths.max() < 128:
        # One number holds the side, the length and seven bytes, which settle most names.
        keys = text.leading_bytes(*_buffers(names)) | (group >> 25 | lengths).astype(
            np.uint64
        ) << np.uint64(56)
        order = np.argsort(keys)
        repeats = np.diff(keys[order]) == 0
        is_tied = np.append(repeats, False) | np.append(False, repeats)
    tied = order[is_tied]
    table = pa.table({"group": group[tied], "name": names.take(tied)})
    order[is_tied] = tied[
        pc.sort_indices(table, [(key, "ascending") for key in table.column_names])
    ]
    return order


def _buffers(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each text starts, and the bytes of all."""
    column = column.cast(TEXT)
    _, offsets, data = column.buffers()
    starts = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)
    arrays = starts, np.frombuffer(data or b"", np.uint8)
    for array in arrays:
        array.flags.writeable = False
    return arrays
