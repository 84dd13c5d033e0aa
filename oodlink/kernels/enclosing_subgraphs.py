"""The subgraph around each pair, and its nodes' distances to both ends, as SEAL reads them."""

import numpy as np

from oodlink.kernels.compiling import kernel

UNREACHED = -1


@kernel
def enclosing_subgraphs(
    indptr: np.ndarray, indices: np.ndarray, pairs: np.ndarray, hops: int, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """All subgraphs side by side as one graph, each without its pair's own link.

    Returns where each subgraph's nodes start, the adjacency lists as CSR, and `[nodes, 2]`
    distances. A subgraph's first two nodes are the pair, and it has at most `most`.
    """
    starts, distances = (
        np.zeros(len(pairs) + 1, np.int64),
        np.empty((len(pairs) * most, 2), np.int32),
    )
    offsets = np.zeros(len(pairs) * most + 1, np.int32)
    arcs = np.empty(len(pairs) * most * most, np.int32)
    # For each node of the graph: the last pair that met it, and its place in that subgraph, if any.
    met, place = np.full(len(indptr) - 1, -1, np.int32), np.full(len(indptr) - 1, -1, np.int32)
    nodes, filled = np.empty(most, np.int32), 0
    for row in range(len(pairs)):
        nodes[0], nodes[1] = min(pairs[row, 0], pairs[row, 1]), max(pairs[row, 0], pairs[row, 1])
        count, first = _gather(indptr, indices, hops, row, met, nodes), starts[row]
        for k in range(count):
            place[nodes[k]] = k
        for k in range(count):
            for arc in range(indptr[nodes[k]], indptr[nodes[k] + 1]):
                other = place[indices[arc]]
                if other >= 0 and k + other != 1:
                    arcs[filled] = first + other
                    filled += 1
            offsets[first + k + 1] = filled
        for k in range(count):
            place[nodes[k]] = -1
        starts[row + 1] = first + count
        for end in range(2):
            _measure(offsets, arcs, first, count, end, distances, nodes)
    return starts, offsets[: starts[-1] + 1], arcs[:filled], distances[: starts[-1]]


@kernel
def _gather(
    indptr: np.ndarray, indices: np.ndarray, hops: int, row: int, met: np.ndarray, nodes: np.ndarray
) -> int:
    """Fill `nodes` hop by hop. A hop that does not fit is sampled, with the pair as the seed."""
    met[nodes[0]] = met[nodes[1]] = row
    state = np.uint64(nodes[0]) << np.uint64(32) | np.uint64(nodes[1])
    rim, count = 0, 2
    for _ in range(hops):
        room, seen = len(nodes) - count, 0
        if room == 0:
            break
        for k in range(rim, count):
            for arc in range(indptr[nodes[k]], indptr[nodes[k] + 1]):
                if met[indices[arc]] == row:
                    continue
                met[indices[arc]], slot = row, seen
                seen += 1
                if seen > room:
                    # Reservoir sampling, on Knuth's linear congruential generator.
                    state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                    slot = int(state >> np.uint64(33)) % seen
                if slot < room:
                    nodes[count + slot] = indices[arc]
        rim, count = count, count + min(seen, room)
    return count


@kernel
def _measure(
    offsets: np.ndarray,
    arcs: np.ndarray,
    first: int,
    count: int,
    end: int,
    distances: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Breadth-first from one end, on paths that avoid the other."""
    for node in range(first, first + count):
        distances[node, end] = UNREACHED
    distances[first, end] = distances[first + 1, end] = 0
    queue[0], head, tail = first + end, 0, 1
    while head < tail:
        node = queue[head]
        head += 1
        for arc in range(offsets[node], offsets[node + 1]):
            if distances[arcs[arc], end] == UNREACHED:
                distances[arcs[arc], end], queue[tail] = distances[node, end] + 1, arcs[arc]
                tail += 1
