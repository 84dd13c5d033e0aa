"""Finding one node or link of a graph at a time, quickly enough to answer a request."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from oodlink.graph import Graph, is_of_senders
from oodlink.graph.graph import count_nodes
from oodlink.io.readers.cells import mask, shown, texts
from oodlink.io.readers.known_names import node_names, respeller
from oodlink.io.readers.link_lists import relation_named
from oodlink.io.readers.readable_names import ReadableNames
from oodlink.utils.errors import InputError


class UnknownNodeError(InputError):
    """No node has this name."""


class NameIndex:
    """A name is an id, or else a readable name that one node alone has."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._names = graph, node_names(graph)
        names = self._names.to_numpy(zero_copy_only=False)
        sides = np.zeros(len(names), bool) if graph.sides is None else graph.sides
        self._ids = [
            dict(zip(names[nodes], nodes.tolist(), strict=True))
            for nodes in map(np.flatnonzero, (~sides, sides))
        ]
        self._respellers = list(map(respeller, self._ids))

    @cached_property
    def has_namesakes(self) -> bool:
        return not self._ids[0].keys().isdisjoint(self._ids[1])

    def ids_of(self, name: str) -> list[int]:
        """One for each side that has such a node, the first side's first."""
        if found := [ids[name] for ids in self._ids if name in ids]:
            return found
        spellings = zip(self._ids, (respell(name) for respell in self._respellers), strict=True)
        return [ids[own] for ids, own in spellings if own in ids]

    def readably_named(self, name: str) -> list[int]:
        return self._readable.nodes_of(name)

    def nodes_named(self, name: str) -> list[int]:
        if found := self.ids_of(name):
            return found
        if name in self._by_readable_name:
            sharing_its_id = self.ids_of(self._by_readable_name[name])
            # In a directed forecast a node is there twice, and only the first copy is indexed.
            is_twice = is_of_senders(self._graph)
            return sharing_its_id if is_twice else self.readably_named(name)
        # A search for the nearest name would take longer than many answers.
        raise UnknownNodeError(f"The request {self._readable.fault(name, ())}")

    def link(self, source: str, target: str, relation: str | None) -> list[int]:
        """The ids of two nodes that could be linked, and in a directed graph their relation's."""
        graph, firsts, seconds = self._graph, self.nodes_named(source), self.nodes_named(target)
        ends = [firsts[0], seconds[-1]]
        if graph.sides is not None and graph.sides[ends[0]] == graph.sides[ends[1]]:
            ends = [firsts[-1], seconds[0]]
        if ends[0] == ends[1] or (is_of_senders(graph) and firsts == seconds):
            raise InputError(f"The request pairs {shown(source)} with itself.")
        if graph.sides is not None and graph.sides[ends[0]] == graph.sides[ends[1]]:
            raise InputError(f"{shown(source)} and {shown(target)} are on the same side.")
        return ends + relation_ids(graph, relation)

    def search(self, text: str, most: int, degrees: np.ndarray) -> list[int]:
        """Nodes whose id or readable name holds `text`: equal, then starting so, then by degree."""
        count, readable = count_nodes(self._graph), self._graph.display_names
        fit = np.zeros(count, int)
        for names in [self._names] if readable is None else [self._names, texts(readable)]:
            names = pc.utf8_lower(names[:count])
            tests = (
                test(names, text.lower()) for test in (pc.match_substring, pc.starts_with, pc.equal)
            )
            fit = np.maximum(fit, sum(map(mask, tests)))
        found = np.flatnonzero(fit)
        return found[np.lexsort((-degrees[found], -fit[found]))][:most].tolist()

    @cached_property
    def _readable(self) -> ReadableNames:
        return ReadableNames(self._graph)

    @cached_property
    def _by_readable_name(self) -> dict[str, str]:
        if (usable := self._readable.usable) is None:
            return {}
        return dict(zip(usable.to_pylist(), self._names.to_pylist(), strict=True))


def relation_ids(graph: Graph, relation: str | None) -> list[int]:
    """What follows the two ends in a row of ids."""
    if relation is not None:
        return [relation_named(graph, relation)]
    if graph.arcs is not None and graph.arcs.num_relations > 1:
        raise InputError("The graph has relations, so the request needs a `relation` too.")
    return [0] * (graph.arcs is not None)
