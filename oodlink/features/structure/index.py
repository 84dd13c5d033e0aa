"""The index that the columns, reasons and candidates of one graph share."""

from oodlink.graph import Graph
from oodlink.graph.memo import PerGraph
from oodlink.kernels.weighted_overlaps import WeightedIndex, weighted_index


@PerGraph
def index_of(graph: Graph) -> WeightedIndex:
    return weighted_index(graph)
