"""The sources of the pairs that a search scores, and the choice among them."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from oodlink.features.structure.index import index_of
from oodlink.graph import Graph
from oodlink.graph.memo import PerGraph
from oodlink.kernels.candidates import Mix, Partners, propose
from oodlink.kernels.pair_keys import link_keys, pairs_from_keys
from oodlink.prediction.attribute_candidates import ByAttributes
from oodlink.prediction.candidate_source import MOST_EXACT_PAIRS, Candidates, candidates_wanted
from oodlink.prediction.directed_candidates import AllLinks, LikelyLinks
from oodlink.prediction.directed_scope import DirectedScope
from oodlink.prediction.scope import Scope

FOR_ANY_MODEL = Mix(resources=0.35, votes=0.35, walks=0.25, nearest=0.02)


class AllPairs(Candidates):
    is_exact = True

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope, scope.open_partners)

    @property
    def size(self) -> int:
        return self.scope.size

    def pairs_of(self, nodes: np.ndarray) -> np.ndarray:
        scope, sides = self.scope, self.scope.graph.sides
        pieces = [np.empty((0, 2), np.int32)]
        for node in nodes.tolist():
            is_open = scope.is_target & (sides is None or sides != sides[node])
            is_open[scope.closed.neighbors(node)] = is_open[node] = False
            if not scope.per_node and scope.is_target[node]:
                is_open[:node] &= ~scope.is_source[:node]
            partners = np.flatnonzero(is_open)
            pieces.append(np.stack([np.full(len(partners), node), partners], 1, dtype=np.int32))
        return np.concatenate(pieces)


class NearbyPairs(Candidates):
    """Each node's best partners by shared neighbours, look-alikes and paths, as `mix` says.

    Args:
        graph: A part of the scope's graph to go by, in place of all of it.
    """

    def __init__(
        self,
        scope: Scope,
        mix: Mix = FOR_ANY_MODEL,
        counts: np.ndarray | None = None,
        graph: Graph | None = None,
    ) -> None:
        wanted = _counts_wanted(scope) if counts is None else counts
        super().__init__(scope, np.minimum(wanted, scope.open_partners))
        self._mix, self._graph = mix, graph or scope.graph

    def pairs_of(self, nodes: np.ndarray) -> np.ndarray:
        counts = self.counts[nodes := nodes[self.counts[nodes] > 0]]
        partners = propose(index_of(self._graph), self._partners, nodes, counts, self._mix)
        return np.stack([np.repeat(nodes, counts), partners], axis=1, dtype=np.int32)

    @cached_property
    def _partners(self) -> Partners:
        return Partners(
            *self.scope.closed.csr, *_by_side_and_degree(self._graph), self.scope.is_target
        )


@PerGraph
def _by_side_and_degree(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    sides = np.full(graph.num_nodes, 2) if graph.sides is None else graph.sides
    return sides.astype(np.int8), np.lexsort((-graph.degrees, sides)).astype(np.int32)


class Joined(Candidates):
    """The pairs of all `parts`, each once."""

    def __init__(self, scope: Scope, parts: list[Candidates]) -> None:
        counts = np.sum([part.counts for part in parts], axis=0)
        super().__init__(scope, np.minimum(counts, scope.open_partners))
        self._parts = parts

    def pairs_of(self, nodes: np.ndarray) -> np.ndarray:
        first, *others = (part.pairs_of(nodes) for part in self._parts)
        if not others:
            return first
        pairs = np.concatenate([first, *others])
        if pairs.shape[1] == 2:
            return pairs_from_keys(np.unique(pairs[:, 0].astype(np.int64) << 32 | pairs[:, 1]))
        pairs = pairs[np.lexsort((link_keys(pairs), pairs[:, -1]))]
        return pairs[np.diff(pairs, axis=0, prepend=-1).any(axis=1)]


SOURCES: list[Callable[[Scope], Candidates]] = [NearbyPairs]


def candidates_for(scope: Scope, likely: Candidates | None = None) -> Candidates:
    """All open pairs if that is asked for or quick, or else `likely`: by default, all `SOURCES`."""
    if isinstance(scope, DirectedScope):
        # A link with a relation takes three times as long to score.
        is_quick = scope.search == "auto" and scope.size <= MOST_EXACT_PAIRS // 3
        is_exact = is_quick or scope.search == "exact"
        return AllLinks(scope) if is_exact else _with_attributes(scope, [LikelyLinks(scope)])
    likely = likely or _with_attributes(scope, [source(scope) for source in SOURCES])
    is_quick = scope.size <= max(MOST_EXACT_PAIRS, 2 * likely.size)
    is_exact = scope.search == "exact" or (scope.search == "auto" and is_quick)
    return AllPairs(scope) if is_exact else likely


def _with_attributes(scope: Scope, parts: list[Candidates]) -> Candidates:
    if (attributes := scope.graph.attributes) is not None and attributes.used:
        parts = [*parts, ByAttributes(scope, parts[0].counts)]
    return Joined(scope, parts)


def _counts_wanted(scope: Scope) -> np.ndarray:
    """How many candidates each node gets. A node with more links also lacks more.

    Up to a size, the number does not depend on K, so that a short list is the head of a long one.
    """
    degrees = scope.graph.degrees
    if scope.per_node:
        # Across two sides no neighbours are shared, and the other cheap rankings are rougher.
        times = 1 if scope.graph.sides is None else 2
        least = MOST_EXACT_PAIRS // len(degrees) // 2
        return max(times * 4 * max(scope.k, 10), least) + times * degrees
    shares = degrees + 2
    return shares * max(
        2, math.ceil(candidates_wanted(scope.k) / max(shares[scope.sources].sum(), 1))
    )
