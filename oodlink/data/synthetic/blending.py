"""Adding random edges to generated graphs and combining them, so that they resemble real ones."""

from collections.abc import Sequence

import numpy as np

from oodlink.graph import Graph


def with_stray_edges(graph: Graph, share: float, rng: np.random.Generator) -> Graph:
    """Add `share` more edges, with endpoints drawn by degree, which may join nodes of one side."""
    strays = rng.choice(graph.edges.ravel(), (round(share * graph.num_edges), 2))
    return Graph.from_edges(np.concatenate([graph.edges, strays]), graph.num_nodes)


def overlaid(first: Graph, second: Graph, rng: np.random.Generator) -> Graph:
    """The edges of both graphs on one set of nodes, which are matched at random."""
    nodes = max(first.num_nodes, second.num_nodes)
    moved = rng.permutation(nodes)[second.edges]
    return Graph.from_edges(np.concatenate([first.edges, moved]), nodes)


def side_by_side(graphs: Sequence[Graph]) -> Graph:
    """The disjoint union of these graphs."""
    starts = np.cumsum([0, *(graph.num_nodes for graph in graphs)])
    moved = [graph.edges + start for graph, start in zip(graphs, starts, strict=False)]
    return Graph.from_edges(np.concatenate(moved), starts[-1])
