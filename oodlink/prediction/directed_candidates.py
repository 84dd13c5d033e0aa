"""The links of a directed or typed graph that a search scores: all, or the likely ones."""

import numpy as np

from oodlink.features.relations.survey import links_for, survey_of
from oodlink.prediction.candidate_source import MOST_EXACT_PAIRS, Candidates, candidates_wanted
from oodlink.prediction.directed_scope import DirectedScope, chunks_of

# A role in which a node is expected to have fewer links than this is searched only on request.
_LEAST_NEED, _LEAST_PER_ROLE = 0.02, 2
_PER_ROW_OF_LIST, _LEAST_PER_LIST, _MOST_PER_LIST = 8, 80, 2000
_LEAST_QUERIES, _LEAST_SHARE = 100_000, 0.05


class AllLinks(Candidates):
    is_exact = True
    scope: DirectedScope

    def __init__(self, scope: DirectedScope) -> None:
        super().__init__(scope, scope.open_partners)

    @property
    def size(self) -> int:
        return self.scope.size

    def pairs_of(self, nodes: np.ndarray) -> np.ndarray:
        scope, ranking = self.scope, survey_of(self.scope.graph).ranking
        places, roles = np.nonzero(scope.roles_of(nodes))
        first, stop = (ranking.kind_starts[ranking.wanted[roles] + k] for k in (0, 1))
        counts = stop - first
        others = ranking.by_degree[
            np.arange(counts.sum()) + np.repeat(stop - counts.cumsum(), counts)
        ]
        lists = nodes[places].repeat(counts)
        own, roles = scope.lists[lists, 0], roles.repeat(counts)
        # A link between two of the nodes is proposed by one of them.
        is_shared = scope.is_source[others] & scope.is_target[own] & scope.shared_roles[roles]
        is_kept = scope.per_node | ~is_shared | (own < others)
        return rows_for(scope, lists[is_kept], roles[is_kept], others[is_kept])


class LikelyLinks(Candidates):
    """For each node and each role that suits it, the best answers by the rough score."""

    scope: DirectedScope

    def __init__(self, scope: DirectedScope) -> None:
        self._survey = survey = survey_of(scope.graph)
        parts = []
        for lists in chunks_of(scope.sources, len(survey.steps.reverse)):
            needs = (survey.needs_of(scope.lists[lists, 0]) + 1e-4) * scope.roles_of(lists)
            is_best = needs == needs.max(axis=1, keepdims=True)
            is_wanted = (needs >= _LEAST_NEED) | (is_best & (needs > 0) & scope.per_node)
            places, roles = np.nonzero(is_wanted if is_wanted.any() else needs)
            parts.append((lists[places], roles, np.sqrt(needs[places, roles])))
        self._lists, self._roles, shares = map(np.concatenate, zip(*parts, strict=True))
        if scope.per_node:
            spare = min(
                MOST_EXACT_PAIRS // 2 // max(len(set(self._lists.tolist())), 1), _MOST_PER_LIST
            )
            each = max(_PER_ROW_OF_LIST * scope.k, _LEAST_PER_LIST, spare)
            counts = each * shares / np.bincount(self._lists, shares)[self._lists]
        else:
            kept = self._likeliest_to_lack(scope, shares**2)
            self._lists, self._roles, shares = self._lists[kept], self._roles[kept], shares[kept]
            counts = candidates_wanted(scope.k) * 3 * shares / max(shares.sum(), 1e-9)
        counts = counts / _shares_of_targets(scope)[self._roles]
        excluded = np.bincount(scope.barred[:, :2].ravel(), minlength=scope.graph.num_nodes)
        counts = (
            np.maximum(np.ceil(counts), _LEAST_PER_ROLE) + excluded[scope.lists[self._lists, 0]]
        )
        self._counts = np.minimum(counts, scope.graph.num_nodes).astype(np.int64)
        totals = np.bincount(self._lists, self._counts, len(scope.sources)).astype(np.int64)
        super().__init__(scope, np.minimum(totals, scope.open_partners))

    def _likeliest_to_lack(self, scope: DirectedScope, needs: np.ndarray) -> np.ndarray:
        """In a large graph, the queries with fewer answers than is usual, or with very many."""
        own = self._survey.known_answers(
            np.column_stack([scope.lists[self._lists, 0], self._roles])
        )
        lacking = np.maximum(needs - 2 * own, 0) + 0.15 * own
        most = max(_LEAST_QUERIES, len(scope.arcs.rows) // 2, scope.k)
        return np.sort(np.argsort(-lacking, kind="stable")[:most])

    def pairs_of(self, nodes: np.ndarray) -> np.ndarray:
        asked = np.flatnonzero(np.isin(self._lists, nodes))
        lists, roles, counts = self._lists[asked], self._roles[asked], self._counts[asked]
        others, _ = self._survey.answers(
            np.column_stack([self.scope.lists[lists, 0], roles]), counts
        )
        found = (
            values[others >= 0] for values in (lists.repeat(counts), roles.repeat(counts), others)
        )
        return rows_for(self.scope, *found)


def _shares_of_targets(scope: DirectedScope) -> np.ndarray:
    """For each role, about how many of its likely answers the scope allows."""
    kinds, degrees = scope.arcs.kinds + 1, scope.graph.degrees
    size = scope.arcs.end_kinds.max() + 2
    allowed, of_all = (np.bincount(kinds, w, size) for w in (degrees * scope.is_target, degrees))
    shares = (allowed / np.maximum(of_all, 1))[scope.arcs.end_kinds[:, ::-1].ravel() + 1]
    return np.where(shares > 0, np.maximum(shares, _LEAST_SHARE), np.inf)


def rows_for(
    scope: DirectedScope, lists: np.ndarray, roles: np.ndarray, others: np.ndarray
) -> np.ndarray:
    """The open links that take each list's node to one of `others` in a role."""
    links = links_for(np.column_stack([scope.lists[lists, 0], roles]), others)
    rows = np.column_stack([links, lists]).astype(np.int32) if scope.per_node else links
    return rows[scope.are_open(links) & scope.is_target[others]]
