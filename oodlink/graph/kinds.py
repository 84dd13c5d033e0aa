"""Tells kinds of node from the relations that they take part in, as drugs from diseases.

Nodes that are both sources of one relation, or both its targets, are of one kind.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

# Kinds bar links, so they are used only if hidden links nearly always keep to them.
_MOST_EXCEPTIONS, _FOLDS, _ENOUGH_TRIED = 0.001, 10, 20_000


def kinds_in(
    rows: np.ndarray, nodes: int, is_symmetric: np.ndarray
) -> tuple[np.ndarray, np.ndarray] | None:
    """`Arcs.kinds` and `Arcs.end_kinds`, or None if the links do not keep to several kinds."""
    kinds, end_kinds = _components(rows, nodes, is_symmetric)
    if kinds.max() < 1:
        return None
    folds = np.random.default_rng(0).permutation(len(rows)) % _FOLDS
    tried = exceptions = 0
    for fold in range(_FOLDS):
        hidden = rows[folds == fold]
        of_nodes, of_ends = _components(rows[folds != fold], nodes, is_symmetric)
        found, expected = of_nodes[hidden[:, :2]], of_ends[hidden[:, 2]]
        exceptions += int(((found != expected) & (found >= 0) & (expected >= 0)).any(axis=1).sum())
        if (tried := tried + len(hidden)) >= _ENOUGH_TRIED:
            break
    return (kinds, end_kinds) if exceptions <= _MOST_EXCEPTIONS * tried else None


def _components(
    rows: np.ndarray, nodes: int, is_symmetric: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """In the graph that joins each node to the ends of relations at which it stands."""
    count = len(is_symmetric)
    ends = nodes + 2 * np.arange(count)[:, None] + np.outer(~is_symmetric, [0, 1])
    joined = rows[:, :2].ravel(), ends[rows[:, 2]].ravel()
    matrix = coo_array((np.ones(2 * len(rows), bool), joined), (nodes + 2 * count,) * 2)
    labels = connected_components(matrix, directed=False)[1]
    is_used = np.bincount(labels) > 1
    labels = np.where(is_used, np.cumsum(is_used) - 1, -1).astype(np.int32)[labels]
    return labels[:nodes], labels[ends]
