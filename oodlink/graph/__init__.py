"""The `Graph` class, with helpers for node pairs, node names and connectivity."""

from oodlink.graph.graph import Graph, is_of_senders, require_graph, window_of

__all__ = ["Graph", "is_of_senders", "require_graph", "window_of"]
