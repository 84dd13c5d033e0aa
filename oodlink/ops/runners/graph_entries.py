"""Graphs and splits in the cache, which is how tasks hand them to each other."""

from pathlib import Path

from oodlink.data.splits import Split
from oodlink.graph import Graph
from oodlink.io.storage.graphs import load_graph
from oodlink.io.storage.splits import load_split
from oodlink.ops.cache import Entry

# A worker's next task is usually on the same split, and a large one takes a second to read.
_last_split: dict[Path, Split] = {}


def graph_in(entry: Entry) -> Graph:
    return load_graph(entry.folder / "graph.npz")


def split_in(entry: Entry) -> Split:
    if entry.folder not in _last_split:
        forget_split()
        _last_split[entry.folder] = load_split(entry.folder / "split")
    return _last_split[entry.folder]


def forget_split() -> None:
    _last_split.clear()
