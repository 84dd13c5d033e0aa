"""The checks that an edge passes once, when it is sent, and the form in which it is then stored.

A stored edge goes by ids alone and is not judged again, so it means the same after a restart.
"""

import time
from contextlib import suppress
from datetime import datetime

from oodlink.data.horizons import moment_in
from oodlink.graph import Graph
from oodlink.graph.labels import name_of
from oodlink.io.readers.cells import shown
from oodlink.io.readers.name_index import NameIndex
from oodlink.io.readers.options import ReadOptions
from oodlink.servers.live.schemas import Edge
from oodlink.utils.errors import InputError
from oodlink.utils.time_wording import DAY


class Admission:
    """For the edges of one request."""

    def __init__(self, graph: Graph, names: NameIndex, reading: ReadOptions) -> None:
        self._graph, self._names, self._reading = graph, names, reading
        self._sent: set[tuple[str, bool]] = set()

    def admitted(self, edge: Edge) -> Edge:
        """Raises an `InputError` that says why not."""
        graph = self._graph
        self._check_weight(edge.weight)
        ends = [self._id_of(edge.source, False), self._id_of(edge.target, True)]
        when = self._time_of(edge)
        if graph.sides is not None:
            self._check_order(*ends)
        elif graph.arcs is None and not (graph.events and graph.events.is_directed):
            # Then its reverse is not stored beside it.
            ends.sort()
        return edge.model_copy(update={"source": ends[0], "target": ends[1], "time": when})

    def _id_of(self, name: str, is_target: bool) -> str:
        ids, sides = self._names.ids_of(name), self._graph.sides
        nodes = ids or self._names.readably_named(name)
        own = [node for node in nodes if sides is None or sides[node] == is_target]
        if len(own) > 1:
            raise InputError(f"{len(own)} nodes are called {shown(name)}. Use the id of one.")
        return name_of(self._graph, (own or nodes)[0]) if nodes else name

    def _check_order(self, source: str, target: str) -> None:
        """The source is on the first side, as in the graph's file."""
        ends = {(source, False), (target, True)}
        misplaced = [name for name, side in sorted(ends) if self._is_only_on(not side, name)]
        # Where both sides count their own ids, the next user may have the number of an item.
        is_next_id = len(misplaced) == 1 and misplaced[0].isdigit()
        if misplaced and not (is_next_id or self._names.has_namesakes):
            raise InputError(
                f"{shown(misplaced[0])} is on the other side of the graph. Give the two in the "
                "order of the columns of the graph's file."
            )
        self._sent |= ends

    def _is_only_on(self, side: bool, name: str) -> bool:
        assert self._graph.sides is not None
        sides = set(self._graph.sides[self._names.ids_of(name)].tolist())
        return sides | {own for own in (False, True) if (name, own) in self._sent} == {side}

    def _check_weight(self, weight: float | None) -> None:
        if weight is None:
            return
        if (least := self._reading.min_weight) is not None and weight < least:
            raise InputError(f"The `weight` {weight:g} is under --min-weight, which is {least:g}.")
        if weight < 0 and (arcs := self._graph.arcs) is not None and arcs.is_signed:
            raise InputError("The `relation` gives the sign. Send a `weight` without one.")

    def _time_of(self, edge: Edge) -> float | str | None:
        if (given := edge.time) is None or (events := self._graph.events) is None:
            return given
        if "%" in (pattern := self._reading.time_format or ""):
            with suppress(ValueError):
                given = datetime.strptime(f"{given}".removesuffix(".0"), pattern).isoformat()
        try:
            seconds = moment_in(events, given)
        except InputError as error:
            raise InputError(str(error).replace("--as-of", "`time`")) from None
        # One event in the far future would leave a forecast with no recent past.
        first, last = events.times.min(), events.times.max()
        if seconds > (max(time.time(), last) + DAY if events.are_dates else 2 * last - first):
            raise InputError(f"The `time` {edge.time} lies far in the future. Check its unit.")
        if not events.are_dates and seconds < 2 * first - last:
            raise InputError(f"The `time` {edge.time} lies far in the past. Check its unit.")
        return given
