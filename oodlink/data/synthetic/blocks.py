"""Generators of graphs with communities: degree-corrected, overlapping and bipartite.

`edges` is the number of draws. Repeated edges are merged, so dense graphs and large hubs get fewer.
"""

import numpy as np

from oodlink.data.synthetic.drawing import popularities, weighted_draws
from oodlink.graph import Graph


def degree_corrected_blocks(
    nodes: int,
    edges: int,
    rng: np.random.Generator,
    *,
    blocks: int = 10,
    mixing: float = 0.2,
    spread: float = 0.5,
    disassortative: bool = False,
) -> Graph:
    """Sample a degree-corrected stochastic block model.

    It draws edges directly and never visits all pairs, so it scales to millions of nodes.

    Args:
        mixing: The share of edges that ignore the blocks.
        spread: How unequal the degrees are; see `popularities`.
        disassortative: Whether a block links to the next one, and not to itself.
    """
    weights = popularities(nodes, spread, rng)
    starts = np.sort(rng.choice(np.arange(1, nodes), min(blocks, nodes) - 1, replace=False))
    members = np.split(rng.permutation(nodes).astype(np.int32), starts)
    masses = np.array([weights[block].sum() for block in members])
    partners = members[1:] + members[:1] if disassortative else members
    counts = rng.multinomial(edges, [*(1 - mixing) * masses / masses.sum(), mixing])

    everyone = np.arange(nodes, dtype=np.int32)
    drawn = [
        np.stack([block[weighted_draws(weights[block], count, rng)] for block in ends], axis=1)
        for *ends, count in zip([*members, everyone], [*partners, everyone], counts, strict=True)
    ]
    return Graph.from_edges(np.concatenate(drawn), nodes)


def overlapping_groups(
    nodes: int, edges: int, rng: np.random.Generator, *, groups: int, overlap: float, spread: float
) -> Graph:
    """Sample a graph with overlapping communities. A node is in about `1 + overlap` of them.

    Each edge arises in one community.
    """
    strengths = _memberships(nodes, groups, overlap, spread, rng)
    return Graph.from_edges(_edges_by_group(strengths, strengths, edges, rng), nodes)


def bipartite_groups(
    sizes: tuple[int, int],
    edges: int,
    rng: np.random.Generator,
    *,
    groups: int,
    overlap: float,
    spreads: tuple[float, float],
) -> Graph:
    """`overlapping_groups` between two sides, such as people and the films that they watch."""
    firsts, seconds = (
        _memberships(size, groups, overlap, spread, rng)
        for size, spread in zip(sizes, spreads, strict=True)
    )
    pairs = _edges_by_group(firsts, seconds, edges, rng) + np.array([0, sizes[0]])
    return Graph.from_edges(pairs, sum(sizes), sides=np.arange(sum(sizes)) >= sizes[0])


def _memberships(
    nodes: int, groups: int, overlap: float, spread: float, rng: np.random.Generator
) -> np.ndarray:
    """`[groups, nodes]`: how strongly each node takes part in each group."""
    shares = rng.exponential(size=(groups, nodes)) * (
        rng.random((groups, nodes)) < overlap / groups
    )
    shares[weighted_draws(popularities(groups, 0.5, rng), nodes, rng), np.arange(nodes)] += 1
    # A trace of every group in every node makes a few edges that no group explains.
    return (shares + 0.05 / groups) * popularities(nodes, spread, rng)


def _edges_by_group(
    firsts: np.ndarray, seconds: np.ndarray, edges: int, rng: np.random.Generator
) -> np.ndarray:
    masses = np.sqrt(firsts.sum(axis=1) * seconds.sum(axis=1))
    counts = rng.multinomial(edges, masses / masses.sum())
    drawn = [
        np.stack([weighted_draws(weights, count, rng) for weights in ends], axis=1)
        for *ends, count in zip(firsts, seconds, counts, strict=True)
    ]
    return np.concatenate(drawn)
