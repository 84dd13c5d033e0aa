"""The facts about unlinked pairs that a model used, for reasons to word and reports to draw."""

import math
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

import numpy as np

from oodlink.features.structure.index import index_of
from oodlink.graph import Graph, window_of
from oodlink.graph.connectivity import components
from oodlink.graph.memo import PerGraph
from oodlink.graph.pairs import as_pairs
from oodlink.kernels.closest_lookalikes import Votes, lookalike_votes
from oodlink.kernels.short_paths import Paths, shared_neighbors, three_step_paths
from oodlink.kernels.shortest_paths import shortest_paths
from oodlink.kernels.shortlist import NOBODY
from oodlink.kernels.weighted_overlaps import WeightedIndex
from oodlink.utils.errors import InputError

NAMED_NODES, NAMED_PATHS = 3, 2


class Basis(Enum):
    """What a model's score rests on. `CONTEXT` is for models that cannot tell."""

    LOOKALIKES = "look-alikes"
    SHARED = "shared neighbours"
    SHARED_AND_DEGREES = "shared neighbours and degrees"
    DEGREES = "degrees"
    PATHS = "three-step paths"
    CONTEXT = "context"


def unseen_hubs(basis: Basis, graph: Graph) -> np.ndarray:
    """`lookalike` does not see a three-step path on which both inner nodes are such hubs."""
    return _hubs(graph) if basis is Basis.LOOKALIKES else np.zeros(graph.num_nodes, bool)


@PerGraph
def _hubs(graph: Graph) -> np.ndarray:
    return index_of(graph).weights[:, 0] == 0


class Facts(NamedTuple):
    """One pair's evidence. A count is 0 where there is none, or where it is not the reason.

    Attributes:
        like_target: Whether the look-alikes are the target's, and so link to the source.
        closest: How many closest look-alikes that end has.
        linked: How many of them link to the other end.
        path_nodes: The inner nodes of a few paths, from source to target.
        distance: Only if nothing else ties the pair. Infinite between components, and NaN where
            the search for a path gave up.
    """

    source: int
    target: int
    like_target: bool
    closest: int
    linked: int
    linked_nodes: list[int]
    shared: int
    shared_nodes: list[int]
    paths: int
    path_nodes: list[list[int]]
    distance: float


class PairEvidence:
    """The `Facts` of many pairs, in arrays. Each node's surroundings are walked once for all."""

    def __init__(self, basis: Basis, graph: Graph, pairs: np.ndarray) -> None:
        self._pairs = pairs = as_pairs(pairs, graph.num_nodes)
        # A repeat in a forecast has its own events for evidence.
        is_repeat = graph.has_edges(pairs)
        if (pairs[:, 0] == pairs[:, 1]).any() or (is_repeat.any() and not window_of(graph)):
            raise InputError("Only two different, unlinked nodes have a reason to be linked.")
        # Large arrays of zeros take no memory until they are written to.
        zeros = np.zeros(len(pairs), np.int32)
        nobody = np.empty((len(pairs), 0), np.int32)
        self._like_target, self._votes = zeros.astype(bool), Votes(zeros, zeros, nobody)
        self._shared = Paths(zeros, nobody)
        self._paths = Paths(
            np.zeros(len(pairs), np.int64), np.zeros((len(pairs), NAMED_PATHS, 2), np.int32)
        )
        self._distances = np.zeros(len(pairs), np.float32)
        if not len(pairs) or basis is Basis.DEGREES:
            return
        if basis is Basis.PATHS:
            self._find_paths(graph, np.flatnonzero(~is_repeat), np.zeros(graph.num_nodes, bool))
            return
        self._shared = shared_neighbors(graph, pairs, NAMED_NODES)
        if basis in (Basis.LOOKALIKES, Basis.CONTEXT):
            self._find_votes(index_of(graph))
            self._votes.linked[is_repeat] = 0
            rest = np.flatnonzero(
                (self._shared.counts == 0) & (self._votes.linked == 0) & ~is_repeat
            )
            self._find_paths(graph, rest, unseen_hubs(basis, graph))
            self._find_distances(graph, rest[self._paths.counts[rest] == 0])

    def _find_votes(self, index: WeightedIndex) -> None:
        self._votes = forth = lookalike_votes(index, self._pairs, NAMED_NODES)
        back = lookalike_votes(index, self._pairs[:, ::-1], NAMED_NODES)
        # One more in the denominator makes 9 of 10 stronger than 1 of 1.
        self._like_target = back.linked / (back.closest + 1) > forth.linked / (forth.closest + 1)
        for kept, other in zip(forth, back, strict=True):
            kept[self._like_target] = other[self._like_target]

    def _find_paths(self, graph: Graph, rows: np.ndarray, is_hub: np.ndarray) -> None:
        if len(rows):
            found = three_step_paths(graph, self._pairs[rows], NAMED_PATHS, is_hub)
            self._paths.counts[rows], self._paths.named[rows] = found

    def _find_distances(self, graph: Graph, rows: np.ndarray) -> None:
        if len(rows):
            joined = np.equal(*components(graph)[self._pairs[rows].T])
            steps, _ = shortest_paths(graph, self._pairs[rows[joined]])
            self._distances[rows] = math.inf
            self._distances[rows[joined]] = np.where(np.isinf(steps), math.nan, steps)

    def facts(self, rows: slice = slice(None)) -> Iterator[Facts]:
        votes, shared, paths = self._votes, self._shared, self._paths
        path_nodes: list[list[list[int]]] = [[]] * len(paths.counts[rows])
        for place in np.flatnonzero(paths.counts[rows]).tolist():
            inner = paths.named[rows][place].tolist()
            path_nodes[place] = [path for path in inner if path[0] != NOBODY]
        return map(
            Facts,
            *self._pairs[rows].T.tolist(),
            self._like_target[rows].tolist(),
            votes.closest[rows].tolist(),
            votes.linked[rows].tolist(),
            _without_padding(votes.named[rows], votes.linked[rows]),
            shared.counts[rows].tolist(),
            _without_padding(shared.named[rows], shared.counts[rows]),
            paths.counts[rows].tolist(),
            path_nodes,
            self._distances[rows].tolist(),
        )


def _without_padding(named: np.ndarray, counts: np.ndarray) -> list[list[int]]:
    return [nodes[:count] for nodes, count in zip(named.tolist(), counts.tolist(), strict=True)]
