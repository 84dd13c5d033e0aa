"""`Graph`, its pairs of nodes, and its shape as a whole."""

from oodlink.graph.graph import Graph, require_graph

__all__ = ["Graph", "require_graph"]
