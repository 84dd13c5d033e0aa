"""The tasks of the experiment `attributes`."""

from pathlib import Path
from typing import Any

from oodlink.data.holdouts.whole_nodes import without_extra_nodes
from oodlink.experiments.attributes.measuring import train_and_measure
from oodlink.experiments.attributes.settings import AttributedGraph
from oodlink.experiments.planning import Plan
from oodlink.io.readers.reading import read_source
from oodlink.io.storage.graphs import save_graph
from oodlink.ops.cache import Entry, cached, timed
from oodlink.ops.runners.graph_entries import graph_in
from oodlink.ops.runners.step import running_model, step


@step
def store_attributed_graph(setting: AttributedGraph) -> Entry:
    def make(folder: Path) -> None:
        graph = read_source(setting.graph, setting.read).graph
        save_graph(without_extra_nodes(graph), folder / "graph.npz")

    return cached("attributed-graph", setting.identity(), make)


@step
def measure_with_attributes(
    model: str, test: str, graph: Entry, setting: AttributedGraph, seed: int, plan: Plan
) -> Entry:
    """The entry holds the `metrics`."""

    def make(folder: Path) -> dict[str, Any]:
        with running_model(model, seed):
            found = train_and_measure(model, test, graph_in(graph), setting, seed, plan.runtime)
        return {"metrics": found}

    return cached("attributes", [model, test, graph.key, seed, plan.identity()], timed(make))
