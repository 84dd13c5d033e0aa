"""A graph as a folder of `.npy` files, which are mapped into memory and not read.

All processes that open one folder share one copy of its edges and adjacency lists.
"""

from pathlib import Path
from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.io.storage.graphs import graph_arrays, graph_from, load_graph
from oodlink.io.storage.manifest import Format
from oodlink.kernels.sorted_edges import are_lists_of
from oodlink.utils.errors import InputError

GRAPH_FORMAT = Format("graph", version=4)
# Up to version 3, this one file held all arrays.
_ARCHIVE = "graph.npz"


def save_graph_folder(graph: Graph, folder: Path, **more: Any) -> None:
    """`more` goes into the manifest."""
    size = {"nodes": int(graph.num_nodes), "edges": int(graph.num_edges)}
    with GRAPH_FORMAT.writing(folder, size | more) as scratch:
        save_mappable(graph, scratch)


def load_graph_folder(folder: Path) -> Graph:
    return graph_of_manifest(GRAPH_FORMAT.read(folder), folder)


def graph_of_manifest(manifest: dict[str, Any], folder: Path) -> Graph:
    """`manifest` is the folder's, and has been checked."""
    files = [folder / name for name in manifest["files"]]
    if manifest["version"] < 4 and _ARCHIVE not in manifest["files"]:
        raise GRAPH_FORMAT.damaged(folder, f"{GRAPH_FORMAT.manifest_name} does not list {_ARCHIVE}")
    with GRAPH_FORMAT.naming_faults(folder):
        graph = load_graph(folder / _ARCHIVE) if manifest["version"] < 4 else mapped_graph(files)
        if graph.names is not None and set(map(type, graph.names)) - {str}:
            raise InputError("not all of its names are text.")
    return graph


def save_mappable(graph: Graph, folder: Path) -> None:
    lists = dict(zip(("indptr", "indices"), graph.csr, strict=True))
    for name, array in (graph_arrays(graph) | lists).items():
        np.save(folder / f"{name}.npy", array)


def mapped_graph(files: list[Path]) -> Graph:
    """Compiled loops trust the adjacency lists, so they are checked against the edges."""
    arrays = {file.stem: np.asarray(np.lib.format.open_memmap(file, "r")) for file in files}
    indptr, indices = arrays["indptr"], arrays["indices"]
    fault = InputError("its adjacency lists are not those of its edges.")
    if indptr.shape != (int(arrays["num_nodes"]) + 1,):
        raise fault
    graph = graph_from(arrays)
    if not (
        indptr.dtype == np.int64
        and indices.dtype == np.int32
        and indices.shape == (graph.edges.size,)
        and are_lists_of(graph.edges, indptr, indices)
    ):
        raise fault
    # This is where `cached_property` looks first.
    vars(graph)["csr"] = indptr, indices
    return graph
