"""The data sets of the `sbm` and `size-curve` experiments: graphs sampled from a graphon."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from oodlink.data.graphons.base import Graphon
from oodlink.data.graphons.sbm import SBM
from oodlink.data.protocols.graphon import (
    HELD_OUT_SHARE,
    require_isomorphic_blocks,
    require_room_for_negatives,
    split_sampled_graphs,
)
from oodlink.data.splits import Split
from oodlink.experiments.data import Data
from oodlink.experiments.graphon_settings import GraphonSettings
from oodlink.graph import Graph
from oodlink.graph.graph import MAX_NODES
from oodlink.models.base import Workload
from oodlink.utils.errors import InputError
from oodlink.utils.settings import Count, Share

NodeCount = Annotated[int, Field(strict=True, ge=2, le=MAX_NODES)]


class GraphonSource(Data):
    """Graphs sampled from a graphon. Subclasses say which sizes are tested."""

    graphon: GraphonSettings
    train_nodes: NodeCount = 1000
    hidden_share: Share = 0.1
    negatives: Literal["isomorphic", "uniform"] = "isomorphic"

    def test_sizes(self) -> dict[str, int]:
        raise NotImplementedError

    @model_validator(mode="after")
    def _has_negatives(self) -> Self:
        self._symmetric_model()
        return self

    def _symmetric_model(self) -> SBM | None:
        is_uniform = self.negatives == "uniform"
        return None if is_uniform else require_isomorphic_blocks(self.graphon.build())

    def graphs_to_sample(self) -> dict[str, tuple[GraphonSettings, int]]:
        sizes = {"train": self.train_nodes} | self.test_sizes()
        return {name: (self.graphon, nodes) for name, nodes in sizes.items()}

    def split(self, graphs: Mapping[str, Graph], run: int, seed: int) -> Split:
        tests = {name: graphs[name] for name in self.test_sizes()}
        model = self._symmetric_model()
        return split_sampled_graphs(graphs["train"], tests, self.hidden_share, seed, model)

    def workloads(self, runs: int) -> list[Workload]:
        graphon = self.graphon.build()
        require_room_for_negatives(graphon, self.hidden_share, self._symmetric_model())

        def edges(nodes: int) -> int:
            return round(graphon.density * nodes * (nodes - 1) / 2)

        pairs = round(2 * self.hidden_share * edges(self.train_nodes))
        if pairs * HELD_OUT_SHARE < 2:
            raise InputError(
                f"A training graph of {self.train_nodes} nodes would hide about {pairs // 2} "
                "edges, too few to split 80 / 10 / 10. Raise train_nodes or hidden_share."
            )
        if self.hidden_share * edges(nodes := min(self.test_sizes().values())) < 5:
            raise InputError(
                f"A test graph of {nodes} nodes would hide hardly any edge. Give it more nodes."
            )
        test_pairs = round(pairs * HELD_OUT_SHARE)
        sizes = self.test_sizes().values()
        tests = [Workload(nodes, edges(nodes), test_pairs, training=False) for nodes in sizes]
        return [Workload(self.train_nodes, edges(self.train_nodes), pairs, training=True), *tests]

    def identity(self, run: int) -> dict[str, Any]:
        return super().identity(run) | {"graphon": self.graphon.identity()}

    def known_graphon(self) -> Graphon:
        return self.graphon.build()


class GraphonData(GraphonSource):
    """Trains on one sampled graph, and tests on it and on two new ones.

    `inductive` is a new graph of `train_nodes`, and `ood` one of `test_nodes`.
    """

    kind: Literal["graphon"] = "graphon"
    test_nodes: NodeCount = 10_000

    def test_sizes(self) -> dict[str, int]:
        return {"inductive": self.train_nodes, "ood": self.test_nodes}

    def description(self) -> str:
        negatives = "join isomorphic blocks" if self.negatives == "isomorphic" else "are uniform"
        return (
            f"Models train on a sampled graph of {self.train_nodes:,} nodes. They are tested on "
            "its hidden edges (transductive), on a new graph of that size (inductive), and on a "
            f"new graph of {self.test_nodes:,} nodes (ood). Test negatives {negatives}."
        )


class ScaledData(GraphonSource):
    """New graphs at multiples of the training size, as scenarios `1x`, `2x` and so on."""

    scales: list[Count]

    def test_sizes(self) -> dict[str, int]:
        return {f"{scale}x": scale * self.train_nodes for scale in sorted(self.scales)}

    def description(self) -> str:
        return (
            f"Models train once on a graph of {self.train_nodes:,} nodes from each graphon, and "
            f"are tested on new graphs of up to {max(self.test_sizes().values()):,} nodes."
        )
