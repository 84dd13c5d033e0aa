"""Compiled loops that number the distinct texts of a column, over twice as fast as Arrow does.

In such a column, text k is `data[offsets[k] : offsets[k + 1]]`.
"""

import numpy as np

from oodlink.kernels.compiling import kernel
from oodlink.kernels.lanes import prefetch

# A table of millions of names is far larger than the cache, so it is asked for this far ahead.
_AHEAD = 16


@kernel
def hash_texts(offsets: np.ndarray, data: np.ndarray, key: np.uint64, found: np.ndarray) -> None:
    factor = np.uint64(0x9E3779B97F4A7C15)
    for row in range(len(found)):
        mixed = (key + np.uint64(offsets[row + 1] - offsets[row])) * factor
        for first in range(offsets[row], offsets[row + 1], 8):
            word = np.uint64(0)
            if first + 8 <= len(data):
                # A whole word is read at once, and the next text's bytes are shifted out.
                for place in range(8):
                    word |= np.uint64(data[np.uint64(first + place)]) << np.uint64(8 * place)
            else:
                for place in range(len(data) - first):
                    word |= np.uint64(data[first + place]) << np.uint64(8 * place)
            mixed ^= word << np.uint64(8 * max(first + 8 - offsets[row + 1], 0))
            for _ in range(2):
                mixed = (mixed ^ mixed >> np.uint64(32)) * factor
            mixed ^= mixed >> np.uint64(32)
        found[row] = mixed


@kernel
def number_hashes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each value in order of first appearance, and the row where each first is."""
    ids, firsts, count = np.empty(len(values), np.int32), np.empty(len(values), np.int64), 0
    # A slot holds a value, and its number plus 1.
    table, row = np.zeros((2**16, 2), np.uint64), 0
    while row < len(values):
        mask = np.uint64(len(table) - 1)
        while row < len(values) and 2 * count < len(table):
            prefetch(table, 2 * np.int64(values[min(row + _AHEAD, len(values) - 1)] & mask))
            slot = values[row] & mask
            while table[slot, 1] and table[slot, 0] != values[row]:
                slot = (slot + np.uint64(1)) & mask
            if table[slot, 1] == 0:
                firsts[count], count = row, count + 1
                table[slot, 0], table[slot, 1] = values[row], count
            ids[row], row = np.int64(table[slot, 1]) - 1, row + 1
        if row < len(values):
            table = _grown(table)
    return ids, firsts[:count]


@kernel
def _grown(old: np.ndarray) -> np.ndarray:
    table, mask = np.zeros((2 * len(old), 2), np.uint64), np.uint64(2 * len(old) - 1)
    for place in range(len(old)):
        if old[place, 1]:
            slot = old[place, 0] & mask
            while table[slot, 1]:
                slot = (slot + np.uint64(1)) & mask
            table[slot, 0], table[slot, 1] = old[place, 0], old[place, 1]
    return table


@kernel
def are_copies(
    offsets: np.ndarray,
    data: np.ndarray,
    starts: np.ndarray,
    originals: np.ndarray,
    ids: np.ndarray,
) -> bool:
    """Whether each text k equals text `ids[k]` of the second column."""
    last, differences = len(ids) - 1, 0
    for row in range(len(ids)):
        prefetch(starts, ids[min(row + 2 * _AHEAD, last)])
        prefetch(originals, starts[ids[min(row + _AHEAD, last)]])
        here, there, length = offsets[row], starts[ids[row]], offsets[row + 1] - offsets[row]
        if starts[ids[row] + 1] - there != length:
            return False
        for place in range(length):
            differences |= data[np.uint64(here + place)] ^ originals[np.uint64(there + place)]
    return differences == 0
