"""The block `replies/1`: in a directed forecast, what came back, and the past without direction."""

import numpy as np

from oodlink.features.block import FeatureBlock, Wording
from oodlink.features.history.columns import HistoryBlock
from oodlink.features.history.past import Past
from oodlink.features.history.reasons import events_text
from oodlink.graph import Graph, is_of_senders, window_of
from oodlink.graph.directed import folded, turned_back
from oodlink.kernels.decayed_counts import SCALES

_OF_REPLIES = 2 * len(SCALES) + 2


class RepliesBlock(FeatureBlock):
    """`history/1` on the undirected graph, and the events from the target to the source.

    A pair is a sender and a receiver. Which is which shows in their ids, and not in their order.
    """

    name = "replies/1"
    pair_columns = HistoryBlock.pair_columns + 2 * HistoryBlock.end_columns + _OF_REPLIES

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        super().__init__(graph, device)
        self._past, self._undirected = Past(graph), HistoryBlock(folded(graph), device)

    @classmethod
    def lacking_in(cls, graph: Graph) -> list[str]:
        return [] if is_of_senders(graph) and window_of(graph) else ["direction (--directed)"]

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        past, pairs = self._past, np.sort(pairs, axis=1)
        forth, back = past.edges_of(pairs), past.edges_of(turned_back(self.graph, pairs))
        sent, received = (
            np.where(rows >= 0, past.last_ages[rows], np.inf) for rows in (forth, back)
        )
        columns = [
            self._undirected.describe(pairs % (self.graph.num_nodes // 2)),
            np.log(past.counts_of(back).reshape(len(pairs), 2 * len(SCALES)) / 0.03 + 1) / 4,
            # Whose turn it is.
            np.column_stack([received < sent, 1 / (1 + received)]),
        ]
        return np.hstack(columns, dtype=np.float32)

    @classmethod
    def reasons(cls, graph: Graph, pairs: np.ndarray) -> Wording:
        past = Past(graph)
        back = past.edges_of(turned_back(graph, pairs))
        return lambda rows: (
            f"The other way, {events_text(past, edge)}" if edge >= 0 else ""
            for edge in back[rows].tolist()
        )
