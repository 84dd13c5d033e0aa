"""Whether a graph has enough links and unlinked pairs to train on, and to predict."""

import math

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.links import links_of
from oodlink.utils.errors import InputError

# Under either of these, a model has too little to learn from.
FEW_EDGES, _FEW_UNLINKED_PAIRS = 300, 50


def count_unlinked(graph: Graph) -> int:
    """Count the pairs without an edge. In a bipartite graph, only pairs across the sides count.

    In a directed graph, count the links that it lacks and whose nodes are of the right kinds.
    """
    return _count_unlinked(graph, slice(None))


def own_nodes(graph: Graph) -> np.ndarray:
    """All but those that only its node table has."""
    extra = (
        np.zeros(graph.num_nodes, bool) if graph.attributes is None else graph.attributes.is_extra
    )
    return np.flatnonzero(~extra | (graph.degrees > 0))


def _count_unlinked(graph: Graph, nodes: np.ndarray | slice) -> int:
    if (arcs := graph.arcs) is not None:
        sizes = np.bincount(arcs.kinds[nodes] + 1, minlength=arcs.end_kinds.max() + 2)
        sizes = sizes[1:][arcs.end_kinds]
        possible = sizes[:, 0] * (sizes[:, 1] - np.equal(*arcs.end_kinds.T))
        return int(np.where(arcs.is_symmetric, possible // 2, possible).sum()) - len(arcs.rows)
    if graph.sides is None:
        return math.comb(len(graph.degrees[nodes]), 2) - graph.num_edges
    return int(graph.sides[nodes].sum()) * int((~graph.sides[nodes]).sum()) - graph.num_edges


def what_training_lacks(graph: Graph, few_edges: int = FEW_EDGES) -> str | None:
    """Why the graph is too small to train on, as the start of a sentence, or None if it is not.

    On such a graph `pretrained` should take the place of `lookalike`.
    """
    if (edges := len(links_of(graph))) < few_edges:
        return f"The graph has too few edges ({edges})"
    if (unlinked := _count_unlinked(graph, own_nodes(graph))) < _FEW_UNLINKED_PAIRS:
        return f"The graph has too few unlinked pairs ({unlinked})"
    return None


def require_unlinked_pairs(graph: Graph) -> None:
    if count_unlinked(graph) == 0:
        where = "in the graph" if graph.sides is None else "across the graph's two sides"
        raise InputError(f"Nothing can be predicted: no unlinked pair exists {where}.")
