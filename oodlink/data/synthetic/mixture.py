"""The mixture of generated graphs that `pretrained` trains on: all generators, widely varied."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from oodlink.data.synthetic.blending import (
    overlaid,
    side_by_side,
    with_stray_edges,
)
from oodlink.data.synthetic.blocks import (
    bipartite_groups,
    degree_corrected_blocks,
    overlapping_groups,
)
from oodlink.data.synthetic.cliques import clique_union
from oodlink.data.synthetic.growth import (
    clustered_attachment,
    copied_baskets,
    duplication_divergence,
)
from oodlink.data.synthetic.spatial import geometric, utility_network, worn_grid
from oodlink.graph import Graph
from oodlink.graph.graph import without_isolated_nodes

TINY_NODES, OTHER_NODES, TINY_SHARE = (20, 100), (100, 4000), 0.25
LEAST_EDGES, MOST_EDGES, MOST_DENSITY = 15, 60_000, 0.7


def random_graph(family: str, rng: Generator) -> Graph:
    """A graph of one of `FAMILIES`, with enough edges and non-edges to hide some."""
    while True:
        nodes = round(log_uniform(*(TINY_NODES if rng.random() < TINY_SHARE else OTHER_NODES), rng))
        graph = FAMILIES[family](nodes, rng)
        # An edge list names no isolated node, so most real graphs have none.
        if rng.random() < 0.85:
            graph = without_isolated_nodes(graph)
        if LEAST_EDGES <= graph.num_edges <= MOST_EDGES and _filled(graph) <= MOST_DENSITY:
            return graph


def _filled(graph: Graph) -> float:
    """The share of the possible edges that exist."""
    if graph.sides is None:
        return graph.density
    return graph.num_edges / int(graph.sides.sum() * (~graph.sides).sum())


def log_uniform(low: float, high: float, rng: Generator) -> float:
    """Uniform in the logarithm."""
    return float(low * (high / low) ** rng.random())


def _edges(nodes: int, rng: Generator) -> int:
    return round(nodes * log_uniform(1.2, min(40, nodes / 3), rng))


def _groups(nodes: int, rng: Generator) -> int:
    return round(log_uniform(2, max(nodes / 8, 3), rng))


def _blocks(nodes: int, rng: Generator, disassortative: bool = False) -> Graph:
    return degree_corrected_blocks(
        nodes,
        _edges(nodes, rng),
        rng,
        blocks=_groups(nodes, rng),
        mixing=log_uniform(0.02, 0.6, rng),
        spread=rng.uniform(0, 1),
        disassortative=disassortative,
    )


def _dense_blocks(nodes: int, rng: Generator) -> Graph:
    nodes = min(nodes, 400)
    return degree_corrected_blocks(
        nodes,
        round(nodes**2 * log_uniform(0.04, 0.6, rng)),
        rng,
        blocks=rng.integers(2, 9).item(),
        mixing=log_uniform(0.05, 0.6, rng),
        spread=rng.uniform(0, 0.8),
        disassortative=rng.random() < 0.25,
    )


def _overlapping(nodes: int, rng: Generator) -> Graph:
    return overlapping_groups(
        nodes,
        _edges(nodes, rng),
        rng,
        groups=_groups(nodes, rng),
        overlap=log_uniform(0.1, 2, rng),
        spread=rng.uniform(0.2, 1),
    )


def _bipartite(nodes: int, rng: Generator) -> Graph:
    first = round(nodes * rng.uniform(0.2, 0.8))
    if rng.random() < 0.5:
        return copied_baskets(
            first,
            nodes - first,
            rng,
            size=log_uniform(2, min(15, nodes / 5), rng),
            retention=rng.uniform(0.1, 0.8),
            spread=rng.uniform(0.3, 1.2),
        )
    return bipartite_groups(
        (first, nodes - first),
        _edges(nodes, rng),
        rng,
        groups=_groups(nodes, rng),
        overlap=log_uniform(0.1, 2, rng),
        spreads=(rng.uniform(0, 0.8), rng.uniform(0.3, 1.2)),
    )


def _near_bipartite(nodes: int, rng: Generator) -> Graph:
    # With no stray edge, this is a bipartite graph whose sides were not declared.
    return with_stray_edges(_bipartite(nodes, rng), max(rng.uniform(-0.1, 0.15), 0), rng)


def _geometric(nodes: int, rng: Generator) -> Graph:
    nodes = min(nodes, 1500)
    return geometric(
        nodes,
        _edges(nodes, rng),
        rng,
        dimensions=rng.integers(1, 6).item(),
        temperature=rng.uniform(0.1, 0.9),
        spread=rng.uniform(0, 1.1),
    )


def _infrastructure(nodes: int, rng: Generator) -> Graph:
    if rng.random() < 0.2:
        return worn_grid(
            nodes, rng, kept=rng.uniform(0.55, 1), diagonals=log_uniform(0.01, 0.5, rng)
        )
    loops, spread, disorder = log_uniform(0.1, 1.2, rng), rng.uniform(0, 0.7), rng.uniform(0, 1)
    return utility_network(nodes, rng, loops=loops, spread=spread, disorder=disorder)


def _attachment(nodes: int, rng: Generator, links: tuple[float, float] = (1.5, 12)) -> Graph:
    closure, preference = rng.uniform(0, 0.95), rng.uniform(0.3, 1)
    return clustered_attachment(
        nodes, rng, links=log_uniform(*links, rng), closure=closure, preference=preference
    )


def _duplication(nodes: int, rng: Generator) -> Graph:
    retention, to_parent, novelty = (
        rng.uniform(0.2, 0.65),
        log_uniform(0.02, 1, rng),
        rng.random() / 2,
    )
    return duplication_divergence(
        nodes, rng, retention=retention, to_parent=to_parent, novelty=novelty
    )


def _cliques(nodes: int, rng: Generator) -> Graph:
    return clique_union(
        nodes,
        rng,
        size=log_uniform(2.7, 8, rng),
        newcomers=rng.uniform(0.2, 0.85),
        loyalty=rng.uniform(0.4, 1),
        cohesion=min(rng.uniform(0.4, 1.6), 1),
    )


def _fragments(nodes: int, rng: Generator) -> Graph:
    """Separate parts of one kind and of very different sizes."""
    kind = (_cliques, _cliques, _duplication, _attachment)[rng.integers(4)]
    sizes = nodes * rng.dirichlet(np.full(2 + nodes // 30, 0.3))
    return side_by_side([kind(max(round(size), 3), rng) for size in sizes])


def _overlay(nodes: int, rng: Generator) -> Graph:
    """Two causes of links at once, of which one reaches only some of the nodes."""
    kinds = _blocks, _overlapping, _geometric, _attachment, _duplication, _cliques
    first, second = (kinds[place] for place in rng.choice(len(kinds), 2, replace=False))
    return overlaid(first(nodes, rng), second(round(nodes * rng.uniform(0.4, 1)), rng), rng)


FAMILIES: dict[str, Callable[[int, Generator], Graph]] = {
    "blocks": _blocks,
    "disassortative": lambda nodes, rng: _blocks(nodes, rng, disassortative=True),
    "dense": _dense_blocks,
    "overlapping": _overlapping,
    "bipartite": _bipartite,
    "near-bipartite": _near_bipartite,
    "geometric": _geometric,
    "infrastructure": _infrastructure,
    "attachment": _attachment,
    "tree-like": lambda nodes, rng: _attachment(nodes, rng, links=(1.05, 1.6)),
    "duplication": _duplication,
    "cliques": _cliques,
    "fragments": _fragments,
    "overlay": _overlay,
}
