"""From admitted edges, with their names, to a graph that has them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oodlink.data.horizons import moment_in
from oodlink.graph import Graph
from oodlink.graph.directed import with_other_sign
from oodlink.graph.growing import NewLinks, with_links, with_nodes
from oodlink.graph.links import are_known, links_of
from oodlink.io.readers.cells import shown
from oodlink.io.readers.known_names import looks
from oodlink.io.readers.name_index import NameIndex, relation_ids
from oodlink.servers.live.schemas import Edge
from oodlink.utils.errors import InputError


class Grown(NamedTuple):
    """`errors` says, by its place, why an edge was not taken."""

    graph: Graph
    errors: dict[int, str]


def grown_by(graph: Graph, names: NameIndex, edges: Sequence[Edge], needs_times: bool) -> Grown:
    intake, errors, rows = _Intake(graph, names, needs_times), {}, []
    for place, edge in enumerate(edges):
        try:
            rows.append(intake.row_for(edge))
        except InputError as error:
            errors[place] = str(error)
    if not rows:
        return Grown(graph, errors)
    links, weights, seconds = zip(*rows, strict=True)
    graph = with_nodes(graph, [name for name, _ in intake.new], [side for _, side in intake.new])
    new = NewLinks(np.array(links, np.int32), np.array(weights), np.array(seconds))
    return Grown(with_links(graph, new), errors)


def count_held(graph: Graph, of_events: bool) -> int:
    events = (graph.arcs or graph).events
    return len(events.times) if of_events and events else len(links_of(graph))


class _Intake:
    """Remembers the new nodes, and the kinds that earlier edges gave to nodes without one."""

    def __init__(self, graph: Graph, names: NameIndex, needs_times: bool) -> None:
        self._graph, self._names, self._needs_times = graph, names, needs_times
        self.new: dict[tuple[str, bool], int] = {}
        self._kinds: dict[tuple[str, bool], int] = {}
        self._spellings: dict[str, str] = {}
        self._signed: set[tuple[int, ...]] = set()

    def row_for(self, edge: Edge) -> tuple[list[int], float, float]:
        """It changes nothing if it raises."""
        graph, seconds = self._graph, self._seconds(edge)
        relation = relation_ids(graph, edge.relation)
        sides = False, graph.sides is not None
        ends = list(zip(map(self._spelled, (edge.source, edge.target)), sides, strict=True))
        nodes = [self._node(*end) for end in ends]
        if ends[0] == ends[1] or (nodes[0] is not None and nodes[0] == nodes[1]):
            raise InputError(f"The edge joins {shown(edge.source)} to itself.")
        if (arcs := graph.arcs) is not None:
            wanted = arcs.end_kinds[relation[0]].tolist()
            for end, node, kind in zip(ends, nodes, wanted, strict=True):
                own = self._kinds.get(end, -1 if node is None else arcs.kinds[node])
                if own not in (-1, kind):
                    raise InputError(
                        f"No node like {shown(end[0])} stands at that end of such a link in the "
                        "graph. Check the order of the two, and the relation."
                    )
            self._kinds |= dict(zip(ends, wanted, strict=True))
        ids = [
            self.new.setdefault(end, graph.num_nodes + len(self.new)) if node is None else node
            for end, node in zip(ends, nodes, strict=True)
        ]
        if arcs is not None and arcs.is_signed:
            self._check_sign(ids + relation)
        return ids + relation, math.nan if edge.weight is None else edge.weight, seconds

    def _spelled(self, name: str) -> str:
        """Two spellings of a new name are one node, as they would be in two requests."""
        return name if self._names.ids_of(name) else self._spellings.setdefault(looks(name), name)

    def _node(self, name: str, side: bool) -> int | None:
        sides = self._graph.sides
        return next(
            (n for n in self._names.ids_of(name) if sides is None or sides[n] == side), None
        )

    def _check_sign(self, link: list[int]) -> None:
        other = with_other_sign(np.array([link], np.int32))
        is_old = max(link[:2]) < self._graph.num_nodes
        if tuple(other[0]) in self._signed or (is_old and are_known(self._graph, other)[0]):
            raise InputError("That link has the other sign already.")
        self._signed.add(tuple(link))

    def _seconds(self, edge: Edge) -> float:
        if edge.time is None and self._needs_times:
            raise InputError("A forecast needs the `time` of each edge.")
        events = self._graph.events
        return math.nan if edge.time is None or events is None else moment_in(events, edge.time)
