"""The block `sides/1`: which end of a pair is on which side of a two-sided graph."""

import numpy as np

from oodlink.features.block import FeatureBlock
from oodlink.graph import Graph, window_of


class SidesBlock(FeatureBlock):
    """1 for an end on the first side, -1 on the second, and 0 in a graph without sides.

    A model scores both orders of a pair alike. Without this column it would have to trust users
    with like items exactly as far as items with like users.
    """

    name = "sides/1"
    end_columns = 1

    @classmethod
    def suits(cls, graph: Graph) -> bool:
        return graph.sides is not None and graph.arcs is None and not window_of(graph)

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        if self.graph.sides is None:
            return np.zeros(pairs.shape, np.float32)
        return 1 - 2 * self.graph.sides[pairs].astype(np.float32)
