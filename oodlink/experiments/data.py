"""Where an experiment's splits come from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter, model_validator

from oodlink.datasets import ogb_files
from oodlink.datasets.graphon_protocol import (
    HELD_OUT_SHARE,
    require_isomorphic_blocks,
    require_room_for_negatives,
    split_sampled_graphs,
)
from oodlink.datasets.subgraph_protocol import split_by_nodes
from oodlink.errors import InputError
from oodlink.experiments.graphon_settings import GraphonSettings
from oodlink.experiments.strict import Count, Name, Settings, Share, explained
from oodlink.graph import MAX_NODES, Graph
from oodlink.graphons.base import Graphon
from oodlink.graphons.sbm import SBM
from oodlink.models.base import Workload
from oodlink.splits import Split
from oodlink.storage.splits import load_split, read_split_manifest

NodeCount = Annotated[int, Field(strict=True, ge=2, le=MAX_NODES)]


def workloads_of(sizes: Mapping[str, Any]) -> list[Workload]:
    """From `Split.sizes()`, or from a saved split's manifest."""

    def workload(tasks: list[dict[str, int]], training: bool) -> Workload:
        edges = sum(task["observed_edges"] for task in tasks)
        pairs = sum(task["positives"] + task["negatives"] for task in tasks)
        return Workload(tasks[0]["nodes"], edges, pairs, training)

    return [
        workload(sizes["train"], True),
        *(workload([t], False) for t in sizes["tests"].values()),
    ]


class Data(Settings):
    """A source of one split per run."""

    def description(self) -> str:
        """What is trained and tested on, for the reader of a report."""
        raise NotImplementedError

    def graphs_to_sample(self) -> dict[str, tuple[GraphonSettings, int]]:
        """The graphon and size of each graph that `split` must be given."""
        return {}

    def split(self, graphs: Mapping[str, Graph], run: int, seed: int) -> Split:
        raise NotImplementedError

    def workloads(self, runs: int) -> list[Workload]:
        """The size of each graph in a split. Refuses data that cannot serve `runs` runs."""
        raise NotImplementedError

    def identity(self, run: int) -> dict[str, Any]:
        """All that a run's split depends on, apart from its seed."""
        return self.model_dump(mode="json")

    def source(self, run: int) -> Any:
        """The `identity` of the data that a run's split was first made from."""
        return self.identity(run)

    def known_graphon(self) -> Graphon | None:
        return None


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
                f"A test graph of {nodes} nodes would hide hardly any edge. Raise its size."
            )
        test_pairs = round(pairs * HELD_OUT_SHARE)
        return [
            Workload(self.train_nodes, edges(self.train_nodes), pairs, training=True),
            *(
                Workload(n, edges(n), test_pairs, training=False)
                for n in self.test_sizes().values()
            ),
        ]

    def identity(self, run: int) -> dict[str, Any]:
        return super().identity(run) | {"graphon": self.graphon.identity()}

    def known_graphon(self) -> Graphon:
        return self.graphon.build()


class GraphonData(GraphonSource):
    """`inductive` is a new graph of `train_nodes`, and `ood` one of `test_nodes`."""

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
        official = ogb_files.read_official_split(ogb_files.find_ddi())
        return split_by_nodes(official, self.train_share, self.nodes == "random", self.folds, seed)

    def workloads(self, runs: int) -> list[Workload]:
        test = ogb_files.read_official_split(ogb_files.find_ddi()).test
        nodes, edges = test.graph.num_nodes, test.graph.num_edges
        kept = round(edges * self.train_share**2)
        return [
            Workload(round(nodes * self.train_share), kept * self.folds, 2 * kept, training=True),
            Workload(nodes, edges, len(test.pairs), training=False),
        ]

    def identity(self, run: int) -> dict[str, Any]:
        return super().identity(run) | {"files": ogb_files.content_hash(ogb_files.find_ddi())}


class SavedSplits(Data):
    """Splits saved earlier, as `run-0`, `run-1` and so on in `folder`."""

    kind: Literal["splits"] = "splits"
    folder: Path

    def description(self) -> str:
        return f"Models train and are tested on the saved splits in {self.folder}."

    def split(self, graphs: Mapping[str, Graph], run: int, seed: int) -> Split:
        return load_split(self.folder / f"run-{run}")

    def workloads(self, runs: int) -> list[Workload]:
        first, *others = (self._manifest(run) for run in range(runs))
        if any(
            list(o["tests"]) != list(first["tests"]) or o["source"] != first["source"]
            for o in others
        ):
            raise InputError(
                f"The splits in {self.folder} were not all made from the same data. Export them "
                "again, to an empty folder."
            )
        with explained(str(self.folder)):
            TypeAdapter(dict[Name, Any]).validate_python(first["tests"])
        return workloads_of(first)

    def identity(self, run: int) -> dict[str, Any]:
        return {"kind": self.kind, "checksum": self._manifest(run)["checksum"]}

    def source(self, run: int) -> Any:
        return self._manifest(run)["source"]

    def known_graphon(self) -> Graphon | None:
        # Only an SBM can be rebuilt: a split never names code to run.
        source = self.source(0)
        graphon = source.get("graphon", {}) if isinstance(source, dict) else {}
        if "masses" not in graphon:
            return None
        return SBM(graphon["masses"], graphon["probabilities"], graphon.get("signals"))

    def _manifest(self, run: int) -> dict[str, Any]:
        if run > 0 and not (self.folder / f"run-{run}").exists():
            raise InputError(f"{self.folder} holds splits for {run} runs. Use --runs {run}.")
        return read_split_manifest(self.folder / f"run-{run}")
