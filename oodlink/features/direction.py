"""The block `direction/1`: who sends to the same nodes, and who receives from the same ones."""

import numpy as np

from oodlink.features.block import FeatureBlock
from oodlink.features.structure.columns import StructureBlock
from oodlink.graph import Graph
from oodlink.graph.directed import senders_and_receivers


class DirectionBlock(FeatureBlock):
    """`structure/1` on the graph of senders and receivers, and which end is the source."""

    name = "direction/1"
    pair_columns, end_columns = StructureBlock.pair_columns, StructureBlock.end_columns + 1

    def __init__(self, graph: Graph, device: str = "cpu") -> None:
        super().__init__(graph, device)
        self._structure = StructureBlock(senders_and_receivers(graph), device)

    @classmethod
    def lacking_in(cls, graph: Graph) -> list[str]:
        return ["direction (--directed)"] * (graph.arcs is None)

    @classmethod
    def suits(cls, graph: Graph) -> bool:
        """Which way a relation points depends on how it was named, and is no evidence."""
        return graph.arcs is not None and graph.arcs.relations is None

    def describe(self, pairs: np.ndarray) -> np.ndarray:
        rows = self._structure.describe(pairs + np.array([0, self.graph.num_nodes], np.int32))
        starts = [self.pair_columns, self.pair_columns + StructureBlock.end_columns]
        return np.insert(rows, starts, [1, 0], axis=1)
