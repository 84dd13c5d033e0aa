"""Counts the common neighbours u of a node i and every node z, plainly and weighted by degree.

Two rules make this cheap, and neither looks at node ids:

- A hub does not count as a shared neighbour. Sharing one says little, and walking through it would
  cost its whole degree for each of its neighbours.
- `1 / d_u` takes the degree rounded to half an octave. Nodes of one class then fill whole words of
  a bit set, and a dense graph gets weighted counts from popcounts.
"""

from typing import NamedTuple

import numpy as np

from oodlink.kernels.adjacency import Adjacency
from oodlink.kernels.compiling import kernel, vector_kernel
from oodlink.kernels.lanes import load, popcount, store
from oodlink.kernels.overlap_rows import BIT_SET_DENSITY

# A hub has more neighbours than this, and than this many times the mean. So a dense graph has none.
HUB_DEGREE, HUB_RATIO = 1000, round(1 / BIT_SET_DENSITY)


class WeightedIndex(NamedTuple):
    """A graph as the kernels read it. `bits` has no rows when the graph is to be walked.

    `weights` has 1, `1 / d`, `1 / sqrt(d)` and a 0 to fill the row, or zeros for a hub.
    `word_weights` has the first three for each word of `bits`.
    """

    indptr: np.ndarray
    indices: np.ndarray
    degrees: np.ndarray
    weights: np.ndarray
    bits: np.ndarray
    word_weights: np.ndarray


def weighted_index(graph: Adjacency, use_bits: bool | None = None) -> WeightedIndex:
    degrees = graph.degrees
    is_hub = degrees > max(HUB_DEGREE, HUB_RATIO * graph.mean_degree)
    rounded = 2 ** (np.round(2 * np.log2(np.maximum(degrees, 1))) / 2)
    inverse = np.where(is_hub, 0, 1 / rounded)
    weights = np.stack([~is_hub, inverse, np.sqrt(inverse), 0 * inverse], axis=1).astype(np.float32)
    if not (graph.density >= BIT_SET_DENSITY if use_bits is None else use_bits):
        no_bits = np.zeros((0, 0), np.uint64), np.zeros((3, 0), np.float32)
        return WeightedIndex(*graph.csr, degrees, weights, *no_bits)

    _, firsts, classes, sizes = np.unique(
        inverse, return_index=True, return_inverse=True, return_counts=True
    )
    words, order = -(-sizes // 64), np.argsort(classes, kind="stable")
    padding_before = np.cumsum(64 * words - sizes) - (64 * words - sizes)
    places = np.argsort(order) + padding_before[classes]
    # Rows are padded to the 16 words that the popcount loop takes at a time.
    word_weights = np.pad(
        np.repeat(weights[firsts, :3], words, axis=0), ((0, -words.sum() % 16), (0, 0))
    )
    bits = np.zeros((graph.num_nodes, len(word_weights)), np.uint64)
    _set_bits(*graph.csr, places, bits)
    return WeightedIndex(*graph.csr, degrees, weights, bits, np.ascontiguousarray(word_weights.T))


@kernel
def _set_bits(
    indptr: np.ndarray, indices: np.ndarray, places: np.ndarray, bits: np.ndarray
) -> None:
    for i in range(len(bits)):
        for u in indices[indptr[i] : indptr[i + 1]]:
            bits[i, places[u] >> 6] |= np.uint64(1) << np.uint64(places[u] & 63)


@vector_kernel
def _weighted_popcount(bits: np.ndarray, weights: np.ndarray, i: int, z: int) -> tuple:
    count = by_degree = by_root = np.float32(0)
    for word in range(bits.shape[1]):
        shared = np.float32(np.int32(popcount(bits[i, word] & bits[z, word])))
        count += shared * weights[0, word]
        by_degree += shared * weights[1, word]
        by_root += shared * weights[2, word]
    return count, by_degree, by_root


@kernel
def add_overlaps(index: WeightedIndex, i: int, sums: np.ndarray, reached: np.ndarray) -> int:
    """Put `Σ_u A_iu A_uz weights[u]` in `sums[z, :3]`, which must be zero, for each `z ≠ i`.

    `sums` has rows of four. Returns how many nodes have a sum, and lists them first in `reached`.
    """
    indptr, indices, weights, count = index.indptr, index.indices, index.weights, 0
    if len(index.bits):
        for other in range(len(index.bits)):
            shared = _weighted_popcount(index.bits, index.word_weights, i, other)
            if shared[0] > 0 and other != i:
                sums[other, 0], sums[other, 1], sums[other, 2] = shared
                reached[count] = other
                count += 1
        return count

    # Marks i as reached, so that the loop needs no test for it.
    sums[i, 0] = 1
    for u in indices[indptr[i] : indptr[i + 1]]:
        if weights[u, 0]:
            added = load(weights, u, 0, 4)
            for signed in indices[indptr[u] : indptr[u + 1]]:
                z = np.uint32(signed)
                reached[np.uint32(count)] = z
                count += sums[z, 0] == 0
                store(sums, z, 0, load(sums, z, 0, 4) + added)
    sums[i, :3] = 0
    return count
