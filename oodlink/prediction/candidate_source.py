"""`Candidates`: a source of the links that a search scores, and how many it should give."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from oodlink.prediction.scope import Scope

# `lookalike` scores this many pairs in about ten seconds.
MOST_EXACT_PAIRS = 3_000_000
# For the top K of a graph: the fewest candidates, and how many per row, up to a limit and beyond.
_LEAST_CANDIDATES, _PER_ROW, _LIMIT, _PER_ROW_BEYOND = 300_000, 200, 2_000_000, 10


class Candidates(ABC):
    """Proposes open pairs of a scope for each of its nodes, far more cheaply than a model scores.

    Attributes:
        counts: For each node of the graph, the most pairs that it is given.
        is_exact: Whether every open pair is proposed.
    """

    is_exact = False

    def __init__(self, scope: Scope, counts: np.ndarray) -> None:
        self.scope, self.counts = scope, counts

    @abstractmethod
    def pairs_of(self, nodes: np.ndarray) -> np.ndarray:
        """Distinct `[count, 2]` open pairs, each of which starts with one of `nodes`."""

    @property
    def size(self) -> int:
        """The most pairs that are proposed. One that both of its ends propose counts twice."""
        return int(self.counts[self.scope.sources].sum())

    def shards(self, pairs_per_block: int) -> list[range]:
        """Ranges of `scope.sources` that can be searched apart."""
        counts, found = self.counts[self.scope.sources], []
        ends, start = np.cumsum(counts), 0
        while start < len(ends):
            room = ends[start] - counts[start] + pairs_per_block
            stop = max(int(np.searchsorted(ends, room, side="right")), start + 1)
            found.append(range(start, stop))
            start = stop
        return found

    def block(self, shard: range) -> np.ndarray:
        return self.pairs_of(self.scope.sources[shard.start : shard.stop])

    def blocks(self, pairs_per_block: int) -> Iterator[np.ndarray]:
        return map(self.block, self.shards(pairs_per_block))


def candidates_wanted(k: int) -> int:
    """For the top k of a whole graph."""
    return max(_LEAST_CANDIDATES, min(_PER_ROW * k, _LIMIT), _PER_ROW_BEYOND * k)
