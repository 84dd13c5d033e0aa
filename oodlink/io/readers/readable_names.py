"""Lets a node's readable name stand for its id, where that cannot be misunderstood."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

import pyarrow as pa

from oodlink.graph import Graph
from oodlink.graph.graph import count_nodes
from oodlink.graph.labels import name_of
from oodlink.io.readers.cells import listed, shown, texts
from oodlink.io.readers.known_names import node_names, not_a_node


class ReadableNames:
    """A graph's readable names. They are gone through only when a cell is no id."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def all(self) -> list[str]:
        names = self._graph.display_names
        return [] if names is None else list(filter(None, names))

    @cached_property
    def usable(self) -> pa.Array | None:
        """For each node its name, or null if that is also an id or another node's name."""
        if (names := self._graph.display_names) is None:
            return None
        ids = set(node_names(self._graph).to_pylist())
        unique = {name for name, nodes in self._nodes.items() if len(nodes) == 1} - ids
        return texts([name if name in unique else None for name in names])  # type: ignore[misc]

    def nodes_of(self, name: str) -> list[int]:
        return self._nodes.get(name, [])

    def fault(self, name: str, known: Collection[str]) -> str:
        """As `not_a_node`, but a name of several nodes is answered with their ids."""
        if len(nodes := self.nodes_of(name)) < 2:
            return not_a_node(name, known)
        ids = listed([shown(name_of(self._graph, node)) for node in nodes[:10]], 10, len(nodes))
        return f"names {shown(name)}, which is the name of {ids}. Use the id of the one you mean."

    @cached_property
    def _nodes(self) -> dict[str, list[int]]:
        nodes, names = defaultdict(list), self._graph.display_names
        for node, name in enumerate(() if names is None else names[: count_nodes(self._graph)]):
            if name:
                nodes[name].append(node)
        return nodes
