"""Encodes a pair of nodes as one integer, for sorting and set operations."""

import numpy as np


def pair_keys(pairs: np.ndarray) -> np.ndarray:
    """The same int64 for `(i, j)` and `(j, i)`. Keys sort as pairs `i < j` do."""
    keys = np.minimum(pairs[:, 0], pairs[:, 1]).astype(np.int64)
    keys <<= 32
    keys |= np.maximum(pairs[:, 0], pairs[:, 1])
    return keys


def pairs_from_keys(keys: np.ndarray) -> np.ndarray:
    halves = np.ascontiguousarray(keys, "<i8").view("<i4").reshape(-1, 2)
    pairs = np.empty(halves.shape, np.int32)
    pairs[:, 0], pairs[:, 1] = halves[:, 1], halves[:, 0]
    return pairs
