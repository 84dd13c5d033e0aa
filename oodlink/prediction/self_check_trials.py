"""A request made again with links hidden: single ones, or all those of some nodes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oodlink.data.corruption import corrupted_links
from oodlink.data.counts import count_unlinked
from oodlink.data.holdouts.base import ONE_IN, Holdout, TooSmallError
from oodlink.data.holdouts.random_links import lists_isolated_nodes
from oodlink.data.holdouts.whole_nodes import (
    hide_nodes,
    marked_as_new,
    rival_links,
    without_new_nodes,
)
from oodlink.data.negative_pool import NegativePool
from oodlink.graph import Graph
from oodlink.graph.links import kinds_of, links_within
from oodlink.graph.pairs import choose_rows
from oodlink.io.readers.query_lists import Queries
from oodlink.prediction.scope import Scope

HIDDEN_SHARE, _MOST_AUC_PAIRS = 1 / ONE_IN, 5000
# Rows per node are checked on a sample of the nodes, which tells as much as all of them would.
_MOST_NODES, _MOST_ROWS = 3000, 20_000


class Trial(NamedTuple):
    """It keeps no graph with the hidden links, which would be as large as the scope's.

    Attributes:
        wanted: The rows in which the hidden links could be listed.
        positives, negatives: Some of the hidden links, and false ones to compare them with.
    """

    scope: Scope
    wanted: np.ndarray
    positives: np.ndarray
    negatives: np.ndarray


def with_links_hidden(asked: Scope, holdout: Holdout, rng: np.random.Generator) -> Trial:
    """A node that loses all its links leaves the graph, as it would leave an edge list.

    Knowing that it exists would give away that it lacks a link.
    """
    linked, nodes = without_new_nodes(asked.graph)
    if linked is not asked.graph:
        asked = asked.within(asked.graph, asked.graph, nodes)
    observed, hidden, eligible = holdout.hide(linked, HIDDEN_SHARE, rng)
    if eligible is None:
        eligible = (observed.degrees > 0) | (linked.degrees == 0) | lists_isolated_nodes(linked)
    staying = np.flatnonzero(eligible)
    scope = asked.within(linked, observed, staying)
    if asked.per_node:
        sources = scope.sources if linked.arcs is None else np.flatnonzero(scope.open_partners)
        scope = scope.only(np.sort(choose_rows(sources, _MOST_NODES, rng)))
    whole, hidden = linked.subgraph(staying), links_within(linked, staying, hidden)
    wanted, positives = _wanted_rows(whole, scope, hidden), hidden[:_MOST_AUC_PAIRS]
    if whole.arcs is not None:
        negatives = corrupted_links(whole, positives, _MOST_AUC_PAIRS, rng, by_degree=0)
    else:
        pool = NegativePool(whole)
        negatives = pool.uniform(min(_MOST_AUC_PAIRS, pool.available()), rng)
    return Trial(scope, wanted, positives, negatives)


def with_nodes_hidden(asked: Scope, rng: np.random.Generator) -> Trial:
    """Linked nodes of the same kinds stand in for the new ones that were asked about."""
    whole, kinds = asked.graph, kinds_of(asked.graph)
    is_alike = np.isin(kinds, kinds[asked.is_source])
    hidden = hide_nodes(whole, HIDDEN_SHARE, rng, is_alike)
    nodes = np.sort(choose_rows(hidden.nodes, _MOST_NODES, rng))
    # The top of many nodes is as deep in each one's list as that of the few that were asked about.
    rows = min(round(asked.k * len(nodes) / asked.is_source.sum()), _MOST_ROWS)
    k = asked.k if asked.per_node else max(rows, 1)
    queries = asked.queries and _asked_of(nodes, asked.queries, asked.is_source, kinds, rng)
    scope = replace(
        asked, graph=marked_as_new(hidden), k=k, nodes=nodes, queries=queries, excluded=None
    )
    wanted = _wanted_rows(whole, scope, hidden.positives)
    positives = hidden.positives[:_MOST_AUC_PAIRS]
    return Trial(scope, wanted, positives, rival_links(whole, hidden, positives, rng))


def _wanted_rows(whole: Graph, scope: Scope, hidden: np.ndarray) -> np.ndarray:
    if len(wanted := scope.rows_of(hidden)) == 0 or count_unlinked(whole) == 0:
        raise TooSmallError("The graph has too few links, or too few unlinked pairs, to check on.")
    return wanted


def _asked_of(
    nodes: np.ndarray,
    queries: Queries,
    is_source: np.ndarray,
    kinds: np.ndarray,
    rng: np.random.Generator,
) -> Queries:
    """For each node, one of the queries that ask about a node of its kind."""
    rows = rng.permutation(np.flatnonzero(is_source[queries.nodes]))
    rows = rows[np.argsort(kinds[queries.nodes[rows]], kind="stable")]
    first, stop = (
        np.searchsorted(kinds[queries.nodes[rows]], kinds[nodes], s) for s in ("left", "right")
    )
    chosen = rows[rng.integers(first, stop)]
    return Queries(*(values[chosen] for values in queries))._replace(nodes=nodes)
