"""Sorting distinct pairs. Those of a dense graph are set in a bit matrix and read off in order."""

import numpy as np

from oodlink.kernels.compiling import kernel
from oodlink.kernels.lanes import popcount
from oodlink.kernels.pair_keys import pairs_from_keys


def sorted_pairs(keys: np.ndarray, num_nodes: int) -> np.ndarray:
    """Sorted `[count, 2]` pairs from distinct `pair_keys`. The keys' array may be overwritten."""
    words = -(-num_nodes // 64)
    if num_nodes * words > len(keys):
        keys.sort()
        return pairs_from_keys(keys)
    pairs = keys.view(np.int32).reshape(-1, 2)
    _through_bits(keys, np.zeros((num_nodes, words), np.uint64), pairs)
    return pairs


@kernel
def _through_bits(keys: np.ndarray, bits: np.ndarray, pairs: np.ndarray) -> None:
    one, count = np.uint64(1), np.uint64(0)
    for key in keys:
        i, j = np.uint32(key >> 32), np.uint32(key)
        bits[i, j >> np.uint32(6)] |= one << np.uint64(j & 63)
    for row in range(len(bits)):
        for place in range(row // 64, bits.shape[1]):
            word = bits[row, place]
            while word:
                pairs[count, 0], pairs[count, 1] = row, 64 * place + popcount(~word & (word - one))
                word, count = word & (word - one), count + one
