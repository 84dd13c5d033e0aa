"""Saves and loads a split: `split.json`, `pairs.npz`, and an `.npz` for each distinct graph."""

import operator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from oodlink.data.splits import LinkTask, Split
from oodlink.io.readers.formats.arrays import load_arrays
from oodlink.io.storage.graphs import load_graph, require_stored_nodes, save_graph
from oodlink.io.storage.manifest import Format
from oodlink.utils.errors import InputError, require_at_least

SPLIT_FORMAT = Format("split", version=1)
_PAIRS = "pairs.npz"
# No task reads these, and the format has no place for them.
_UNUSED: dict[str, Any] = dict.fromkeys(["events", "non_links", "display_names", "node_kinds"])
_SIZES = "nodes", "observed_edges", "positives", "negatives"


def save_split(split: Split, folder: str | PathLike[str], source: Any = None) -> None:
    """Write `split` to `folder`. `source` is any JSON data that says where it came from."""
    tasks = *split.train, split.validation, *split.tests.values()
    if any(task.graph.arcs or task.graph.weights is not None for task in tasks):
        raise InputError("A saved split has no place for direction, relations or weights.")
    if any(task.graph.attributes is not None for task in tasks):
        raise InputError("A saved split has no place for node attributes.")
    graph_files: dict[Any, str] = {}
    pairs: dict[str, Any] = {}

    def entry(name: str, task: LinkTask) -> dict[str, Any]:
        pairs[f"{name}.positives"], pairs[f"{name}.negatives"] = task.positives, task.negatives
        if task.rivals is not None:
            pairs[f"{name}.rivals"] = task.rivals
        graph = graph_files.setdefault(task.graph, f"graph-{len(graph_files)}.npz")
        return {"name": name, "graph": graph, **task.sizes()}

    content = {
        "train": [entry(f"train.{fold}", task) for fold, task in enumerate(split.train)],
        "validation": entry("validation", split.validation),
        "tests": {name: entry(f"test.{name}", task) for name, task in split.tests.items()},
        "source": source,
    }
    with SPLIT_FORMAT.writing(Path(folder), content) as scratch:
        np.savez(scratch / _PAIRS, **pairs)
        for graph, name in graph_files.items():
            save_graph(replace(graph, **_UNUSED), scratch / name)


def load_split(folder: str | PathLike[str]) -> Split:
    """Read a split that `save_split` wrote. It is checked for leaks like any other."""
    folder = Path(folder)
    manifest = read_split_manifest(folder)
    with (
        SPLIT_FORMAT.naming_faults(folder),
        (folder / _PAIRS).open("rb") as stream,
        load_arrays(stream) as pairs,
    ):
        graphs = {name: load_graph(folder / name) for name in manifest["files"] if name != _PAIRS}

        def task(entry: dict[str, Any]) -> LinkTask:
            name = entry["name"]
            positives, negatives = pairs[f"{name}.positives"], pairs[f"{name}.negatives"]
            found = LinkTask(
                graphs[entry["graph"]], positives, negatives, pairs.get(f"{name}.rivals")
            )
            if any(entry[size] != count for size, count in found.sizes().items()):
                raise InputError(f"{name} is not of the size that it declares.")
            return found

        tests = {name: task(entry) for name, entry in manifest["tests"].items()}
        return Split(list(map(task, manifest["train"])), task(manifest["validation"]), tests)


def read_split_manifest(folder: Path) -> dict[str, Any]:
    """The manifest alone, whose sizes let a job be planned before any graph is loaded."""
    manifest = SPLIT_FORMAT.read(folder, _PAIRS)
    with SPLIT_FORMAT.naming_faults(folder):
        if "source" not in manifest or not manifest["train"]:
            raise InputError("its manifest lacks the source or the training tasks.")
        for entry in (*manifest["train"], manifest["validation"], *manifest["tests"].values()):
            require_at_least(0, **{size: operator.index(entry[size]) for size in _SIZES})
            if entry["graph"] not in manifest["files"]:
                raise InputError(f"its manifest does not list {entry['graph']}.")
            require_stored_nodes(entry["nodes"], folder / entry["graph"])
    return manifest
