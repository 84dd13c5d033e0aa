"""The evidence for a link by its literal definitions."""

from fractions import Fraction
from itertools import permutations

import numpy as np


def neighbor_sets(graph):
    return [set(graph.neighbors(node).tolist()) for node in range(graph.num_nodes)]


def unlinked_pairs(graph):
    pairs = np.array(list(permutations(range(graph.num_nodes), 2)), np.int32)
    return pairs[~graph.has_edges(pairs)]


def closest_lookalikes(near, i, j, hubs=frozenset()):
    """Most similar first, with all that tie at the tenth place."""
    shared = {z: len(near[i] & near[z] - hubs) for z in range(len(near)) if z not in (i, j)}
    alike = {z: Fraction(c, len(near[i]) + len(near[z]) - c) for z, c in shared.items() if c}
    ranked = sorted(alike, key=lambda z: (-alike[z], z))
    return [z for z in ranked if alike[z] >= alike[ranked[:10][-1]]]
