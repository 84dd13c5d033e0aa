"""The events of a graph at a cut, by their age. Columns, reasons and simple rules all read this."""

from functools import cached_property

import numpy as np

from oodlink.graph import Graph
from oodlink.kernels.decayed_counts import SCALES, edge_counts
from oodlink.kernels.pair_keys import pair_keys


class Past:
    """Ages are in horizons."""

    def __init__(self, graph: Graph) -> None:
        assert graph.events is not None
        assert graph.events.window is not None
        self.graph, self.events, self.window = graph, graph.events, graph.events.window
        self.ages = ((self.window.start - self.events.times) / self.window.length).astype("f4")

    @cached_property
    def last_ages(self) -> np.ndarray:
        """For each edge."""
        return self.ages[self.events.starts[1:] - 1]

    @cached_property
    def partners_in_last_window(self) -> np.ndarray:
        ends = self.graph.edges[self.last_ages < 1].ravel()
        return np.bincount(ends, minlength=self.graph.num_nodes)

    def edges_of(self, pairs: np.ndarray) -> np.ndarray:
        """Each pair's place among the edges, or -1."""
        keys = pair_keys(pairs)
        rows = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[rows] == keys, rows, -1)

    def counts_of(self, rows: np.ndarray) -> np.ndarray:
        """`[len(rows), 2, scales]` faded counts of events and of spells, for `edges_of`'s rows."""
        counts = np.zeros((len(rows), 2, len(SCALES)), np.float32)
        counts[rows >= 0] = edge_counts(rows[rows >= 0], self.events.starts, self.ages)
        return counts

    def counts_by_window(self, pairs: np.ndarray, windows: int) -> list[list[int] | None]:
        """Each pair's events in the last windows, the oldest first. None if it never had one."""

        def counts(row: int) -> list[int]:
            ages = self.ages[self.events.starts[row] : self.events.starts[row + 1]]
            return np.bincount(ages[ages < windows].astype(int), minlength=windows)[::-1].tolist()

        return [None if row < 0 else counts(row) for row in self.edges_of(pairs).tolist()]

    @cached_property
    def _keys(self) -> np.ndarray:
        return pair_keys(self.graph.edges)
