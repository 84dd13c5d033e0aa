"""Node pairs as `[count, 2]` arrays: checking them, drawing from them and removing repeats."""

import numpy as np
from numpy.typing import ArrayLike

from oodlink.kernels.pair_keys import link_keys, links_from_keys, pair_keys, pairs_from_keys
from oodlink.utils.arguments import as_array, refusal
from oodlink.utils.errors import InputError


def as_pairs(pairs: ArrayLike, num_nodes: int, name: str = "pairs") -> np.ndarray:
    """Check that `pairs` holds node ids, and return it as contiguous int32."""
    allowed = "integers of shape [count, 2]"
    array = as_array(name, pairs, allowed)
    if array.size == 0:
        return np.empty((0, 2), np.int32)
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "iu":
        raise refusal(name, allowed, array if array.ndim else pairs)
    return _as_ids(array, num_nodes, name)


def as_distinct_nodes(nodes: ArrayLike, num_nodes: int) -> np.ndarray:
    """Check that `nodes` lists node ids, none of them twice, and return it as int32."""
    allowed = "integers of shape [count]"
    array = as_array("nodes", nodes, allowed)
    if array.size == 0:
        return np.empty(0, np.int32)
    if array.ndim != 1 or array.dtype.kind not in "iu":
        raise refusal("nodes", allowed, array if array.ndim else nodes)
    ids = _as_ids(array, num_nodes, "nodes")
    if (counts := np.bincount(ids)).max() > 1:
        raise InputError(f"nodes must be distinct, but {counts.argmax()} occurs twice or more.")
    return ids


def _as_ids(array: np.ndarray, num_nodes: int, name: str) -> np.ndarray:
    lowest, highest = array.min(), array.max()
    if lowest < 0 or highest >= num_nodes:
        raise InputError(
            f"{name} must hold node ids from 0 to {num_nodes - 1}, but got "
            f"{lowest if lowest < 0 else highest}."
        )
    return np.ascontiguousarray(array, np.int32)


def first_repeat(pairs: np.ndarray) -> tuple[int, int] | None:
    """The ends of a link that occurs twice, if there is one. A pair may do so in either order."""
    keys = np.sort(link_keys(pairs))
    repeats = links_from_keys(keys[1:][keys[1:] == keys[:-1]], pairs.shape[1])
    return (int(repeats[0, 0]), int(repeats[0, 1])) if len(repeats) else None


def choose_rows(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sample at most `count` rows at random, without replacement."""
    return rows if len(rows) <= count else rows[rng.choice(len(rows), count, replace=False)]


def distinct_pairs(pairs: np.ndarray) -> np.ndarray:
    """Each pair once, with its smaller id first, sorted."""
    return pairs_from_keys(np.unique(pair_keys(pairs)))
