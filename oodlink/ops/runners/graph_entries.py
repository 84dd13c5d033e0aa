"""Graphs in the cache, which is how tasks hand them to each other."""

from oodlink.graph import Graph
from oodlink.io.storage.graphs import load_graph
from oodlink.ops.cache import Entry


def graph_in(entry: Entry) -> Graph:
    return load_graph(entry.folder / "graph.npz")
