"""Reads the data set ogbl-ddi, with OGB's own validation and test pairs."""

import hashlib
from pathlib import Path

from oodlink.data.protocols.subgraphs import OfficialSplit
from oodlink.data.splits import LinkTask
from oodlink.graph import Graph
from oodlink.io.readers.ogb_downloads import find_set
from oodlink.io.readers.ogb_sets import read_integers, read_split

_FILES = (
    "raw/edge.csv.gz",
    "raw/num-node-list.csv.gz",
    "split/target/valid.pt",
    "split/target/test.pt",
)


def find_ddi() -> Path:
    """The folder that holds ogbl-ddi, which is downloaded if there is none."""
    return find_set("ogbl-ddi", _FILES)


def content_hash(folder: Path) -> str:
    return hashlib.sha256(b"".join((folder / name).read_bytes() for name in _FILES)).hexdigest()


def read_official_split(folder: Path) -> OfficialSplit:
    edges, node_count = (read_integers(folder / name) for name in _FILES[:2])
    validation, test = (read_split(folder / name, "edge", "edge_neg") for name in _FILES[2:])
    graph = Graph.from_edges(edges, int(node_count[0, 0]))
    return OfficialSplit(LinkTask(graph, *validation), LinkTask(graph, *test))
