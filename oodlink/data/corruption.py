"""Negative sampling in a directed or typed graph, by replacing one end of a true link."""

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.links import are_known, first_rows

_ROUNDS = 20


def corrupted_links(
    graph: Graph,
    positives: np.ndarray,
    count: int,
    rng: np.random.Generator,
    eligible: np.ndarray | None = None,
    by_degree: float = 0.5,
) -> np.ndarray:
    """Up to `count` distinct links that the graph lacks, and whose nodes are of the right kinds.

    Args:
        graph: With all of its links, hidden ones included.
        eligible: A mask of the nodes that they may join.
        by_degree: The share of new ends that are taken from other links of the same relation, and
            so are as popular as true ones. The others are drawn uniformly.
    """
    arcs, found = graph.arcs, positives[:0]
    assert arcs is not None
    by_kind, by_relation = np.argsort(arcs.kinds), arcs.rows[np.argsort(arcs.rows[:, 2])]
    for _ in range(_ROUNDS):
        links, ends = (
            positives[rng.integers(len(positives), size=count)],
            rng.integers(2, size=count),
        )
        uniform = by_kind[_places_of(arcs.end_kinds[links[:, 2], ends], arcs.kinds[by_kind], rng)]
        popular = by_relation[_places_of(links[:, 2], by_relation[:, 2], rng), ends]
        links[np.arange(count), ends] = np.where(rng.random(count) < by_degree, popular, uniform)
        is_open = arcs.keep_to_kinds(links) & ~are_known(graph, links)
        if eligible is not None:
            is_open &= eligible[links[:, :2]].all(axis=1)
        found = np.concatenate([found, links[is_open]])
        found = found[first_rows(graph, found)]
        if len(found) >= count:
            break
    return found[:count]


def _places_of(wanted: np.ndarray, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each wanted value, a random place at which the sorted `values` hold it."""
    first, stop = (np.searchsorted(values, wanted, side) for side in ("left", "right"))
    return np.minimum(
        first + (rng.random(len(wanted)) * (stop - first)).astype(int), len(values) - 1
    )
