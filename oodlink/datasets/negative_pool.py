"""The unlinked pairs of a user's graph, handed out so that none is used twice."""

from collections.abc import Iterable

import numpy as np
from scipy.stats import rankdata

from oodlink.errors import InputError
from oodlink.graph import Graph
from oodlink.kernels.proximity import pagerank_row, resource_row
from oodlink.negatives import count_non_edges, sample_non_edges
from oodlink.pairs import pair_keys, pairs_from_keys

RIVALS_PER_END = 250
_MATCHING_ROUNDS = 50


class NegativePool:
    """Negatives are never edges, hidden or not, and cross the sides of a graph that has sides.

    Args:
        graph: The graph with all of its edges.
        reserved: Pairs that are spoken for.
    """

    def __init__(self, graph: Graph, reserved: Iterable[np.ndarray] = ()) -> None:
        self._graph, self.taken = graph, [np.empty((0, 2), np.int32), *reserved]

    def available(self, eligible: np.ndarray | None = None) -> int:
        return count_non_edges(self._graph, exclude=self.taken, **self._space(eligible))

    def uniform(
        self, count: int, rng: np.random.Generator, eligible: np.ndarray | None = None
    ) -> np.ndarray:
        """`eligible` is a mask of the nodes that pairs may join."""
        space = self._space(eligible)
        return self._take(sample_non_edges(self._graph, count, rng, exclude=self.taken, **space))

    def degree_matched(self, positives: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Pairs of the positives' own ends, so that a node's degree gives nothing away.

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
                "The hidden edges' ends are all linked already. Use uniform negatives."
            )
        return self._take(pairs_from_keys(keys[: len(positives)]))

    def hard(
        self,
        observed: Graph,
        positives: np.ndarray,
        rng: np.random.Generator,
        eligible: np.ndarray | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """HeaRT's negatives (Li and others, 2023), and `LinkTask.rivals` for them.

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
        return self._take(pairs_from_keys(distinct)), rivals.reshape(len(positives), -1)

    def _space(self, eligible: np.ndarray | None) -> dict:
        sides = self._graph.sides
        groups = (
            np.zeros(self._graph.num_nodes, np.int64) if sides is None else sides.astype(np.int64)
        )
        groups = groups if eligible is None else np.where(eligible, groups, 2)
        return {"groups": groups, "between": [(0, int(sides is not None))]}

    def _side_by_side(self, pairs: np.ndarray) -> np.ndarray:
        sides = self._graph.sides
        return pairs if sides is None else np.where(sides[pairs[:, :1]], pairs[:, ::-1], pairs)

    def _is_free(self, pairs: np.ndarray) -> np.ndarray:
        is_taken = np.isin(pair_keys(pairs), pair_keys(np.concatenate(self.taken)))
        return (pairs[:, 0] != pairs[:, 1]) & ~self._graph.has_edges(pairs) & ~is_taken

    def _take(self, pairs: np.ndarray) -> np.ndarray:
        self.taken.append(pairs)
        return pairs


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
