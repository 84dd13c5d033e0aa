"""The data set of the `ddi` experiment: subgraphs of OGB's drug interaction graph, ogbl-ddi."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field

from oodlink.data.protocols.subgraphs import split_by_nodes
from oodlink.data.splits import Split
from oodlink.experiments.data import Data
from oodlink.graph import Graph
from oodlink.io.readers import ogb_ddi
from oodlink.models.base import Workload


class DdiData(Data):
    """Induced subgraphs of ogbl-ddi."""

    kind: Literal["ddi"] = "ddi"
    nodes: Literal["id-order", "random"] = "id-order"
    train_share: Annotated[float, Field(strict=True, ge=0.02, lt=0.5)] = 0.1
    folds: Annotated[int, Field(strict=True, ge=2, le=1000)] = 20

    def description(self) -> str:
        order = "the first in id order" if self.nodes == "id-order" else "drawn anew in each run"
        return (
            f"Models train on the subgraph of {self.train_share:.0%} of ogbl-ddi's drugs, {order}. "
            "They are tested on it (transductive), on as many other drugs (inductive), on all "
            "other drugs (ood), and on OGB's whole test set (official)."
        )

    def split(self, graphs: Mapping[str, Graph], run: int, seed: int) -> Split:
        official = ogb_ddi.read_official_split(ogb_ddi.find_ddi())
        return split_by_nodes(official, self.train_share, self.nodes == "random", self.folds, seed)

    def workloads(self, runs: int) -> list[Workload]:
        test = ogb_ddi.read_official_split(ogb_ddi.find_ddi()).test
        nodes, edges = test.graph.num_nodes, test.graph.num_edges
        kept = round(edges * self.train_share**2)
        return [
            Workload(round(nodes * self.train_share), kept * self.folds, 2 * kept, training=True),
            Workload(nodes, edges, len(test.pairs), training=False),
        ]

    def identity(self, run: int) -> dict[str, Any]:
        return super().identity(run) | {"files": ogb_ddi.content_hash(ogb_ddi.find_ddi())}
