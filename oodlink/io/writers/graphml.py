"""Writes a network as GraphML, for Cytoscape and Gephi."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from oodlink.io.writers.blocks import Columns, plain_values
from oodlink.io.writers.streams import writing

GRAPHML = ".graphml"
# The whole document is built in memory, and no viewer draws more.
MAX_NETWORK_ROWS = 200_000
# XML cannot hold these, not even as entities. It reads a carriage return as a line feed.
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


class Network(NamedTuple):
    """Every column but those named here becomes a typed attribute. Empty cells are left out.

    Attributes:
        nodes: A table with the column `id`.
        edges: Tables whose `source` and `target` are row numbers in `nodes`.
        about: The attributes of the graph itself.
    """

    nodes: Columns
    edges: Iterable[Columns]
    is_directed: bool
    about: dict[str, str]


def is_network_path(path: Path) -> bool:
    return path.suffix.lower() == GRAPHML


def write_graphml(network: Network, path: Path) -> None:
    import networkx as nx

    graph = nx.MultiDiGraph() if network.is_directed else nx.MultiGraph()
    graph.graph |= {name: _legal(text) for name, text in network.about.items()}
    for node in _records(network.nodes):
        name = node.pop("id", "")
        # Escaping can make two ids alike.
        while name in graph:
            name += "'"
        graph.add_node(name, **node)
    ids = list(graph)
    for number, edge in enumerate(edge for table in network.edges for edge in _records(table)):
        graph.add_edge(ids[edge.pop("source")], ids[edge.pop("target")], f"e{number}", **edge)
    with writing(path) as stream:
        # Gephi knows a label and a weight by the ids of their keys.
        nx.write_graphml_xml(graph, stream, named_key_ids=True)


def _records(columns: Columns) -> Iterator[dict[str, Any]]:
    for row in zip(*(plain_values(values[:]) for values in columns.values()), strict=True):
        yield {
            name: _legal(value) if isinstance(value, str) else value
            for name, value in zip(columns, row, strict=True)
            if value not in (None, "")
        }


def _legal(text: str) -> str:
    return _NOT_XML.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
