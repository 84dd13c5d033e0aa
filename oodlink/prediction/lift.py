"""How much likelier a link is than the degrees of its two ends alone would make it.

A role is one end of one relation, or a side of a two-sided graph. A plain graph has a single one.
"""

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.links import links_of

# What a node counts as in a role in which it has no link, so that its lift is finite.
_LEAST_DEGREE = 0.5


def degree_columns(
    graph: Graph, links: np.ndarray, probabilities: np.ndarray, missing: float | None
) -> dict[str, np.ndarray]:
    """`source_degree` and `target_degree` in the link's roles, and `lift` if `missing` is known.

    In the configuration model, two nodes expect `d_i d_j / total` known links, where `total` is
    the sum of the degrees in either's role. For each of those, `missing / (1 - missing)` are
    missing. The number is Poisson, which keeps the probability of two hubs under 1.
    """
    degrees = _links_in_role(graph, np.arange(graph.num_nodes), links)
    columns = {"source_degree": degrees[:, 0], "target_degree": degrees[:, 1]}
    if missing is None:
        return columns
    assumed = degrees.astype(float)
    if (is_new := graph.degrees[links[:, :2]] == 0).any():
        assumed[is_new] = _typical_degrees(graph, links)[is_new]
    assumed[assumed == 0] = _LEAST_DEGREE
    totals = _links_in_role(graph, np.zeros(graph.num_nodes, int), links)[:, 0]
    # A new node lacks all of its links, whatever share the others lack.
    lacking = np.where(is_new.any(axis=1), 1, missing / (1 - missing))
    expected = lacking * assumed.prod(axis=1) / np.maximum(totals, 1)
    return columns | {"lift": probabilities / -np.expm1(-expected)}


def _typical_degrees(graph: Graph, links: np.ndarray) -> np.ndarray:
    """For each end, the mean degree in its role of the linked nodes of its side and kind."""
    groupings = [np.zeros(graph.num_nodes, int)]
    if graph.node_kinds is not None:
        groupings.append(np.unique(graph.node_kinds, return_inverse=True)[1])
    # Only the nodes of one side, or of one of the kinds that relations keep to, can have a role.
    if graph.arcs is not None:
        own, needed = graph.arcs.kinds, graph.arcs.end_kinds[links[:, 2]]
    else:
        own = groupings[0] if graph.sides is None else graph.sides
        needed = own[links[:, :2]]
    typical, is_linked = np.zeros((len(links), 2)), graph.degrees > 0
    # A kind of which no node is linked keeps the mean of all.
    for groups in groupings:
        peers = _occurrences((groups[links[:, :2]], needed), (groups[is_linked], own[is_linked]))
        np.divide(_links_in_role(graph, groups, links), peers, out=typical, where=peers > 0)
    return typical


def _links_in_role(graph: Graph, groups: np.ndarray, links: np.ndarray) -> np.ndarray:
    """For each end, how often a node of its group has its role in a known link."""
    asked, known = ((groups[rows[:, :2]], _roles(graph, rows)) for rows in (links, links_of(graph)))
    return _occurrences(asked, known)


def _roles(graph: Graph, links: np.ndarray) -> np.ndarray:
    if graph.arcs is not None:
        return 2 * links[:, 2:] + np.outer(~graph.arcs.is_symmetric[links[:, 2]], [0, 1])
    return np.zeros(links.shape, bool) if graph.sides is None else graph.sides[links]


def _occurrences(asked: tuple[np.ndarray, ...], among: tuple[np.ndarray, ...]) -> np.ndarray:
    """How often each pair of numbers occurs among the others."""
    keys, others = ((first.astype(np.int64) << 32) + second for first, second in (asked, among))
    others = np.sort(others, axis=None)
    return np.searchsorted(others, keys, "right") - np.searchsorted(others, keys, "left")
