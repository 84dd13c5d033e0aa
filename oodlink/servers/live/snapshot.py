"""`Snapshot`: one model and one state of the graph. Adding edges gives another."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property

from oodlink.data.holdouts.windows import Windows
from oodlink.graph import Graph
from oodlink.io.readers.name_index import NameIndex
from oodlink.prediction.answering import Answerer
from oodlink.prediction.fitted import FittedModel
from oodlink.prediction.forecasting.fitting import calibrate_forecast
from oodlink.servers.live.intake import grown_by
from oodlink.servers.live.schemas import Edge
from oodlink.utils.progress import quietly


@dataclass(frozen=True, eq=False)
class Snapshot:
    """
    Attributes:
        graph: The file's graph, with the first `stored` of the edges that were sent.
        refused: How many of those do not fit it, as after a relation has left the file.
    """

    fitted: FittedModel
    graph: Graph
    names: NameIndex
    fingerprint: str = ""
    stored: int = 0
    refused: int = 0
    loaded_at: datetime = field(default_factory=lambda: datetime.now(UTC))

    @property
    def horizon(self) -> str | None:
        return self.fitted.fitting.horizon

    @cached_property
    def answerer(self) -> Answerer:
        """It is prepared at the first question, so that a run of additions costs little."""
        return Answerer(self.fitted, self._scored_graph)

    @cached_property
    def asked_names(self) -> NameIndex:
        """Those of the answerer's graph. A forecast numbers the nodes anew."""
        return self.names if self.horizon is None else NameIndex(self._scored_graph)

    def calibrated(self) -> "Snapshot":
        if self.horizon is None:
            return replace(self, fitted=self.fitted.calibrated_on(self.graph))
        # The forecast's own graph tells whether the model was calibrated on it.
        if self.fitted.is_calibrated_on(self._scored_graph):
            return self
        return replace(self, fitted=calibrate_forecast(self.fitted, self.graph, quietly))

    def with_edges(self, edges: Sequence[Edge]) -> tuple["Snapshot", dict[int, str]]:
        """Also why any of them were not taken, by their places."""
        graph, errors = grown_by(self.graph, self.names, edges, self.horizon is not None)
        if graph is self.graph:
            return self, errors
        names = self.names if graph.num_nodes == self.graph.num_nodes else NameIndex(graph)
        return replace(self, graph=graph, names=names), errors

    def with_stored(self, edges: Sequence[Edge]) -> "Snapshot":
        if not edges:
            return self
        grown, errors = self.with_edges(edges)
        return replace(grown, stored=self.stored + len(edges), refused=self.refused + len(errors))

    @cached_property
    def _scored_graph(self) -> Graph:
        return (
            self.graph
            if self.horizon is None
            else Windows.of(self.graph, self.horizon).cut(0).graph
        )
