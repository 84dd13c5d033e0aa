"""`A @ x` for a dense graph, by the method of the Four Russians.

For each eight nodes, a table holds the sums of all 256 subsets of their rows of `x`. A byte of the
adjacency matrix then picks one sum, where a sparse product would add a row for each of its bits.
"""

import numpy as np

from oodlink.kernels.adjacency import Adjacency
from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.lanes import filled, load, store

# The columns that are multiplied together.
PANEL = 16
# The tables of this many bytes stay in the cache while all rows pass by.
_BYTES = 8


def adjacency_bytes(graph: Adjacency) -> np.ndarray:
    """The matrix as `[strips of 64 columns, nodes, 8]` bytes."""
    strips = np.zeros((-(-graph.num_nodes // (8 * _BYTES)), graph.num_nodes, _BYTES), np.uint8)
    run_in_slices(_set_bits, graph.degrees, *graph.csr, strips)
    return strips


def bit_product(strips: np.ndarray, x: np.ndarray) -> np.ndarray:
    """For float32 `[nodes, width]`. Any width up to `PANEL` costs the same."""
    out, costs = np.empty(x.shape, np.float32), np.full(len(x), len(strips))
    panel = np.zeros((8 * _BYTES * len(strips), PANEL), np.float32)
    for first in range(0, x.shape[1], PANEL):
        columns, sums = x[:, first : first + PANEL], np.zeros((len(x), PANEL), np.float32)
        panel[: len(x), : columns.shape[1]] = columns
        run_in_slices(_add_strips, costs, strips, panel, sums)
        out[:, first : first + PANEL] = sums[:, : columns.shape[1]]
    return out


@kernel
def _set_bits(
    start: int, stop: int, indptr: np.ndarray, indices: np.ndarray, strips: np.ndarray
) -> None:
    for i in range(start, stop):
        for signed in indices[indptr[i] : indptr[i + 1]]:
            j = np.uint32(signed)
            strips[j >> 6, i, (j >> 3) & 7] |= np.uint8(1 << (j & 7))


@kernel
def _add_strips(start: int, stop: int, strips: np.ndarray, x: np.ndarray, sums: np.ndarray) -> None:
    tables = np.empty((256 * _BYTES, PANEL), np.float32)
    for strip in range(len(strips)):
        for byte in range(_BYTES):
            first = 256 * byte
            store(tables, first, 0, filled(np.float32(0), PANEL))
            for bit in range(8):
                row = load(x, 8 * (_BYTES * strip + byte) + bit, 0, PANEL)
                for subset in range(first, first + (1 << bit)):
                    total = load(tables, subset, 0, PANEL) + row
                    store(tables, subset + (1 << bit), 0, total)
        for i in range(start, stop):
            total = load(sums, i, 0, PANEL)
            for byte in range(_BYTES):
                total += load(tables, 256 * byte + strips[strip, i, byte], 0, PANEL)
            store(sums, i, 0, total)
