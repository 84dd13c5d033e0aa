"""Saves and loads a graph as a folder: `graph.npz`, with its size and checksum in `graph.json`."""

from pathlib import Path

from oodlink.graph import Graph
from oodlink.io.storage.graphs import load_graph, save_graph
from oodlink.io.storage.manifest import Format
from oodlink.utils.errors import InputError

GRAPH_FORMAT = Format("graph", version=3)
_ARRAYS = "graph.npz"


def save_graph_folder(graph: Graph, folder: Path) -> None:
    size = {"nodes": int(graph.num_nodes), "edges": int(graph.num_edges)}
    with GRAPH_FORMAT.writing(folder, size) as scratch:
        save_graph(graph, scratch / _ARRAYS)


def load_graph_folder(folder: Path) -> Graph:
    GRAPH_FORMAT.read(folder, _ARRAYS)
    with GRAPH_FORMAT.naming_faults(folder):
        graph = load_graph(folder / _ARRAYS)
        if graph.names is not None and set(map(type, graph.names)) - {str}:
            raise InputError("not all of its names are text.")
    return graph
