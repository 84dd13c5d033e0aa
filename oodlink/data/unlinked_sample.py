"""A weighted sample that stands for all unlinked pairs, and is rich in those that look like links.

Pairs are drawn in four ways: uniformly, by degree, and as the ends of walks of two and of three
steps. The chance that any of them draws a given pair can be computed, and its inverse is the pair's
weight. So a sum over the sample estimates the sum over all unlinked pairs, in a graph of any size.
"""

from typing import NamedTuple, Protocol

import numpy as np

from oodlink.data.counts import count_unlinked
from oodlink.graph import Graph
from oodlink.graph.pairs import distinct_pairs
from oodlink.kernels.common_neighbors import common_neighbors
from oodlink.kernels.lookalikes import lookalike_evidence
from oodlink.kernels.weighted_overlaps import weighted_index
from oodlink.utils.seeding import systematic_counts

# Uniform pairs are the slowest to describe, being far apart, and hardly any of them scores high.
_MOST_UNIFORM_DRAWS = 12_000


class Sample(NamedTuple):
    """Pairs, and how many pairs each stands for."""

    pairs: np.ndarray
    weights: np.ndarray


class Drawer(Protocol):
    def draw(self, rng: np.random.Generator) -> np.ndarray: ...

    def log_miss(self, pairs: np.ndarray) -> np.ndarray:
        """The logarithm of the chance that no draw gives a pair."""


def sample_unlinked(
    graph: Graph,
    draws: int,
    rng: np.random.Generator,
    favoured: Graph | None = None,
    more: Drawer | None = None,
) -> Sample:
    """About `draws` distinct unlinked pairs, or all of them if there are no more.

    Args:
        favoured: A part of the graph's edges, such as the recent ones, that guides half the draws.
        more: Makes further draws, in a way of its own.
    """
    if count_unlinked(graph) <= draws:
        pairs = _all_unlinked(graph)
        return Sample(pairs, np.ones(len(pairs)))
    guides = [graph] if favoured is None else [graph, favoured]
    drawers: list[Drawer] = [_ByWalks(guide, draws // len(guides)) for guide in guides]
    drawers += [] if more is None else [more]
    pairs = distinct_pairs(np.concatenate([drawer.draw(rng) for drawer in drawers]))
    pairs = pairs[(pairs[:, 0] != pairs[:, 1]) & ~graph.has_edges(pairs)]
    return Sample(pairs, -1 / np.expm1(sum(drawer.log_miss(pairs) for drawer in drawers)))


class _ByWalks:
    def __init__(self, graph: Graph, draws: int) -> None:
        self.graph, self.index, degrees = graph, weighted_index(graph), graph.degrees
        self.uniform = np.full(graph.num_nodes, 1 / graph.num_nodes)
        self.by_degree = degrees / degrees.sum()
        # With these odds for its second node, a walk of three is drawn as the kernel weighs it.
        self.through = self.index.weights[:, 1] * degrees.astype(np.float64) ** 2
        # Walks of two steps never cross the sides.
        shares = [0.1, 0.1, 0.4, 0.4] if graph.sides is None else [0.1, 0.2, 0, 0.7]
        counts = np.round(np.multiply(shares, draws)).astype(int)
        counts[0] = min(counts[0], _MOST_UNIFORM_DRAWS)
        self.counts = counts * [1, 1, 1, self.through.any()]

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        graph, counts, degrees = self.graph, self.counts, self.graph.degrees

        def nodes(odds: np.ndarray, count: int) -> np.ndarray:
            return rng.choice(len(odds), count, p=odds / odds.sum()) if count else degrees[:0]

        def step(nodes: np.ndarray) -> np.ndarray:
            return graph.csr[1][graph.csr[0][nodes] + rng.integers(degrees[nodes])]

        middle, second = nodes(self.by_degree, counts[2]), nodes(self.through, counts[3])
        ends = [
            _independent_ends(graph, self.uniform, counts[0], rng),
            _independent_ends(graph, self.by_degree, counts[1], rng),
            np.stack([step(middle), step(middle)], axis=1),
            np.stack([step(second), step(step(second))], axis=1),
        ]
        return np.concatenate(ends)

    def log_miss(self, pairs: np.ndarray) -> np.ndarray:
        graph, degrees = self.graph, self.graph.degrees
        walks = lookalike_evidence(self.index, pairs).walks.sum(axis=0, dtype=float)
        chances = [
            _independent_chance(graph, self.uniform, pairs),
            _independent_chance(graph, self.by_degree, pairs),
            2 * common_neighbors(graph, pairs, 1 / np.maximum(degrees, 1)) / degrees.sum(),
            walks / max(self.through.sum(), 1),
        ]
        return self.counts @ np.log1p(-np.stack(chances))


def _all_unlinked(graph: Graph) -> np.ndarray:
    sides, pieces = graph.sides, []
    for node in range(graph.num_nodes):
        is_open = np.ones(graph.num_nodes, bool) if sides is None else sides != sides[node]
        is_open[graph.neighbors(node)] = is_open[: node + 1] = False
        partners = np.flatnonzero(is_open)
        pieces.append(np.stack([np.full(len(partners), node), partners], 1, dtype=np.int32))
    return np.concatenate(pieces)


def _end_chances(graph: Graph, chances: np.ndarray) -> list[np.ndarray]:
    """For a pair's first and its second end, which are on different sides if there are sides."""
    masks = (True, True) if graph.sides is None else (~graph.sides, graph.sides)
    return [chances * mask / (chances * mask).sum() for mask in masks]


def _independent_ends(
    graph: Graph, chances: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    return np.stack([rng.choice(len(p), count, p=p) for p in _end_chances(graph, chances)], axis=1)


def _independent_chance(graph: Graph, chances: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    (first, second), (i, j) = _end_chances(graph, chances), pairs.T
    return first[i] * second[j] + first[j] * second[i]


def thin_by_rank(
    sample: Sample, scores: np.ndarray, count: int, rng: np.random.Generator
) -> Sample:
    """Keep about `count` pairs: the best scored ones, and as many in each tenfold range of rank.

    Where there are relations, rank within a relation counts as much as rank among all.
    """
    if len(scores) <= count:
        return sample
    order = np.lexsort((rng.random(len(scores)), -scores))
    pairs, weights = sample.pairs[order], sample.weights[order]
    importance = weights / np.cumsum(weights)
    for relation in (relations := np.unique(pairs[:, 2:])):
        own = pairs[:, 2] == relation
        importance[own] += weights[own] / np.cumsum(weights[own]) / len(relations)
    scale = float(count)
    for _ in range(30):
        chances = np.minimum(scale * importance, 1)
        scale *= count / chances.sum()
    is_kept = systematic_counts(chances, rng) > 0
    return Sample(pairs[is_kept], (weights / chances)[is_kept])
