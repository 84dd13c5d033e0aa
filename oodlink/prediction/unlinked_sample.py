"""A weighted sample that stands for all unlinked pairs, and is rich in those that look like links.

Pairs are drawn in four ways: uniformly, by degree, and as the ends of walks of two and of three
steps. The chance that any of them draws a given pair can be computed, and its inverse is the pair's
weight. So a sum over the sample estimates the sum over all unlinked pairs, in a graph of any size.
"""

from typing import NamedTuple

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.pairs import distinct_pairs
from oodlink.kernels.common_neighbors import common_neighbors
from oodlink.kernels.lookalikes import lookalike_evidence
from oodlink.kernels.weighted_overlaps import weighted_index
from oodlink.prediction.candidates import AllPairs
from oodlink.prediction.scope import Scope
from oodlink.utils.seeding import systematic_counts


class Sample(NamedTuple):
    """Pairs, and how many pairs each stands for."""

    pairs: np.ndarray
    weights: np.ndarray


def sample_unlinked(graph: Graph, draws: int, rng: np.random.Generator) -> Sample:
    """About `draws` distinct unlinked pairs, or all of them if there are no more."""
    scope = Scope(graph, 1)
    if scope.size <= draws:
        pairs = np.concatenate(list(AllPairs(scope).blocks(draws + 1)))
        return Sample(pairs, np.ones(len(pairs)))

    index, degrees = weighted_index(graph), graph.degrees
    by_degree = degrees / degrees.sum()
    # With these odds for its second node, a walk of three is drawn as the kernel weighs it.
    through = index.weights[:, 1] * degrees.astype(np.float64) ** 2
    uniform = np.full(graph.num_nodes, 1 / graph.num_nodes)
    # Walks of two steps never cross the sides.
    shares = [0.1, 0.1, 0.4, 0.4] if graph.sides is None else [0.1, 0.2, 0, 0.7]
    counts = np.round(np.multiply(shares, draws)).astype(int) * [1, 1, 1, through.any()]

    def nodes(chances: np.ndarray, count: int) -> np.ndarray:
        return rng.choice(len(chances), count, p=chances / chances.sum()) if count else degrees[:0]

    def step(nodes: np.ndarray) -> np.ndarray:
        return graph.csr[1][graph.csr[0][nodes] + rng.integers(degrees[nodes])]

    middle, second = nodes(by_degree, counts[2]), nodes(through, counts[3])
    ends = [
        _independent_ends(graph, uniform, counts[0], rng),
        _independent_ends(graph, by_degree, counts[1], rng),
        np.stack([step(middle), step(middle)], axis=1),
        np.stack([step(second), step(step(second))], axis=1),
    ]
    pairs = distinct_pairs(np.concatenate(ends))
    pairs = pairs[(pairs[:, 0] != pairs[:, 1]) & ~graph.has_edges(pairs)]

    chances = [
        _independent_chance(graph, uniform, pairs),
        _independent_chance(graph, by_degree, pairs),
        2 * common_neighbors(graph, pairs, 1 / np.maximum(degrees, 1)) / degrees.sum(),
        lookalike_evidence(index, pairs).walks.sum(axis=0, dtype=float) / max(through.sum(), 1),
    ]
    return Sample(pairs, -1 / np.expm1(counts @ np.log1p(-np.stack(chances))))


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
    """Keep about `count` pairs: the best scored ones, and as many in each tenfold range of rank."""
    if len(scores) <= count:
        return sample
    order = np.lexsort((rng.random(len(scores)), -scores))
    pairs, weights = sample.pairs[order], sample.weights[order]
    importance = weights / np.cumsum(weights)
    scale = float(count)
    for _ in range(30):
        chances = np.minimum(scale * importance, 1)
        scale *= count / chances.sum()
    is_kept = systematic_counts(chances, rng) > 0
    return Sample(pairs[is_kept], (weights / chances)[is_kept])
