"""Negative sampling on a user's graph: uniform, degree-matched or hard, with no pair used twice."""

from collections.abc import Iterable

import numpy as np
from scipy.stats import rankdata

from oodlink.data.negatives import UnlinkedPairs
from oodlink.graph import Graph
from oodlink.kernels.pair_keys import pair_keys, pairs_from_keys
from oodlink.kernels.proximity import pagerank_row, resource_row
from oodlink.utils.errors import InputError

RIVALS_PER_END = 250
_MATCHING_ROUNDS = 50
# The group of the nodes that no pair may join. Groups 0 and 1 are the sides.
_INELIGIBLE = 2


class NegativePool:
    """Draws negatives from a graph's unlinked pairs, and never draws a pair twice.

    A negative is never an edge, hidden or not. In a bipartite graph it joins the two sides.

    Args:
        graph: The graph with all of its edges.
        reserved: Pairs that are used elsewhere, and must not be drawn.

    Attributes:
        taken: The reserved pairs, and all that were drawn. Add to it with `reserve`.
    """

    def __init__(self, graph: Graph, reserved: Iterable[np.ndarray] = ()) -> None:
        self._graph, self.taken = graph, [np.empty((0, 2), np.int32), *reserved]
        self._latest: tuple[np.ndarray, UnlinkedPairs] | None = None

    def reserve(self, pairs: np.ndarray) -> np.ndarray:
        """Keep `pairs` from being drawn from now on. Returns them."""
        self.taken.append(pairs)
        if self._latest is not None:
            self._latest[1].remove(pairs)
        return pairs

    def available(self, eligible: np.ndarray | None = None) -> int:
        """How many pairs `uniform` could still draw."""
        return self._free(eligible).size

    def uniform(
        self, count: int, rng: np.random.Generator, eligible: np.ndarray | None = None
    ) -> np.ndarray:
        """Draw `count` negatives uniformly. `eligible` is a mask of the nodes they may join."""
        return self.reserve(self._free(eligible).sample(count, rng))

    def degree_matched(self, positives: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw negatives among the positives' endpoints, so that degree alone predicts nothing.

        As many as there are positives, or fewer where those ends are nearly all linked.
        """
        ends = self._side_by_side(positives)
        firsts, seconds = (ends.ravel(),) * 2 if self._graph.sides is None else ends.T
        keys = np.empty(0, np.int64)
        for _ in range(_MATCHING_ROUNDS):
            drawn = np.stack(
                [rng.choice(side, len(positives)) for side in (firsts, seconds)], axis=1
            )
            keys = np.concatenate([keys, pair_keys(drawn[self._is_free(drawn)])])
            keys = keys[np.sort(np.unique(keys, return_index=True)[1])]
            if len(keys) >= len(positives):
                break
        if len(keys) == 0:
            raise InputError(
                "No degree-matched negatives exist, since the hidden edges' endpoints are all "
                "linked already. Use uniform negatives."
            )
        return self.reserve(pairs_from_keys(keys[: len(positives)]))

    def hard(
        self,
        observed: Graph,
        positives: np.ndarray,
        rng: np.random.Generator,
        eligible: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw hard negatives as HeaRT does (Li and others, 2023), with their `LinkTask.rivals`.

        Each end of a positive is paired with the 250 nodes of best rank under either resource
        allocation or personalised PageRank. Random nodes fill up where those find too few.
        """
        nodes = observed.num_nodes
        blocked = Graph.from_edges(np.concatenate([self._graph.edges, *self.taken]), nodes)
        ends, places = np.unique(positives.ravel(), return_inverse=True)
        keys = np.full((len(ends), RIVALS_PER_END), -1)
        for row, end in zip(keys, ends.tolist(), strict=True):
            allowed = np.ones(nodes, bool) if eligible is None else eligible.copy()
            if (sides := observed.sides) is not None:
                allowed &= sides != sides[end]
            allowed[blocked.neighbors(end)] = allowed[end] = False
            others = _nearest(observed, end, allowed, rng)
            row[: len(others)] = pair_keys(np.stack([np.full(len(others), end), others], axis=1))
        distinct = np.unique(keys[keys >= 0])
        rivals = np.where(keys >= 0, np.searchsorted(distinct, keys), -1)[places]
        return self.reserve(pairs_from_keys(distinct)), rivals.reshape(len(positives), -1)

    def _free(self, eligible: np.ndarray | None) -> UnlinkedPairs:
        """Numbering and sorting all edges is the cost of a draw, so the latest result is kept."""
        graph = self._graph
        groups = np.zeros(graph.num_nodes, bool) if graph.sides is None else graph.sides
        groups = groups if eligible is None else np.where(eligible, groups, _INELIGIBLE)
        if self._latest is None or not np.array_equal(self._latest[0], groups):
            free = UnlinkedPairs(graph, groups, np.array([(0, int(graph.sides is not None))]))
            free.remove(*self.taken)
            self._latest = groups, free
        return self._latest[1]

    def _side_by_side(self, pairs: np.ndarray) -> np.ndarray:
        sides = self._graph.sides
        return pairs if sides is None else np.where(sides[pairs[:, :1]], pairs[:, ::-1], pairs)

    def _is_free(self, pairs: np.ndarray) -> np.ndarray:
        is_taken = np.isin(pair_keys(pairs), pair_keys(np.concatenate(self.taken)))
        return (pairs[:, 0] != pairs[:, 1]) & ~self._graph.has_edges(pairs) & ~is_taken


def _nearest(graph: Graph, node: int, allowed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rows = resource_row(*graph.csr, node), pagerank_row(*graph.csr, node)
    is_near = (rows[0] > 0) | (rows[1] > 0)
    near = rng.permutation(np.flatnonzero(allowed & is_near))
    ranks = [np.where(row[near] > 0, rankdata(-row[near], "ordinal"), np.inf) for row in rows]
    best = near[np.argsort(np.minimum(*ranks), kind="stable")[:RIVALS_PER_END]]
    if len(best) == RIVALS_PER_END:
        return best
    far = np.flatnonzero(allowed & ~is_near)
    return np.concatenate(
        [best, rng.choice(far, min(RIVALS_PER_END - len(best), len(far)), replace=False)]
    )
