"""Encodes a pair of nodes or a directed link as one integer, for sorting and set operations."""

import numpy as np

NODE_BITS, _RELATION_BITS = 26, 11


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


def link_keys(links: np.ndarray) -> np.ndarray:
    """`pair_keys` of pairs. Rows of `source, target, relation` get keys that keep their direction.

    Those sort by source, then relation, then target.
    """
    if links.shape[1] == 2:
        return pair_keys(links)
    sources, targets, relations = links[:, :3].T.astype(np.int64)
    return (sources << _RELATION_BITS | relations) << NODE_BITS | targets


def links_from_keys(keys: np.ndarray, width: int) -> np.ndarray:
    if width == 2:
        return pairs_from_keys(keys)
    rest, targets = np.divmod(keys, 1 << NODE_BITS)
    sources, relations = np.divmod(rest, 1 << _RELATION_BITS)
    return np.stack([sources, targets, relations], axis=1).astype(np.int32)
