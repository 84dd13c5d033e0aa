"""Hiding whole nodes, which asks a model for the links of a node that has none yet."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oodlink.data.holdouts.base import ONE_IN, TooSmallError
from oodlink.data.splits import LinkTask
from oodlink.graph import Graph, window_of
from oodlink.graph.links import are_known, keep_links, keys_of, kinds_of, links_of

NAME, _ROUNDS = "nodes", 8
ASSUMPTION = "a new node lacks all of its links, and has as many as the linked nodes like it"


class HiddenNodes(NamedTuple):
    """`nodes` are still in `observed`, but have lost all their links, which are the `positives`."""

    observed: Graph
    positives: np.ndarray
    nodes: np.ndarray


def new_nodes(graph: Graph) -> np.ndarray:
    """A mask of the nodes whose links are all taken to be missing.

    Those that only the node table has are such. So are the isolated nodes of the graph itself, once
    there are attributes to place them by.
    """
    if (attributes := graph.attributes) is None or window_of(graph):
        return np.zeros(graph.num_nodes, bool)
    return (graph.degrees == 0) & (attributes.is_extra | bool(attributes.used))


def without_new_nodes(graph: Graph) -> tuple[Graph, np.ndarray]:
    """The graph in which single links are hidden, and the id that each of its nodes had."""
    nodes = np.flatnonzero(~new_nodes(graph))
    return graph if len(nodes) == graph.num_nodes else graph.subgraph(nodes), nodes


def without_extra_nodes(graph: Graph) -> Graph:
    """Those that only the node table has. No test knows their links."""
    is_extra = graph.attributes is not None and graph.attributes.is_extra
    return graph.subgraph(np.flatnonzero(~np.asarray(is_extra))) if np.any(is_extra) else graph


def hide_nodes(
    graph: Graph, share: float, rng: np.random.Generator, among: np.ndarray | None = None
) -> HiddenNodes:
    """Take out the links of a share of the linked nodes, or of those in the mask `among`."""
    linked = rng.permutation(
        np.flatnonzero((graph.degrees > 0) & (True if among is None else among))
    )
    hidden = _hide(graph, linked[: max(round(share * len(linked)), 1)])
    if min(len(hidden.positives), hidden.observed.num_edges) == 0:
        raise TooSmallError(
            "The graph has too few linked nodes to hide some and learn from others."
        )
    return hidden._replace(positives=rng.permutation(hidden.positives))


def node_folds(graph: Graph, most_nodes: int, rng: np.random.Generator) -> Iterator[HiddenNodes]:
    """Each hides other nodes, a tenth at most, until all or `most_nodes` have been hidden."""
    linked = rng.permutation(np.flatnonzero(graph.degrees))
    folds = min(math.ceil(ONE_IN * min(most_nodes / len(linked), 1)), len(linked))
    for nodes in np.array_split(linked[:most_nodes], folds):
        if (hidden := _hide(graph, nodes)).observed.num_edges:
            yield hidden


def rival_links(
    whole: Graph, hidden: HiddenNodes, links: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """About one false link for each of these. It keeps the hidden end, and has a random other."""
    kinds = np.where(whole.degrees > 0, kinds_of(whole), -1)
    by_kind, found = np.argsort(kinds, kind="stable"), links[:0]
    is_hidden = np.isin(links[:, :2], hidden.nodes)
    ends = np.where(is_hidden.all(axis=1), rng.integers(2, size=len(links)), is_hidden[:, 0])
    for _ in range(_ROUNDS):
        places, drawn = np.arange(len(links)), links.copy()
        first, stop = (
            np.searchsorted(kinds[by_kind], kinds[links[places, ends]], s)
            for s in ("left", "right")
        )
        drawn[places, ends] = by_kind[rng.integers(first, stop)]
        keys = keys_of(whole, drawn)
        is_free = ~are_known(whole, drawn) & (drawn[:, 0] != drawn[:, 1])
        is_free &= np.isin(places, np.unique(keys, return_index=True)[1])
        is_free &= ~np.isin(keys, keys_of(whole, found))
        found, links, ends = (
            np.concatenate([found, drawn[is_free]]),
            links[~is_free],
            ends[~is_free],
        )
    return found


def new_node_test(
    graph: Graph, share: float, most_links: int, rng: np.random.Generator
) -> LinkTask:
    hidden = hide_nodes(graph, share, rng)
    positives = hidden.positives[:most_links]
    if len(negatives := rival_links(graph, hidden, positives, rng)) == 0:
        raise TooSmallError("The graph has too few unlinked pairs to test on.")
    return LinkTask(hidden.observed, positives, negatives)


def marked_as_new(hidden: HiddenNodes) -> Graph:
    """The observed graph, as it would be read if the hidden nodes were only in its node table."""
    graph = hidden.observed
    assert graph.attributes is not None
    return replace(graph, attributes=replace(graph.attributes, is_extra=graph.degrees == 0))


def _hide(graph: Graph, nodes: np.ndarray) -> HiddenNodes:
    is_hidden = np.logical_or(*np.isin(links_of(graph)[:, :2].T, nodes, kind="table"))
    return HiddenNodes(keep_links(graph, ~is_hidden), links_of(graph)[is_hidden], np.sort(nodes))
