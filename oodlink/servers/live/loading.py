"""Making a snapshot from the sources and the stored edges, at the start and after each change."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.links import links_of
from oodlink.io.readers.name_index import NameIndex
from oodlink.models.base import as_seen_by
from oodlink.prediction.fitted import FittedModel
from oodlink.servers.live.edge_store import EdgeStore
from oodlink.servers.live.snapshot import Snapshot
from oodlink.servers.live.sources import GraphSource, ModelMark, ModelSource, without_unused_times

# Probabilities are calibrated again each time that the sent edges amount to this share more.
_GROWTH_TO_CALIBRATE, _LEAST_GROWTH = 0.1, 100
# What did not load is tried again after this long, since the fault may have been the network's.
_SECONDS_TO_RETRY = 120


class _Inputs(NamedTuple):
    """`edges` counts the stored ones that the calibration goes by."""

    graph_mark: object
    graph: Graph
    model_mark: ModelMark
    fitted: FittedModel
    edges: int


class Loader:
    """One thread at a time may use it.

    Attributes:
        problems: Why the latest `graph` or `model` is not the one in use.
    """

    def __init__(self, graphs: GraphSource, models: ModelSource, store: EdgeStore) -> None:
        self.graphs, self._models, self._store = graphs, models, store
        self.problems: dict[str, str] = {}
        self._failed: dict[str, tuple[object, float]] = {}
        self._last_seen = graphs.mark()
        model_mark, graph = models.mark(), graphs.read()
        self._inputs = _Inputs(self._last_seen, graph, model_mark, models.load(graph), 0)

    def first(self) -> Snapshot:
        return self._adopt(self._inputs)

    def changed(self) -> Snapshot | None:
        """A new snapshot, if an input has changed and loads. It never raises."""
        steps = {"graph": self._with_new_graph, "model": self._with_new_model, "edges": self._grown}
        for what, step in steps.items():
            if snapshot := self._attempt(what, step):
                # What failed beside the old input may load beside the new one.
                self._failed.clear()
                return snapshot
        return None

    def _attempt(self, what: str, step: Callable[[], _Inputs | None]) -> Snapshot | None:
        try:
            if (inputs := step()) is None:
                return None
            snapshot = self._adopt(inputs)
        except Exception as error:
            cause = str(error) or type(error).__name__
            self.problems[what] = (
                f"The latest {what} could not be loaded, so the earlier is in use. {cause}"
            )
            return None
        self.problems.pop(what, None)
        return snapshot

    def _with_new_graph(self) -> _Inputs | None:
        before, mark = self._last_seen, self.graphs.mark()
        self._last_seen = mark
        # A file that is being written differs from one look to the next.
        if mark != before or not self._is_worth_trying("graph", mark, self._inputs.graph_mark):
            return None
        graph = self.graphs.read()
        return (
            self._inputs._replace(graph_mark=mark, graph=graph)
            if self.graphs.mark() == mark
            else None
        )

    def _with_new_model(self) -> _Inputs | None:
        # A saved model that is gone has no mark, and must not be taken for a name to fit.
        if not self._inputs.model_mark.digest:
            return None
        if not self._is_worth_trying("model", mark := self._models.mark(), self._inputs.model_mark):
            return None
        if not mark.digest:
            raise FileNotFoundError(f"{self._models.model} holds no saved model.")
        fitted = self._models.load(self._inputs.graph)
        if (fitted.fitting.horizon is None) != (self._inputs.fitted.fitting.horizon is None):
            raise ValueError("One of the two forecasts, and the other finds missing links.")
        return self._inputs._replace(model_mark=mark, fitted=fitted)

    def _grown(self) -> _Inputs | None:
        count = self._calibrated_edges(self._inputs.graph)
        return self._inputs if self._is_worth_trying("edges", count, self._inputs.edges) else None

    def _is_worth_trying(self, what: str, mark: object, in_use: object) -> bool:
        if mark == in_use:
            self.problems.pop(what, None)
            self._failed.pop(what, None)
            return False
        failed, when = self._failed.get(what, (in_use, 0))
        if mark == failed and time.monotonic() < when + _SECONDS_TO_RETRY:
            return False
        self._failed[what] = mark, time.monotonic()
        return True

    def _calibrated_edges(self, graph: Graph) -> int:
        """It depends on the count alone, so that a restart gives the same probabilities."""
        step = max(math.ceil(_GROWTH_TO_CALIBRATE * len(links_of(graph))), _LEAST_GROWTH)
        return self._store.count // step * step

    def _adopt(self, inputs: _Inputs) -> Snapshot:
        fitted = inputs.fitted
        graph = as_seen_by(fitted.model, inputs.graph)
        inputs = inputs._replace(edges=self._calibrated_edges(graph))
        snapshot = Snapshot(fitted, graph, NameIndex(graph), inputs.model_mark.digest)
        snapshot = snapshot.with_stored(self._store.read(0, inputs.edges)).calibrated()
        snapshot = replace(snapshot, graph=without_unused_times(snapshot.graph, fitted))
        snapshot = snapshot.with_stored(self._store.read(inputs.edges, self._store.count))
        _warm_up(snapshot)
        self._inputs = inputs
        return snapshot


def _warm_up(snapshot: Snapshot) -> None:
    """It loads the kernels, and shows that the model can score this graph before anyone asks."""
    answerer = snapshot.answerer
    node = int(np.argmax(answerer.graph.degrees > 0))
    links, probabilities = answerer.best_links(node, 3, 0.1, search="candidates")
    answerer.rows_of(links, probabilities)
    answerer.about(links_of(answerer.graph)[:1], 0.1)
    _ = snapshot.asked_names
