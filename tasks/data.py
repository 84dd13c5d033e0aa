"""Tasks that sample graphs and split them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oodlink.experiments.data import Data
from oodlink.experiments.graphon_settings import GraphonSettings
from oodlink.io.storage.graphs import save_graph
from oodlink.io.storage.splits import save_split
from oodlink.ops.cache import Entry, cached
from oodlink.ops.runners.graph_entries import forget_split, graph_in
from oodlink.ops.runners.step import step


@step
def sample_graph(graphon: GraphonSettings, nodes: int, seed: int) -> Entry:
    def make(folder: Path) -> None:
        forget_split()
        save_graph(graphon.build().sample(nodes, seed), folder / "graph.npz")

    return cached("graphs", [graphon.identity(), nodes, seed], make)


@step
def hide_and_split(data: Data, graphs: Mapping[str, Entry], run: int, seed: int) -> Entry:
    def make(folder: Path) -> dict[str, Any]:
        forget_split()
        split = data.split({name: graph_in(entry) for name, entry in graphs.items()}, run, seed)
        save_split(split, folder / "split", data.source(run))
        return {"sizes": split.sizes()}

    return cached("splits", [data.identity(run), [g.key for g in graphs.values()], seed], make)
