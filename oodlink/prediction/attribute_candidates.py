"""The candidates that attributes suggest, which no path in the graph need lead to."""

from functools import cached_property

import numpy as np

from oodlink.features.attributes.likely import LikelyAnswers
from oodlink.prediction.candidate_source import Candidates
from oodlink.prediction.directed_candidates import rows_for
from oodlink.prediction.directed_scope import DirectedScope
from oodlink.prediction.scope import Scope

_LEAST, _LEAST_FOR_NEW_NODES = 3, 150


class ByAttributes(Candidates):
    """Each node's nearest nodes by attributes, and the links that most of those have.

    Args:
        others: How many candidates each list gets from the graph's structure.
    """

    def __init__(self, scope: Scope, others: np.ndarray) -> None:
        counts = np.maximum(others // 3, _LEAST)
        if scope.of_new_nodes:
            counts = np.maximum(others, _LEAST_FOR_NEW_NODES)
        super().__init__(scope, counts * (scope.open_partners > 0))

    def pairs_of(self, nodes: np.ndarray) -> np.ndarray:
        scope, counts = self.scope, self.counts[nodes]
        if isinstance(scope, DirectedScope):
            owners, _, others, roles = self._likely.of(scope.lists[nodes, 0], counts)
            is_asked = scope.roles_of(nodes)[owners, roles]
            return rows_for(scope, *(values[is_asked] for values in (nodes[owners], roles, others)))
        owners, _, others, _ = self._likely.of(nodes, counts)
        pairs = np.stack([nodes[owners], others], axis=1).astype(np.int32)
        is_open = scope.is_target[others] & ~scope.closed.has_edges(pairs)
        return pairs[is_open & (pairs[:, 0] != others)]

    @cached_property
    def _likely(self) -> LikelyAnswers:
        return LikelyAnswers(self.scope.graph)
