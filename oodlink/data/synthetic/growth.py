"""Generators that add one node at a time: preferential attachment, duplication and copying."""

import numpy as np

from oodlink.data.synthetic.drawing import any_of, popularities
from oodlink.graph import Graph


def clustered_attachment(
    nodes: int, rng: np.random.Generator, *, links: float, closure: float, preference: float
) -> Graph:
    """Preferential attachment that closes triangles. With `links` near 1 it is nearly a tree.

    Args:
        links: The mean number of links that a new node makes, 1 or more.
        closure: The chance that a further link goes to a neighbour of an earlier target.
        preference: The chance that any other link goes by degree, and not to any node.
    """
    neighbors, ends = [[1], [0]], [0, 1]
    for node in range(2, nodes):
        targets: list[int] = []
        for _ in range(rng.geometric(1 / links)):
            if targets and rng.random() < closure:
                targets.append(any_of(neighbors[any_of(targets, rng)], rng))
            elif rng.random() < preference:
                targets.append(any_of(ends, rng))
            else:
                targets.append(int(rng.integers(node)))
        _join(neighbors, ends, targets)
    return Graph.from_edges(np.reshape(ends, (-1, 2)), nodes)


def duplication_divergence(
    nodes: int, rng: np.random.Generator, *, retention: float, to_parent: float, novelty: float
) -> Graph:
    """Sample a duplication-divergence graph: each node copies some links of an earlier one.

    Args:
        retention: The chance of keeping each of the parent's links.
        to_parent: The chance of a link to the parent.
        novelty: The chance of a link to any node. A node that has no other always gets one.
    """
    neighbors, ends = [[1], [0]], [0, 1]
    for node in range(2, nodes):
        parent = int(rng.integers(node))
        is_kept = rng.random(len(neighbors[parent])) < retention
        targets = np.compress(is_kept, neighbors[parent]).tolist()
        if rng.random() < to_parent:
            targets.append(parent)
        if not targets or rng.random() < novelty:
            targets.append(int(rng.integers(node)))
        _join(neighbors, ends, targets)
    return Graph.from_edges(np.reshape(ends, (-1, 2)), nodes)


def copied_baskets(
    baskets: int,
    items: int,
    rng: np.random.Generator,
    *,
    size: float,
    retention: float,
    spread: float,
) -> Graph:
    """A bipartite graph of recipes and ingredients: each recipe is a variation on an earlier one.

    Args:
        size: The mean number of items in a basket, 2 or more.
        retention: The chance of keeping each item of the earlier basket.
    """
    cumulative = np.cumsum(popularities(items, spread, rng))
    contents: list[np.ndarray] = []
    for basket in range(baskets):
        earlier = contents[rng.integers(basket)] if basket else np.empty(0, int)
        kept = earlier[rng.random(len(earlier)) < retention]
        wanted = max(1 + rng.poisson(size - 1) - len(kept), 0)
        contents.append(
            np.union1d(kept, cumulative.searchsorted(rng.random(wanted) * cumulative[-1]))
        )
    owners = np.repeat(np.arange(baskets), [len(content) for content in contents])
    pairs = np.stack([owners, baskets + np.concatenate(contents)], axis=1)
    return Graph.from_edges(pairs, baskets + items, sides=np.arange(baskets + items) >= baskets)


def _join(neighbors: list[list[int]], ends: list[int], targets: list[int]) -> None:
    """Add a node that links to `targets`. `ends` lists both ends of every edge."""
    node = len(neighbors)
    neighbors.append(sorted(set(targets)))
    for target in neighbors[node]:
        neighbors[target].append(node)
        ends += node, target
