"""Weighted common-neighbour counts of chosen pairs."""

import numpy as np

from oodlink.kernels.adjacency import Adjacency
from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.queries import QueryGroups, group_queries


def common_neighbors(
    graph: Adjacency, pairs: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """`Σ_z A_iz A_jz weights[z]` for each pair, in float64. The weights default to 1."""
    # Marking the larger neighbourhood and scanning the smaller keeps hubs cheap.
    i, j = pairs[:, 0], pairs[:, 1]
    swap = graph.degrees[i] < graph.degrees[j]
    groups = group_queries(np.where(swap, j, i), np.where(swap, i, j))
    weights = np.ones(graph.num_nodes) if weights is None else np.asarray(weights, np.float64)
    sums = np.empty(len(pairs))
    costs = graph.degrees[groups.nodes] + groups.total(graph.degrees)
    run_in_slices(_sum_marked, costs, *graph.csr, groups, weights, sums)
    return sums


@kernel
def _sum_marked(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    groups: QueryGroups,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    marks: np.ndarray = np.zeros(len(weights))
    for group in range(start, stop):
        i = groups.nodes[group]
        for z in indices[indptr[i] : indptr[i + 1]]:
            marks[z] = weights[z]
        for query in range(groups.starts[group], groups.starts[group + 1]):
            j = groups.partners[query]
            total = 0.0
            for z in indices[indptr[j] : indptr[j + 1]]:
                total += marks[z]
            sums[groups.rows[query]] = total
        for z in indices[indptr[i] : indptr[i + 1]]:
            marks[z] = 0.0
