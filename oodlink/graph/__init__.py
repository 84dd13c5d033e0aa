"""The `Graph` class, with helpers for node pairs, node names and connectivity."""

from oodlink.graph.graph import Graph, require_graph, window_of

__all__ = ["Graph", "require_graph", "window_of"]
