"""A graph's links, whatever their kind. Code that goes through these works on every graph.

A link is a row of two node ids, or of `source, target, relation` in a graph that has `arcs`.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from oodlink.graph.graph import Graph
from oodlink.graph.pairs import as_pairs
from oodlink.kernels.pair_keys import link_keys, links_from_keys, pair_keys
from oodlink.utils.arguments import as_array, refusal


def links_of(graph: Graph) -> np.ndarray:
    return graph.edges if graph.arcs is None else graph.arcs.rows


def times_of(graph: Graph) -> np.ndarray | None:
    """When each of `links_of` was first seen."""
    return (graph.arcs or graph).times


def non_links_of(graph: Graph) -> np.ndarray | None:
    return (graph.arcs or graph).non_links


def kinds_of(graph: Graph) -> np.ndarray:
    """A number for each node, which is the same for nodes that can stand in for each other."""
    if graph.arcs is not None:
        return graph.arcs.kinds
    return np.zeros(graph.num_nodes, np.int8) if graph.sides is None else graph.sides.view(np.int8)


def as_links(graph: Graph, links: ArrayLike, name: str = "pairs") -> np.ndarray:
    """Check that these could be links of the graph. A sole relation may be left out."""
    if graph.arcs is None:
        return as_pairs(links, graph.num_nodes, name)
    count = graph.arcs.num_relations
    allowed = f"rows of a source, a target and a relation from 0 to {count - 1}"
    array = as_array(name, links, allowed)
    if array.size == 0:
        return np.empty((0, 3), np.int32)
    if array.ndim != 2 or array.shape[1] not in (3, 3 - (count == 1)):
        raise refusal(name, allowed, array)
    rows = np.zeros((len(array), 3), np.int32)
    rows[:, :2] = as_pairs(array[:, :2], graph.num_nodes, name)
    if not ((array[:, 2:] >= 0) & (array[:, 2:] < count)).all():
        raise refusal(name, allowed, array)
    rows[:, 2 : array.shape[1]] = array[:, 2:]
    return rows


def canonical(graph: Graph, links: np.ndarray) -> np.ndarray:
    """One spelling for each link: the lower id first, where it has no direction."""
    return np.sort(links, axis=1) if graph.arcs is None else graph.arcs.canonical(links)


def keys_of(graph: Graph, links: np.ndarray) -> np.ndarray:
    """A number for each link, which all of its spellings share."""
    return link_keys(links if graph.arcs is None else graph.arcs.canonical(links))


def distinct_links(graph: Graph, links: np.ndarray) -> np.ndarray:
    return links_from_keys(np.unique(keys_of(graph, links)), links_of(graph).shape[1])


def are_known(graph: Graph, links: np.ndarray) -> np.ndarray:
    return graph.has_edges(links) if graph.arcs is None else graph.arcs.places_of(links) >= 0


def keep_links(graph: Graph, is_kept: np.ndarray) -> Graph:
    """The same nodes, with those of `links_of` at which the mask is true."""
    if graph.arcs is None:
        return graph.keep_edges(is_kept)
    arcs = graph.arcs.at(np.flatnonzero(is_kept))
    edges = np.searchsorted(pair_keys(graph.edges), pair_keys(arcs.rows))
    has_arc = np.bincount(edges, minlength=graph.num_edges) > 0
    weights = None
    if arcs.weights is not None:
        # An edge must not keep the weight of a link that is hidden.
        np.maximum.at(weights := np.full(graph.num_edges, -np.inf), edges, arcs.weights)
        weights = weights[has_arc]
    return replace(undirected(graph).keep_edges(has_arc), arcs=arcs, weights=weights)


def without_links(graph: Graph, links: np.ndarray) -> Graph:
    """Those of `links` that the graph lacks change nothing."""
    is_kept = np.ones(len(own := links_of(graph)), bool)
    is_kept[np.searchsorted(link_keys(own), keys_of(graph, links[are_known(graph, links)]))] = False
    return keep_links(graph, is_kept)


def links_within(graph: Graph, nodes: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The links with both ends among `nodes`, numbered as in `graph.subgraph(nodes)`."""
    if links.shape[1] == 2:
        return graph.pairs_within(nodes, links)
    inside = links[np.isin(links[:, :2], nodes).all(axis=1)]
    return np.column_stack([graph.pairs_within(nodes, inside[:, :2]), inside[:, 2]])


def undirected(graph: Graph) -> Graph:
    return graph if graph.arcs is None else replace(graph, arcs=None)


def first_rows(graph: Graph, links: np.ndarray) -> np.ndarray:
    """The rows in which links first occur, in order. Lists per node can hold a link twice."""
    return np.sort(np.unique(keys_of(graph, links), return_index=True)[1])
