"""Hiding the next window of time, which asks a model for the links that will be active in it.

Training, calibration, backtests, `evaluate` and the gate of a forecast all cut the history here.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from oodlink.data.holdouts.base import TooSmallError
from oodlink.data.horizons import Horizon, horizon_in, horizon_text, moment_in
from oodlink.graph import Graph, is_of_senders
from oodlink.graph.directed import senders_and_receivers, turned_back
from oodlink.graph.events import Events, Window
from oodlink.graph.graph import node_parts
from oodlink.graph.links import undirected
from oodlink.utils.errors import InputError, OodlinkWarning
from oodlink.utils.time_wording import DAY, duration_text, time_text

_LEAST_HORIZONS = 3


class Cut(NamedTuple):
    """What was known at one moment, and what came next.

    Attributes:
        graph: The events until then. It has only their nodes: that another one exists would give
            away that it gets a link later.
        nodes: The id of each in the whole graph.
        positives: The pairs of those nodes that had an event in the next window, repeats included.
    """

    graph: Graph
    nodes: np.ndarray
    positives: np.ndarray


@dataclass(frozen=True, eq=False)
class Windows:
    """Cut 0 is at `now`, and cut k is k horizons earlier. No cut sees an event after `now`."""

    graph: Graph
    horizon: Horizon
    now: float

    @classmethod
    def of(cls, graph: Graph, horizon: Any, as_of: Any = None) -> "Windows":
        """Refuses a history that cannot be forecast. By default, now is at the last event."""
        text, graph = horizon_text(horizon), _with_events(graph)
        if graph.arcs is not None:
            graph = _directed(graph)
        events = graph.events
        assert events is not None
        first = float(events.times.min())
        now = float(events.times.max()) if as_of is None else moment_in(events, as_of)
        if now < first:
            raise InputError(
                f"--as-of {as_of} is before the first event, at "
                f"{time_text(first, events.are_dates)}. Choose a later time."
            )
        windows = cls(graph, horizon_in(events, text, first, now), now)
        windows._require_history(np.unique(events.times[events.times <= now]))
        return windows

    @property
    def events(self) -> Events:
        assert self.graph.events is not None
        return self.graph.events

    def time_of(self, k: int) -> float:
        return self.horizon.shifted(self.now, -k)

    def text_of(self, k: int) -> str:
        return time_text(self.time_of(k), self.events.are_dates)

    def cut(self, k: int) -> Cut:
        graph = self.graph
        events, has_begun = self.events.before(self._window_at(k))
        edges, is_known = graph.edges[has_begun], self._first_seen <= self.time_of(k)
        # Ids keep their order, so edges stay sorted.
        nodes, new_ids = np.flatnonzero(is_known), np.cumsum(is_known, dtype=np.int32) - 1
        kept = node_parts(graph, nodes)
        past = Graph(len(nodes), new_ids[edges], times=events.firsts, events=events, **kept)
        coming = graph.edges[self._is_active_after(k)]
        return Cut(past, nodes, new_ids[coming[is_known[coming].all(axis=1)]])

    def telling_cuts(self, first: int, reach: int) -> Iterator[tuple[int, int]]:
        """Of `reach` cuts from `first` on, those that have positives, and how many."""
        seen = self._first_seen
        for k in range(first, first + reach):
            if self.time_of(k) < seen.min():
                return
            if k not in self._positives:
                active = self.graph.edges[self._is_active_after(k)]
                self._positives[k] = int((seen[active] <= self.time_of(k)).all(axis=1).sum())
            if self._positives[k]:
                yield k, self._positives[k]

    def nodes_at(self, k: int) -> np.ndarray:
        return np.flatnonzero(self._first_seen <= self.time_of(k))

    def with_all_nodes(self) -> Graph:
        """The whole graph, to be scored for the window after its last event."""
        return replace(self.graph, events=replace(self.events, window=self._window_at(0)))

    def among(self, nodes: np.ndarray) -> "Windows":
        if is_of_senders(self.graph):
            nodes = np.union1d(nodes, turned_back(self.graph, nodes))
        return replace(self, graph=self.graph.subgraph(nodes))

    @cached_property
    def _first_seen(self) -> np.ndarray:
        seen = np.full(self.graph.num_nodes, np.inf)
        for ends in self.graph.edges.T:
            np.minimum.at(seen, ends, self.events.firsts)
        # A node that has only received may well send next.
        return np.tile(seen.reshape(2, -1).min(axis=0), 2) if is_of_senders(self.graph) else seen

    @cached_property
    def _positives(self) -> dict[int, int]:
        return {}

    def _window_at(self, k: int) -> Window:
        start, horizon = self.time_of(k), self.horizon
        # Months differ in length, and ages must tell the last one from the one before.
        length = start - self.time_of(k + 1) if horizon.months else horizon.length
        return Window(start, length, horizon.in_seconds)

    def _is_active_after(self, k: int) -> np.ndarray:
        times, end = self.events.times, self.time_of(max(k - 1, 0))
        return self.events.count_per_edge((times > self.time_of(k)) & (times <= end)) > 0

    def _require_history(self, moments: np.ndarray) -> None:
        horizon, first = self.horizon, time_text(moments[0], self.events.are_dates)
        if len(moments) == 1:
            raise TooSmallError(
                f"All events until {self.text_of(0)} have one time, {first}, and a forecast needs "
                "a history. Check the --time-column."
            )
        gaps = np.diff(moments)
        # Days and months are not all of one length.
        step = float(np.median(gaps) if gaps.min() > 0.85 * np.median(gaps) else gaps.min())
        if horizon.length + DAY * bool(horizon.months) < step * (1 - 1e-6):
            raise InputError(
                f"A horizon of {horizon} is finer than the resolution of the times, which are "
                f"{duration_text(step, horizon.in_seconds)} apart. Choose a longer --horizon."
            )
        span = self.now - moments[0]
        if span + DAY * 3 * bool(horizon.months) < _LEAST_HORIZONS * horizon.length * (1 - 1e-9):
            raise TooSmallError(
                f"The history is {duration_text(span, horizon.in_seconds)} long, from {first} to "
                f"{self.text_of(0)}, which is too short for a horizon of {horizon}. Choose a "
                "--horizon of at most a third of it."
            )


def _directed(graph: Graph) -> Graph:
    """Senders and receivers. On two sides, the direction follows from the sides."""
    assert graph.arcs is not None
    if graph.arcs.relations is not None:
        raise InputError(
            "A forecast takes --directed, but no relations or signs. Read the graph without them, "
            "or use `predict`."
        )
    return senders_and_receivers(graph) if graph.sides is None else undirected(graph)


def _with_events(graph: Graph) -> Graph:
    """A graph that was built with one time for each edge has that event alone.

    One without names gets its ids for names, since a cut numbers the nodes anew.
    """
    if graph.times is None or graph.num_edges == 0:
        raise InputError(
            f"A forecast needs the time of each event, and none was found beside the graph's "
            f"{graph.num_edges:,} edges. Name the column with --time-column, or use `predict`, "
            "which needs no times."
        )
    if graph.weights is not None:
        message = "A forecast counts events, and does not use their weights."
        warnings.warn(message, OodlinkWarning, stacklevel=1)
    events = graph.events or Events(np.arange(graph.num_edges + 1), graph.times)
    names = np.arange(graph.num_nodes).astype(str) if graph.names is None else graph.names
    return replace(graph, events=events, names=names, weights=None)
