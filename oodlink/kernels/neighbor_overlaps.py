"""Sums over `z ∈ N(j)` of a function of i and z: the graph work of a second pairwise layer.

Throughout, `s_iz = 2 max(C_iz, 1) / (d_i + d_z)` is the Dice coefficient as Def. 10 has it, with
the common-neighbour count `C` raised to at least 1. Both directions of a pair are added.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.overlap_rows import OverlapIndex, overlap_row, row_scratch
from oodlink.kernels.queries import QueryGroups, group_queries


def walks_of_three(index: OverlapIndex, pairs: np.ndarray) -> np.ndarray:
    """`(A³)_ij = Σ_{z ∈ N(j)} C_iz`."""
    counts, degree_sums = _possible_values(index)
    groups = group_queries(pairs[:, 0], pairs[:, 1])
    sums = np.empty(len(pairs))
    _run(_sum_products, index, groups, counts, np.ones_like(degree_sums), sums)
    return sums


def dice_sums(index: OverlapIndex, pairs: np.ndarray) -> np.ndarray:
    """`Σ_{z ∈ N(j)} s_iz + Σ_{z ∈ N(i)} s_jz`."""
    counts, degree_sums = _possible_values(index)
    sums = np.empty((2, len(pairs)))
    tables = 2 * np.maximum(counts, 1), 1 / np.maximum(degree_sums, 1)
    _run(_sum_products, index, _both_ways(pairs), *tables, sums.reshape(-1))
    return sums[0] + sums[1]


def dice_histograms(index: OverlapIndex, pairs: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """`H` of shape `[pairs, knots]` with `H @ g(knots)` equal to `dice_sums` of `g(log s)`.

    This holds for any g that is linear between the evenly spaced `knots` and constant beyond them.
    """
    counts, degree_sums = _possible_values(index)
    spacing = knots[1] - knots[0]
    # A knot position is the difference of two table entries, so the inner loop takes no logarithm.
    tables = (
        (np.log(2 * np.maximum(counts, 1)) - knots[0]) / spacing,
        np.log(np.maximum(degree_sums, 1)) / spacing,
    )
    histograms = np.empty((2, len(pairs), len(knots)))
    _run(_spread_on_knots, index, _both_ways(pairs), *tables, histograms.reshape(-1, len(knots)))
    return histograms[0] + histograms[1]


def _possible_values(index: OverlapIndex) -> tuple[np.ndarray, np.ndarray]:
    """Every value that `C_iz`, and that `d_i + d_z`, can take."""
    highest = index.degrees.max(initial=0)
    return np.arange(highest + 1.0), np.arange(2 * highest + 1.0)


def _both_ways(pairs: np.ndarray) -> QueryGroups:
    return group_queries(pairs.T.ravel(), pairs.T[::-1].ravel())


def _run(
    function: Callable[..., None], index: OverlapIndex, groups: QueryGroups, *rest: Any
) -> None:
    costs = groups.total(index.degrees) + index.degrees[groups.nodes]
    run_in_slices(function, costs, index, groups, *rest)


@kernel
def _sum_products(
    start: int,
    stop: int,
    index: OverlapIndex,
    groups: QueryGroups,
    by_count: np.ndarray,
    by_degree_sum: np.ndarray,
    sums: np.ndarray,
) -> None:
    indptr, indices, degrees = index.indptr, index.indices, index.degrees
    scratch = row_scratch(index)
    for group in range(start, stop):
        i, first, last = groups.nodes[group], groups.starts[group], groups.starts[group + 1]
        row = overlap_row(index, groups, group, group - start, stop, scratch)
        for query in range(first, last):
            j = groups.partners[query]
            total = 0.0
            for z in indices[indptr[j] : indptr[j + 1]]:
                total += by_count[row[z]] * by_degree_sum[degrees[i] + degrees[z]]
            sums[groups.rows[query]] = total


@kernel
def _spread_on_knots(
    start: int,
    stop: int,
    index: OverlapIndex,
    groups: QueryGroups,
    by_count: np.ndarray,
    by_degree_sum: np.ndarray,
    histograms: np.ndarray,
) -> None:
    indptr, indices, degrees = index.indptr, index.indices, index.degrees
    scratch = row_scratch(index)
    top = histograms.shape[1] - 1
    for group in range(start, stop):
        i, first, last = groups.nodes[group], groups.starts[group], groups.starts[group + 1]
        row = overlap_row(index, groups, group, group - start, stop, scratch)
        for query in range(first, last):
            j, histogram = groups.partners[query], histograms[groups.rows[query]]
            histogram[:] = 0
            for signed in indices[indptr[j] : indptr[j + 1]]:
                z = np.uint32(signed)
                degree_sum = np.uint64(degrees[i] + degrees[z])
                position = by_count[np.uint32(row[z])] - by_degree_sum[degree_sum]
                position = min(max(position, 0.0), top)
                knot = min(int(position), top - 1)
                histogram[np.uint32(knot)] += knot + 1 - position
                histogram[np.uint32(knot + 1)] += position - knot
