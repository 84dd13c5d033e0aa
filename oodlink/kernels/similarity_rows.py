"""Jaccard similarities from a node i to the nodes z near it, as `lookalike`'s kernels weigh them.

With `J` the Jaccard similarity, `k_p(i, z) = (J_iz / max_z J_iz)^p`.
"""

from functools import partial

import numpy as np

from oodlink.kernels.compiling import kernel

POWERS = (1, 4, 16, 64)
# A row of evidence has a share for each power, and then these.
CLOSEST, WALKS, ROOT_WALKS, TRIANGLES = 4, 5, 6, 7
# A node's summary has `Σ_z k_p` for each power, then `max_z J_iz`, and last its triangles.
HIGHEST, UNKNOWN = 4, -1.0
# A binary search takes about as long as visiting this many neighbours.
_SEARCH_COST = 64

inlined = partial(kernel, inline="always")


def blank_summaries(nodes: int) -> np.ndarray:
    return np.full((nodes, 6), UNKNOWN)


@inlined
def similarity(shared: np.float32, degree: np.float32, other_degree: np.float32) -> np.float32:
    return shared / (degree + other_degree - shared)


@inlined
def powers(relative: np.float32) -> tuple:
    """Raise the relative similarity `J_iz / max_z J_iz` to the powers 1, 4, 16 and 64."""
    fourth = _fourth_power(relative)
    sixteenth = _fourth_power(fourth)
    return relative, fourth, sixteenth, _fourth_power(sixteenth)


@inlined
def _fourth_power(k: np.float32) -> np.float32:
    # Smaller results would be subnormal, which is slow.
    kept = k if k > np.float32(1e-8) else np.float32(0)
    square = kept * kept
    return square * square


@kernel
def worth_visiting(neighbors: np.ndarray, near: np.ndarray, room: np.ndarray) -> np.ndarray:
    """The neighbours to loop over. For a hub, only those in `near`, since the others add 0."""
    if len(neighbors) < _SEARCH_COST * (len(near) + 1):
        return neighbors
    count = 0
    for z in near:
        place = np.searchsorted(neighbors, z)
        room[count] = z
        count += int(place < len(neighbors) and neighbors[place] == z)
    # In the order of the whole list, so that sums round alike either way.
    return np.sort(room[:count])
