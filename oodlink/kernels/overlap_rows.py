"""Rows of `A @ A`, made one at a time and never stored.

A dense graph counts shared neighbours by popcounts over bit sets, which take less room than its
edge list. A sparse graph walks two hops from the node.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from oodlink.compiled import kernel
from oodlink.graph import Graph

# Above this density the bit sets (N² / 8 bytes) take at most twice the room of the adjacency
# lists, and a row of popcounts beats the walk.
BIT_SET_DENSITY = 1 / 64


class OverlapIndex(NamedTuple):
    """A graph as the kernels read it. `bits` has no rows when the graph is to be walked."""

    indptr: np.ndarray
    indices: np.ndarray
    degrees: np.ndarray
    bits: np.ndarray


def overlap_index(graph: Graph, use_bits: bool | None = None) -> OverlapIndex:
    if use_bits is None:
        use_bits = graph.density >= BIT_SET_DENSITY
    # Rows are padded to 512 bits, the widest vector register.
    words = -(-graph.num_nodes // 512) * 8
    bits = np.zeros((graph.num_nodes if use_bits else 0, words), np.uint64)
    _set_bits(*graph.csr, bits)
    return OverlapIndex(*graph.csr, graph.degrees, bits)


@kernel
def _set_bits(indptr: np.ndarray, indices: np.ndarray, bits: np.ndarray) -> None:
    for i in range(len(bits)):
        for z in indices[indptr[i] : indptr[i + 1]]:
            bits[i, z >> 6] |= np.uint64(1) << np.uint64(z & 63)


@intrinsic
def popcount(typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(*args)


@kernel
def _shared_bits(bits: np.ndarray, i: int, z: int) -> int:
    count = 0
    for word in range(bits.shape[1]):
        count += popcount(bits[i, word] & bits[z, word])
    return count


@kernel
def fill_row(
    index: OverlapIndex, i: int, partners: np.ndarray, row: np.ndarray, owner: np.ndarray
) -> None:
    """Make `row[z]` the number of neighbours that i and z share, for z next to any partner.

    `row` and `owner` are scratch arrays of length N, kept from call to call. `owner` starts at -1,
    and says for which node each entry of `row` holds.
    """
    indptr, indices, bits = index.indptr, index.indices, index.bits
    if len(bits) == 0:
        for u in indices[indptr[i] : indptr[i + 1]]:
            for z in indices[indptr[u] : indptr[u + 1]]:
                row[z] = row[z] + 1 if owner[z] == i else 1
                owner[z] = i
    elif index.degrees[partners].sum() > 2 * len(row):
        for z in range(len(row)):
            row[z] = _shared_bits(bits, i, z)
        return
    for j in partners:
        for z in indices[indptr[j] : indptr[j + 1]]:
            if owner[z] != i:
                row[z] = _shared_bits(bits, i, z) if len(bits) else 0
                owner[z] = i
