"""What the weights of the edges to shared neighbours say of a pair."""

import numpy as np

from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.kernels.roles import first_at_least

COLUMNS = 9


def weighted_neighbors(
    indptr: np.ndarray, indices: np.ndarray, weights: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """`weights` run from 0 to 1, and lie beside `indices`.

    Returns:
        With v and w the weights of the two edges to a shared neighbour, a row of: their number; the
        sums of vw, of v + w and of |v - w|; the highest min(v, w), the lowest max(v, w) and the
        lowest |v - w|; and the sums of vw and of (1 - v)(1 - w), each over that neighbour's degree.
    """
    found = np.zeros((len(pairs), COLUMNS), np.float32)
    costs = 4 * np.diff(indptr)[pairs].min(axis=1, initial=2**30) + 1
    run_in_slices(_compare, costs, indptr, indices, weights, pairs, found)
    return found


@kernel
def _compare(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    pairs: np.ndarray,
    found: np.ndarray,
) -> None:
    for row in range(start, stop):
        i, j = pairs[row, 0], pairs[row, 1]
        if indptr[i + 1] - indptr[i] > indptr[j + 1] - indptr[j]:
            i, j = j, i
        place = indptr[j]
        found[row, 5] = found[row, 6] = 1
        for own in range(indptr[i], indptr[i + 1]):
            z = indices[own]
            place = first_at_least(indices, place, indptr[j + 1], z)
            if place < indptr[j + 1] and indices[place] == z:
                v, w, degree = weights[own], weights[place], indptr[z + 1] - indptr[z]
                found[row, 0] += 1
                found[row, 1] += v * w
                found[row, 2] += v + w
                found[row, 3] += abs(v - w)
                found[row, 4] = max(found[row, 4], min(v, w))
                found[row, 5] = min(found[row, 5], max(v, w))
                found[row, 6] = min(found[row, 6], abs(v - w))
                found[row, 7] += v * w / degree
                found[row, 8] += (1 - v) * (1 - w) / degree
