"""From the edges of a request, with their names, to a graph that has them."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oodlink.data.horizons import moment_in
from oodlink.graph import Graph
from oodlink.graph.growing import NewLinks, with_links, with_nodes
from oodlink.graph.links import links_of
from oodlink.io.readers.cells import shown
from oodlink.io.readers.name_index import NameIndex, relation_ids
from oodlink.servers.live.schemas import Edge
from oodlink.utils.errors import InputError
from oodlink.utils.time_wording import DAY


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
        self._latest = math.inf
        if (events := graph.events) is not None:
            # One event in the far future would leave a forecast with no recent past.
            first, last = events.times.min(), events.times.max()
            self._latest = max(time.time(), last) + DAY if events.are_dates else 2 * last - first

    def row_for(self, edge: Edge) -> tuple[list[int], float, float]:
        """It changes nothing if it raises."""
        graph, seconds = self._graph, self._seconds(edge)
        relation = relation_ids(graph, edge.relation)
        ends = list(zip((edge.source, edge.target), self._sides(edge), strict=True))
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
        return ids + relation, math.nan if edge.weight is None else edge.weight, seconds

    def _node(self, name: str, side: bool) -> int | None:
        sides = self._graph.sides
        return next(
            (n for n in self._names.ids_of(name) if sides is None or sides[n] == side), None
        )

    def _sides(self, edge: Edge) -> tuple[bool, bool]:
        """The source is on the first side, as in the graph's file."""
        if self._graph.sides is None:
            return False, False
        if not self._names.has_namesakes:
            for name, side in ((edge.source, False), (edge.target, True)):
                if self._node(name, not side) is not None or (name, not side) in self.new:
                    raise InputError(
                        f"{shown(name)} is on the other side of the graph. Give the two in the "
                        "order of the columns of the graph's file."
                    )
        return False, True

    def _seconds(self, edge: Edge) -> float:
        if edge.time is None and self._needs_times:
            raise InputError("A forecast needs the `time` of each edge.")
        if edge.time is None or (events := self._graph.events) is None:
            return math.nan
        try:
            seconds = moment_in(events, edge.time)
        except InputError as error:
            raise InputError(str(error).replace("--as-of", "`time`")) from None
        if seconds > self._latest:
            raise InputError(f"The `time` {edge.time} lies far in the future. Check its unit.")
        return seconds
