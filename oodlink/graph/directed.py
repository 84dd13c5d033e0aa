"""Gives a graph its directed links, and turns those into a graph of senders and receivers."""

from dataclasses import replace

import numpy as np

from oodlink.graph.arcs import Arcs, require_few_enough
from oodlink.graph.graph import Graph, node_parts
from oodlink.graph.kinds import kinds_in
from oodlink.graph.links import keep_links
from oodlink.kernels.pair_keys import link_keys, links_from_keys, pair_keys
from oodlink.utils.errors import InputError

# A relation is symmetric if this share of its links is there both ways, and a few at least.
_MUTUAL_SHARE, _LEAST_MUTUAL = 0.95, 4


def typed_graph(rows: np.ndarray, nodes: int, relations: tuple[str, ...] | None = None) -> Graph:
    """The graph of rows of `source, target, relation`, in which no relation is symmetric."""
    is_symmetric = np.zeros(len(relations or [""]), bool)
    return with_arcs(Graph.from_edges(rows[:, :2], nodes), rows, relations, is_symmetric)


def with_other_sign(links: np.ndarray) -> np.ndarray:
    """The links of a signed graph, whose two relations are its signs, each with the other one."""
    return links ^ np.array([0, 0, 1], np.int32)


def with_arcs(
    graph: Graph,
    rows: np.ndarray,
    relations: tuple[str, ...] | None,
    is_symmetric: np.ndarray,
    weights: np.ndarray | None = None,
    times: np.ndarray | None = None,
    seconds: np.ndarray | None = None,
) -> Graph:
    """`rows` are the graph's edges as `source, target, relation`, with any repeats and self-loops.

    Args:
        weights, times, seconds: For each row. `seconds` are the times of its event, if they differ.
    """
    require_few_enough(graph.num_nodes, len(is_symmetric))
    kinds = np.zeros(graph.num_nodes, np.int32), np.zeros((len(is_symmetric), 2), np.int32)
    arcs = Arcs(rows[:0], relations, is_symmetric, *kinds)
    places = np.flatnonzero(rows[:, 0] != rows[:, 1])
    keys = link_keys(arcs.canonical(rows[places]))
    order = np.argsort(keys) if times is None else np.lexsort((times[places], keys))
    keys, places = keys[order], places[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    arcs = replace(arcs, rows=links_from_keys(keys[firsts], 3))
    if weights is not None:
        moments = None if times is None else times[places]
        arcs = replace(arcs, weights=joined_weights(rows[places], keys, weights[places], moments))
    if times is not None and graph.events is not None:
        starts, moments = np.append(firsts, len(keys)), (times if seconds is None else seconds)
        events = replace(graph.events, starts=starts, times=moments[places].astype(float))
        arcs = replace(arcs, times=times[places[firsts]].astype(float), events=events)
    found = _kinds(arcs, graph) or kinds
    graph = replace(graph, arcs=replace(arcs, kinds=found[0], end_kinds=found[1]))
    return graph if weights is None else keep_links(graph, np.ones(len(firsts), bool))


def joined_weights(
    rows: np.ndarray, keys: np.ndarray, weights: np.ndarray, times: np.ndarray | None
) -> np.ndarray:
    """A weight for each distinct key. Repeats add up, but not a link and its reverse.

    With times, only a link's first rows count: later ones would show a split by time its future.
    """
    _, links = np.unique(keys, return_inverse=True)
    if times is not None:
        np.minimum.at(firsts := np.full(len(links), np.inf), links, times)
        rows, links, weights = (values[times == firsts[links]] for values in (rows, links, weights))
    ways = 2 * links + (rows[:, 0] > rows[:, 1])
    # In the order of the weights, so that the order of the rows changes no bit.
    order, count = np.argsort(weights), 2 * int(links.max(initial=-1)) + 2
    sums = np.bincount(ways[order], weights[order], count)
    return (
        np.where(np.bincount(ways, minlength=count) > 0, sums, -np.inf).reshape(-1, 2).max(axis=1)
    )


def seem_symmetric(rows: np.ndarray, relations: int) -> np.ndarray:
    """For each relation, whether nearly all of its links are listed both ways."""
    rows = links_from_keys(np.unique(link_keys(rows[rows[:, 0] != rows[:, 1]])), 3)
    is_mutual = np.isin(link_keys(rows[:, [1, 0, 2]]), link_keys(rows))
    mutual, counts = (np.bincount(rows[:, 2], of, relations) for of in (is_mutual, None))
    return (mutual >= _MUTUAL_SHARE * counts) & (mutual >= _LEAST_MUTUAL)


def as_one_relation(graph: Graph) -> Graph:
    """A plain graph with its edges as a relation. One that has relations stays as it is."""
    if graph.arcs is not None:
        return graph
    pairs, sides = graph.edges, graph.sides
    if sides is not None:
        pairs = np.where(sides[pairs[:, :1]], pairs[:, ::-1], pairs)
    return with_arcs(graph, np.pad(pairs, ((0, 0), (0, 1))), None, np.array([sides is None]))


def senders_and_receivers(graph: Graph) -> Graph:
    """The two-sided graph in which `i → j` joins node i to node `graph.num_nodes + j`."""
    arcs, nodes = graph.arcs, graph.num_nodes
    assert arcs is not None
    pairs, sides = arcs.rows[:, :2], np.repeat([False, True], nodes)
    shift = np.array([0, nodes], np.int32)
    if arcs.num_relations > 1 or arcs.is_symmetric.any() or arcs.events is None:
        pairs = np.concatenate([pairs, pairs[arcs.is_symmetric[arcs.rows[:, 2]], ::-1]])
        return Graph.from_edges(pairs + shift, 2 * nodes, sides=sides)
    twice = node_parts(graph, np.tile(np.arange(nodes), 2))
    twice["sides"] = sides
    edges, events = pairs + shift, replace(arcs.events, is_directed=True)
    return Graph(2 * nodes, edges, times=arcs.times, events=events, **twice)


def turned_back(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """Among senders and receivers, the pairs that stand for the opposite links."""
    return (pairs + graph.num_nodes // 2) % graph.num_nodes


def folded(graph: Graph) -> Graph:
    """From senders and receivers at a cut, the undirected graph of their events."""
    events, nodes = graph.events, graph.num_nodes // 2
    assert events is not None
    keys = np.repeat(pair_keys(graph.edges % nodes), events.counts)
    order = np.lexsort((events.times, keys))
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    joined = replace(
        events, starts=np.append(firsts, len(keys)), times=events.times[order], is_directed=False
    )
    return Graph(nodes, links_from_keys(keys[order][firsts], 2), times=joined.firsts, events=joined)


def _kinds(arcs: Arcs, graph: Graph) -> tuple[np.ndarray, np.ndarray] | None:
    if graph.sides is None:
        if arcs.relations is None or arcs.is_signed:
            return None
        return kinds_in(arcs.rows, graph.num_nodes, arcs.is_symmetric)
    kinds, end_kinds = graph.sides.astype(np.int32), np.tile([0, 1], (arcs.num_relations, 1))
    end_kinds[arcs.rows[:, 2]] = kinds[arcs.rows[:, :2]]
    if arcs.is_symmetric.any() or (end_kinds[arcs.rows[:, 2]] != kinds[arcs.rows[:, :2]]).any():
        raise InputError(
            "its links run both ways between the two sides. Read it with --no-bipartite."
        )
    found = kinds_in(arcs.rows, graph.num_nodes, arcs.is_symmetric) if arcs.relations else None
    return found or (kinds, end_kinds.astype(np.int32))
