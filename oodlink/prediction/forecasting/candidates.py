"""The pairs that a forecast scores: past partners, active nodes, and nodes near each other."""

from collections.abc import Mapping

import numpy as np

from oodlink.data.window_sample import recent_part
from oodlink.features.history.past import Past
from oodlink.graph import Graph, is_of_senders
from oodlink.graph.directed import turned_back
from oodlink.models.base import LinkModel, scorer
from oodlink.prediction.candidate_source import Candidates
from oodlink.prediction.candidates import AllPairs, Joined, NearbyPairs
from oodlink.prediction.findings import Links
from oodlink.prediction.scope import Scope
from oodlink.prediction.search import BLOCK_PAIRS, best_of_block, merged

# Each source gives the top K of a graph this many pairs, or more for a long list.
_LEAST_PAIRS, _PAIRS_PER_ROW = 40_000, 20
_LEAST_PER_NODE, _PER_ROW_OF_NODE = 30, 4


class PastPairs(Candidates):
    """The edges that were active lately or often, or a pair for each, such as its reply."""

    def __init__(self, scope: Scope, past: Past, edges: np.ndarray) -> None:
        spells = past.counts_of(np.arange(scope.graph.num_edges))[:, 1]
        rows = np.flatnonzero(~scope.closed.has_edges(edges) & scope.is_source[edges].any(axis=1))
        if not scope.per_node and len(rows) > (most := 3 * _budget(scope)):
            rows = rows[np.argsort(-spells[rows, 1:4] @ [10, 3, 1], kind="stable")[:most]]
        self._partners = Graph.from_edges(edges[rows], scope.graph.num_nodes)
        super().__init__(scope, self._partners.degrees)

    def pairs_of(self, nodes: np.ndarray) -> np.ndarray:
        (starts, partners), counts = self._partners.csr, self.counts[nodes]
        places = np.repeat(starts[nodes], counts) + _places_in_runs(counts)
        return np.stack([np.repeat(nodes, counts), partners[places]], axis=1, dtype=np.int32)


class ActivePairs(Candidates):
    """Each node with the most active ones, and with more of them the more active it is itself."""

    def __init__(self, scope: Scope, activity: np.ndarray) -> None:
        graph = scope.graph
        sides = np.zeros(graph.num_nodes, bool) if graph.sides is None else graph.sides
        self._ranked = np.lexsort((-activity, sides))
        self._first, choices = np.zeros(len(sides), int), np.full(len(sides), len(sides))
        if graph.sides is not None:
            self._first = np.where(sides, 0, (~sides).sum())
            choices = np.where(sides, (~sides).sum(), sides.sum())
        wanted = _counts(scope, activity**2)
        # Some of the places go to pairs that are closed.
        super().__init__(scope, np.minimum(wanted + (wanted > 0) * scope.closed.degrees, choices))

    def pairs_of(self, nodes: np.ndarray) -> np.ndarray:
        counts = self.counts[nodes]
        partners = self._ranked[np.repeat(self._first[nodes], counts) + _places_in_runs(counts)]
        pairs = np.stack([np.repeat(nodes, counts), partners], axis=1, dtype=np.int32)
        return pairs[(pairs[:, 0] != pairs[:, 1]) & ~self.scope.closed.has_edges(pairs)]


def forecast_candidates(scope: Scope) -> Candidates:
    """Backtests repeat the search, so all pairs are scored only if they are few, or on request."""
    graph, past, recent = scope.graph, Past(scope.graph), recent_part(scope.graph)
    closeness = 1 / (1 + past.last_ages) ** 2
    activity = np.bincount(graph.edges.ravel(), closeness.repeat(2), graph.num_nodes)
    parts = [
        ActivePairs(scope, activity),
        NearbyPairs(scope, counts=_counts(scope, recent.degrees), graph=recent),
        NearbyPairs(scope, counts=_counts(scope, activity * graph.degrees**0.5)),
        *([PastPairs(scope, past, graph.edges)] if scope.repeats else []),
    ]
    if is_of_senders(graph):
        parts.append(PastPairs(scope, past, turned_back(graph, graph.edges)))
    likely = Joined(scope, parts)
    is_few = scope.size <= likely.size or likely.size < 2 * scope.rows
    is_exact = scope.search == "exact" or (scope.search == "auto" and is_few)
    return AllPairs(scope) if is_exact else likely


def best_of_each(models: Mapping[str, LinkModel], scope: Scope) -> dict[str, Links]:
    """Each model's rows. The candidates are proposed once for all."""
    candidates = forecast_candidates(scope)
    scorers = {name: scorer(model, scope.graph) for name, model in models.items()}
    parts = {name: list[Links]() for name in models}
    for block in candidates.blocks(BLOCK_PAIRS):
        for name, score in scorers.items():
            parts[name].append(best_of_block(score, scope, block, candidates.is_exact))
    return {name: merged(found, scope) for name, found in parts.items()}


def _budget(scope: Scope) -> int:
    return max(_LEAST_PAIRS, _PAIRS_PER_ROW * scope.k)


def _counts(scope: Scope, weights: np.ndarray) -> np.ndarray:
    """How many pairs each node gets from one source."""
    if scope.per_node:
        each = max(_LEAST_PER_NODE, _PER_ROW_OF_NODE * scope.k, _LEAST_PAIRS // len(scope.sources))
        return np.full(len(weights), each)
    # A node is worth a few pairs or none, so that a large graph spends all on its most active.
    ranked = scope.sources[np.argsort(-weights[scope.sources], kind="stable")]
    chosen, counts = ranked[: _budget(scope) // 8], np.zeros(len(weights), np.int64)
    shares = weights[chosen] / max(weights[chosen].sum(), 1e-300)
    counts[chosen] = np.ceil(_budget(scope) * shares)
    return counts


def _places_in_runs(counts: np.ndarray) -> np.ndarray:
    """0, 1, 0, 1, 2 for runs of 2 and 3."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
