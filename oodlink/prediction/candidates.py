"""The pairs that a search scores, in blocks: all open pairs, or each node's candidates."""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from oodlink.kernels.candidates import Mix, Partners, propose
from oodlink.kernels.weighted_overlaps import WeightedIndex, weighted_index
from oodlink.prediction.scope import Scope

# `lookalike` scores this many pairs in about ten seconds.
MOST_EXACT_PAIRS = 3_000_000
FOR_ANY_MODEL = Mix(resources=0.35, votes=0.35, walks=0.25, nearest=0.02)
# For the top K of a graph: the fewest candidates, and how many per row, up to a limit and beyond.
_LEAST_CANDIDATES, _PER_ROW, _LIMIT, _PER_ROW_BEYOND = 300_000, 200, 2_000_000, 10


class Proposals:
    """What a search of `scope` scores.

    Attributes:
        is_exact: Whether every open pair is proposed.
        size: How many pairs are proposed. One that both of its ends propose counts twice.
    """

    def __init__(self, scope: Scope, mix: Mix = FOR_ANY_MODEL) -> None:
        self._scope, self._mix = scope, mix
        self._places = np.minimum(_places(scope), scope.open_partners)
        candidates = int(self._places[scope.sources].sum())
        is_affordable = scope.size <= max(MOST_EXACT_PAIRS, 2 * candidates)
        self.is_exact = scope.search == "exact" or (scope.search == "auto" and is_affordable)
        self.size = scope.size if self.is_exact else candidates

    def shards(self, pairs_per_block: int) -> list[range]:
        """Runs of places in `scope.sources`, which can be searched apart."""
        scope, found = self._scope, []
        counts = (scope.open_partners if self.is_exact else self._places)[scope.sources]
        ends, start = np.cumsum(counts), 0
        while start < len(ends):
            room = ends[start] - counts[start] + pairs_per_block
            stop = max(int(np.searchsorted(ends, room, side="right")), start + 1)
            found.append(range(start, stop))
            start = stop
        return found

    def block(self, shard: range) -> np.ndarray:
        """All the pairs of these sources, with the source first."""
        nodes = self._scope.sources[shard.start : shard.stop]
        return self._all_pairs(nodes) if self.is_exact else self._candidates(nodes)

    def blocks(self, pairs_per_block: int) -> Iterator[np.ndarray]:
        return map(self.block, self.shards(pairs_per_block))

    def _candidates(self, nodes: np.ndarray) -> np.ndarray:
        places = self._places[nodes]
        partners = propose(self._index, self._partners, nodes, places, self._mix)
        return np.stack([np.repeat(nodes, places), partners], axis=1, dtype=np.int32)

    def _all_pairs(self, nodes: np.ndarray) -> np.ndarray:
        scope, sides = self._scope, self._scope.graph.sides
        pieces = [np.empty((0, 2), np.int32)]
        for node in nodes.tolist():
            is_open = np.ones_like(scope.is_source) if sides is None else sides != sides[node]
            is_open[scope.closed.neighbors(node)] = is_open[node] = False
            if not scope.per_node:
                is_open[:node] &= ~scope.is_source[:node]
            partners = np.flatnonzero(is_open)
            pieces.append(np.stack([np.full(len(partners), node), partners], 1, dtype=np.int32))
        return np.concatenate(pieces)

    @cached_property
    def _index(self) -> WeightedIndex:
        return weighted_index(self._scope.graph)

    @cached_property
    def _partners(self) -> Partners:
        graph = self._scope.graph
        sides = np.full(graph.num_nodes, 2) if graph.sides is None else graph.sides
        by_degree = np.lexsort((-graph.degrees, sides)).astype(np.int32)
        return Partners(*self._scope.closed.csr, sides.astype(np.int8), by_degree)


def _places(scope: Scope) -> np.ndarray:
    """How many candidates each node gets. A node with more links also lacks more.

    Up to a size, the number does not depend on K, so that a short list is the head of a long one.
    """
    degrees = scope.graph.degrees
    if scope.per_node:
        return max(8 * scope.k, 80, MOST_EXACT_PAIRS // len(degrees) // 2) + 2 * degrees
    shares = degrees + 2
    wanted = max(_LEAST_CANDIDATES, min(_PER_ROW * scope.k, _LIMIT), _PER_ROW_BEYOND * scope.k)
    return shares * max(2, math.ceil(wanted / shares[scope.sources].sum()))
