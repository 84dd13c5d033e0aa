"""Grouping queries by endpoint, so that a kernel does the work for a node once."""

from typing import NamedTuple

import numpy as np


class QueryGroups(NamedTuple):
    """Pairs of nodes, grouped by their first endpoint.

    Group g holds the queries `starts[g] : starts[g + 1]`, which all begin at `nodes[g]`.

    `partners` gives each query's other end, and `rows` its place in the caller's order.
    """

    nodes: np.ndarray
    starts: np.ndarray
    partners: np.ndarray
    rows: np.ndarray

    def total(self, per_node: np.ndarray) -> np.ndarray:
        """The sum of a node quantity over each group's partners."""
        return np.add.reduceat(per_node[self.partners], self.starts[:-1])


def group_queries(firsts: np.ndarray, seconds: np.ndarray) -> QueryGroups:
    # Sorting numbers that hold both the node and the row is several times quicker than `argsort`.
    keys = firsts.astype(np.int64) << 32 | np.arange(len(firsts))
    keys.sort()
    rows, ordered = keys & 0xFFFFFFFF, (keys >> 32).astype(firsts.dtype)
    starts = np.flatnonzero(np.diff(ordered, prepend=-1))
    nodes = ordered[starts]
    return QueryGroups(nodes, np.append(starts, len(rows)), seconds[rows], rows)
