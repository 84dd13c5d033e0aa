"""The graph that a run of `retrain` read, and what several of its steps derive from it."""

from functools import cached_property
from pathlib import Path

from oodlink.data.holdouts.base import Hidden, Holdout
from oodlink.data.holdouts.windows import Windows
from oodlink.graph import Graph
from oodlink.io.storage.graphs import load_graph, save_graph
from oodlink.ops.retraining.drift import Profile
from oodlink.ops.retraining.unseen_pairs import gate_holdout


class Snapshot:
    """It lies in `folder`. Each part is loaded or computed at its first use, and then kept."""

    def __init__(self, folder: Path, horizon: str | None = None) -> None:
        self._file, self._horizon = folder / "graph.npz", horizon

    def exists(self) -> bool:
        return self._file.exists()

    def save(self, graph: Graph) -> None:
        save_graph(graph, self._file)

    @cached_property
    def graph(self) -> Graph:
        return load_graph(self._file)

    @cached_property
    def profile(self) -> Profile:
        return Profile.of(self.graph)

    @cached_property
    def holdout(self) -> Holdout:
        return gate_holdout(self.graph)

    @cached_property
    def held_out(self) -> Hidden | Windows:
        if self._horizon is not None:
            return Windows.of(self.graph, self._horizon)
        return self.holdout.hide_for_gate(self.graph)
