"""Tasks that sample graphs and split them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from oodlink.data.splits import Split
from oodlink.experiments.data import Data
from oodlink.experiments.graphon_settings import GraphonSettings
from oodlink.io.storage.graphs import save_graph
from oodlink.io.storage.splits import load_split, save_split
from oodlink.ops.cache import Entry, cached
from oodlink.ops.runners.graph_entries import graph_in
from oodlink.ops.runners.step import step

# A worker's next task is usually on the same split, and a large one takes a second to read.
_last_split: dict[Path, Split] = {}


@step
def sample_graph(graphon: GraphonSettings, nodes: int, seed: int) -> Entry:
    def make(folder: Path) -> None:
        _last_split.clear()
        save_graph(graphon.build().sample(nodes, seed), folder / "graph.npz")

    return cached("graphs", [graphon.identity(), nodes, seed], make)


@step
def hide_and_split(data: Data, graphs: Mapping[str, Entry], run: int, seed: int) -> Entry:
    def make(folder: Path) -> dict[str, Any]:
        _last_split.clear()
        split = data.split({name: graph_in(entry) for name, entry in graphs.items()}, run, seed)
        save_split(split, folder / "split", data.source(run))
        return {"sizes": split.sizes()}

    return cached("splits", [data.identity(run), [g.key for g in graphs.values()], seed], make)


def split_in(entry: Entry) -> Split:
    if entry.folder not in _last_split:
        _last_split.clear()
        _last_split[entry.folder] = load_split(entry.folder / "split")
    return _last_split[entry.folder]
