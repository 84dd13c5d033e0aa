"""`Data`, the base class of an experiment's data sets. Each gives a split for every run."""

from collections.abc import Mapping
from typing import Any

from oodlink.data.graphons.base import Graphon
from oodlink.data.splits import Split
from oodlink.experiments.graphon_settings import GraphonSettings
from oodlink.graph import Graph
from oodlink.models.base import Workload
from oodlink.utils.settings import Settings


class Data(Settings):
    """The data set of an experiment, which gives one split for each run."""

    def description(self) -> str:
        """What is trained and tested on, for the reader of a report."""
        raise NotImplementedError

    def graphs_to_sample(self) -> dict[str, tuple[GraphonSettings, int]]:
        """The graphon and size of each graph that `split` must be given."""
        return {}

    def split(self, graphs: Mapping[str, Graph], run: int, seed: int) -> Split:
        raise NotImplementedError

    def workloads(self, runs: int) -> list[Workload]:
        """The size of each graph in a split. Raises if the data is not enough for `runs` runs."""
        raise NotImplementedError

    def identity(self, run: int) -> dict[str, Any]:
        """The cache key of a run's split: all that it depends on, apart from its seed."""
        return self.model_dump(mode="json")

    def source(self, run: int) -> Any:
        """The `identity` of the data that a run's split was first made from."""
        return self.identity(run)

    def known_graphon(self) -> Graphon | None:
        return None


def workloads_of(sizes: Mapping[str, Any]) -> list[Workload]:
    """The size of each graph in a split, from `Split.sizes()` or a saved split's manifest."""

    def workload(tasks: list[dict[str, int]], training: bool) -> Workload:
        edges = sum(task["observed_edges"] for task in tasks)
        pairs = sum(task["positives"] + task["negatives"] for task in tasks)
        return Workload(tasks[0]["nodes"], edges, pairs, training)

    tests = [workload([task], training=False) for task in sizes["tests"].values()]
    return [workload(sizes["train"], training=True), *tests]
