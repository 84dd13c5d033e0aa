"""Ways to make a generated graph less pure, as real ones are."""

from collections.abc import Sequence

import numpy as np

from oodlink.graph import Graph


def with_stray_edges(graph: Graph, share: float, rng: np.random.Generator) -> Graph:
    """`share` more edges, with ends drawn by degree. Makes a bipartite graph near-bipartite."""
    strays = rng.choice(graph.edges.ravel(), (round(share * graph.num_edges), 2))
    return Graph.from_edges(np.concatenate([graph.edges, strays]), graph.num_nodes)


def overlaid(first: Graph, second: Graph, rng: np.random.Generator) -> Graph:
    """The edges of both graphs on one set of nodes, which are matched at random."""
    nodes = max(first.num_nodes, second.num_nodes)
    moved = rng.permutation(nodes)[second.edges]
    return Graph.from_edges(np.concatenate([first.edges, moved]), nodes)


def side_by_side(graphs: Sequence[Graph]) -> Graph:
    """One graph with these as separate parts."""
    starts = np.cumsum([0, *(graph.num_nodes for graph in graphs)])
    moved = [graph.edges + start for graph, start in zip(graphs, starts, strict=False)]
    return Graph.from_edges(np.concatenate(moved), starts[-1])


def without_isolated_nodes(graph: Graph) -> Graph:
    return graph.subgraph(np.flatnonzero(graph.degrees))
