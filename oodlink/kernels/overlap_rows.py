"""Common-neighbour counts as rows of `A @ A`, computed a few at a time and never stored.

A dense graph counts shared neighbours by popcounts over bit sets, which take less room than its
edge list. A sparse graph walks two hops from the node.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.adjacency import Adjacency
from oodlink.kernels.compiling import kernel
from oodlink.kernels.lanes import popcount
from oodlink.kernels.queries import QueryGroups

# Above this density the bit sets (N² / 8 bytes) take at most twice the room of the adjacency
# lists, and a row of popcounts beats the walk.
BIT_SET_DENSITY = 1 / 64
# The bit sets of this many nodes stay in the cache while all the others pass by.
_ROWS_AT_ONCE = 24


class OverlapIndex(NamedTuple):
    """A graph as the kernels read it. `bits` has no rows when the graph is to be walked."""

    indptr: np.ndarray
    indices: np.ndarray
    degrees: np.ndarray
    bits: np.ndarray


def overlap_index(graph: Adjacency, use_bits: bool | None = None) -> OverlapIndex:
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


@kernel
def _shared_bits(bits: np.ndarray, i: int, z: int) -> int:
    count = 0
    for word in range(bits.shape[1]):
        count += popcount(bits[i, word] & bits[z, word])
    return count


@kernel
def row_scratch(index: OverlapIndex) -> tuple[np.ndarray, np.ndarray]:
    """The two arrays that `overlap_row` keeps from call to call."""
    nodes = len(index.degrees)
    rows = np.zeros((_ROWS_AT_ONCE if len(index.bits) else 1, nodes), np.int32)
    return rows, np.full(nodes, -1, np.int32)


@kernel
def overlap_row(
    index: OverlapIndex,
    groups: QueryGroups,
    group: int,
    done: int,
    stop: int,
    scratch: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """The common-neighbour counts of a group's node with each neighbour z of its partners.

    Call it for each group up to `stop` in turn, with the number of calls that are `done`.
    """
    rows, notes = scratch
    if len(index.bits) == 0:
        _walk_row(
            index,
            groups.nodes[group],
            groups.partners[groups.starts[group] : groups.starts[group + 1]],
            rows[0],
            notes,
        )
    elif done % _ROWS_AT_ONCE == 0:
        _count_rows(index, groups, group, min(group + _ROWS_AT_ONCE, stop), rows, notes)
    return rows[done % len(rows)]


@kernel
def _walk_row(
    index: OverlapIndex, i: int, partners: np.ndarray, row: np.ndarray, owner: np.ndarray
) -> None:
    """`owner` says for which node each entry of `row` holds."""
    indptr, indices = index.indptr, index.indices
    for u in indices[indptr[i] : indptr[i + 1]]:
        for z in indices[indptr[u] : indptr[u + 1]]:
            row[z] = row[z] + 1 if owner[z] == i else 1
            owner[z] = i
    for j in partners:
        for z in indices[indptr[j] : indptr[j + 1]]:
            if owner[z] != i:
                row[z], owner[z] = 0, i


@kernel
def _count_rows(
    index: OverlapIndex,
    groups: QueryGroups,
    first: int,
    last: int,
    rows: np.ndarray,
    wanted: np.ndarray,
) -> None:
    """`wanted[z]` gets a bit for each row that needs z, whose bit set is then fetched once."""
    indptr, indices, bits = index.indptr, index.indices, index.bits
    wanted[:] = 0
    for group in range(first, last):
        bit, arcs = 1 << (group - first), 0
        for j in groups.partners[groups.starts[group] : groups.starts[group + 1]]:
            arcs += index.degrees[j]
            if arcs > 2 * len(wanted):
                wanted |= np.int32(bit)
                break
            for z in indices[indptr[j] : indptr[j + 1]]:
                wanted[np.uint32(z)] |= bit
    for z in range(len(wanted)):
        left = np.int64(wanted[z])
        while left:
            row = popcount(np.uint64((left & -left) - 1))
            rows[row, z] = _shared_bits(bits, groups.nodes[first + row], z)
            left &= left - 1
