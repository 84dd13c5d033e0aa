"""The compiled loops over a `Graph`'s sorted edge list."""

import numpy as np

from oodlink.kernels.compiling import kernel


@kernel
def _key(edges: np.ndarray, row: int) -> np.int64:
    return np.int64(edges[row, 0]) << 32 | edges[row, 1]


@kernel
def is_canonical(edges: np.ndarray) -> bool:
    """Whether these are sorted pairs `i < j` without repeats, as the other kernels need them."""
    previous = np.int64(-1)
    for row in range(len(edges)):
        key = _key(edges, row)
        if edges[row, 0] >= edges[row, 1] or key <= previous:
            return False
        previous = key
    return True


@kernel
def contains(edges: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Whether each of the `pair_keys` is an edge."""
    found = np.zeros(len(keys), np.bool_)
    for query, key in enumerate(keys):
        low, high = 0, len(edges)
        while low < high:
            middle = (low + high) >> 1
            if _key(edges, middle) < key:
                low = middle + 1
            else:
                high = middle
        found[query] = low < len(edges) and _key(edges, low) == key
    return found


@kernel
def count_ends(edges: np.ndarray, num_nodes: int) -> np.ndarray:
    """`np.bincount` would first copy the edges into twice their size."""
    counts = np.zeros(num_nodes, np.int64)
    for row in range(len(edges)):
        counts[edges[row, 0]] += 1
        counts[edges[row, 1]] += 1
    return counts


@kernel
def adjacency_lists(edges: np.ndarray, num_nodes: int) -> tuple[np.ndarray, np.ndarray]:
    indptr = np.zeros(num_nodes + 1, np.int64)
    for node, degree in enumerate(count_ends(edges, num_nodes)):
        indptr[node + 1] = indptr[node] + degree
    # Edges are sorted, so each node meets its neighbours in rising order.
    free = indptr[:-1].copy()
    indices = np.empty(2 * len(edges), np.int32)
    for row in range(len(edges)):
        i, j = edges[row, 0], edges[row, 1]
        indices[free[i]] = j
        indices[free[j]] = i
        free[i] += 1
        free[j] += 1
    return indptr, indices


@kernel
def are_lists_of(edges: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> bool:
    """Whether `adjacency_lists` would give these. `indices` must have two entries for each edge."""
    if indptr[0] != 0 or indptr[-1] != len(indices):
        return False
    for node in range(len(indptr) - 1):
        if indptr[node] > indptr[node + 1]:
            return False
    free = indptr[:-1].copy()
    for row in range(len(edges)):
        for end in range(2):
            node = edges[row, end]
            if free[node] == indptr[node + 1] or indices[free[node]] != edges[row, 1 - end]:
                return False
            free[node] += 1
    return True


@kernel
def component_labels(edges: np.ndarray, num_nodes: int) -> np.ndarray:
    """Numbered from 0, in the order of their first nodes. SciPy needs 24 bytes for each edge."""
    # Each node points at an earlier one of its component, or at itself.
    earlier = np.arange(num_nodes, dtype=np.int32)
    for row in range(len(edges)):
        i, j = edges[row, 0], edges[row, 1]
        while earlier[i] != earlier[j]:
            if earlier[i] < earlier[j]:
                i, j = j, i
            earlier[i], i = earlier[j], earlier[i]
    count = 0
    for node in range(num_nodes):
        is_first = earlier[node] == node
        earlier[node] = count if is_first else earlier[earlier[node]]
        count += is_first
    return earlier


@kernel
def renumbered(pairs: np.ndarray, new_ids: np.ndarray) -> np.ndarray:
    """The pairs with their new ids, less those with an end whose new id is negative."""
    kept, count = np.empty(pairs.shape, np.int32), 0
    for row in range(len(pairs)):
        kept[count, 0], kept[count, 1] = new_ids[pairs[row, 0]], new_ids[pairs[row, 1]]
        count += min(kept[count, 0], kept[count, 1]) >= 0
    return kept[:count] if 2 * count > len(pairs) else kept[:count].copy()


@kernel
def neighbor_sums(indptr: np.ndarray, indices: np.ndarray, values: np.ndarray) -> np.ndarray:
    sums = np.zeros_like(values)
    for node in range(len(values)):
        for neighbor in indices[indptr[node] : indptr[node + 1]]:
            sums[node] += values[neighbor]
    return sums
