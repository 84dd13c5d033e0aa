"""Generators of spatial graphs, whose nodes have coordinates and link to those nearby."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from oodlink.data.synthetic.drawing import popularities
from oodlink.graph import Graph
from oodlink.graph.pairs import choose_rows

_NEAREST = 8


def geometric(
    nodes: int,
    edges: int,
    rng: np.random.Generator,
    *,
    dimensions: int,
    temperature: float,
    spread: float,
) -> Graph:
    """Sample a geometric graph, in which near and popular nodes link. It takes time N².

    Args:
        temperature: At 0 the rule is sharp. Near 1, links of every length are common.
    """
    pairs = np.stack(np.triu_indices(nodes, k=1), axis=1)
    pull = np.log(popularities(nodes, spread, rng))
    costs = dimensions * np.log(pdist(_towns(nodes, dimensions, rng)))
    costs += temperature * rng.logistic(size=len(pairs)) - pull[pairs[:, 0]] - pull[pairs[:, 1]]
    count = min(edges, len(pairs))
    return Graph.from_edges(pairs[np.argpartition(costs, count - 1)[:count]], nodes)


def utility_network(
    nodes: int, rng: np.random.Generator, *, loops: float, spread: float, disorder: float
) -> Graph:
    """Sample a road or cable network: a minimum spanning forest, and `loops` extra edges a node."""
    places, nearest = _towns(nodes, 2, rng), min(_NEAREST, nodes - 1)
    others = KDTree(places).query(places, list(range(2, nearest + 2)))[1]
    near = np.stack([np.repeat(np.arange(nodes), nearest), others.ravel()], axis=1)
    pairs = Graph.from_edges(near, nodes).edges
    costs = np.linalg.norm(np.subtract(*places[pairs.T]), axis=1)
    costs *= rng.lognormal(0, disorder, len(pairs))
    costs /= popularities(nodes, spread, rng)[pairs].prod(axis=1)
    forest = minimum_spanning_tree(coo_array((costs, tuple(pairs.T)), (nodes, nodes)).tocsr())
    spares = choose_rows(pairs, round(loops * nodes), rng)
    return Graph.from_edges(np.concatenate([np.stack(forest.nonzero(), axis=1), spares]), nodes)


def worn_grid(nodes: int, rng: np.random.Generator, *, kept: float, diagonals: float) -> Graph:
    """A square lattice with the share `kept` of its edges, and a share of its diagonals."""
    side = max(round(nodes**0.5), 2)
    ids = np.arange(side * side).reshape(side, side)
    directions = (
        (ids[:-1], ids[1:], kept),
        (ids[:, :-1], ids[:, 1:], kept),
        (ids[:-1, :-1], ids[1:, 1:], diagonals),
    )
    drawn = [np.stack([i, j], axis=-1)[rng.random(i.shape) < share] for i, j, share in directions]
    return Graph.from_edges(np.concatenate(drawn), ids.size)


def _towns(nodes: int, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Points around a few centres: from tight clumps to an even scatter."""
    centres = rng.random((rng.integers(1, 2 + nodes // 20), dimensions))
    width = rng.uniform(0.15, 0.6) / len(centres) ** (1 / dimensions)
    return rng.choice(centres, nodes) + rng.normal(0, width, (nodes, dimensions))
