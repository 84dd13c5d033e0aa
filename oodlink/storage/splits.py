"""A saved split: `split.json`, `pairs.npz`, and an `.npz` for each distinct graph."""

from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from oodlink.splits import LinkTask, Split
from oodlink.storage.graphs import load_graph, save_graph
from oodlink.storage.manifest import Format

SPLIT_FORMAT = Format("split", version=1)


def save_split(split: Split, folder: str | PathLike[str], source: Any = None) -> None:
    """Write `split` to `folder`. `source` is any JSON data that says where it came from."""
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
        np.savez(scratch / "pairs.npz", **pairs)
        for graph, name in graph_files.items():
            save_graph(graph, scratch / name)


def load_split(folder: str | PathLike[str]) -> Split:
    """Read a split that `save_split` wrote. It is checked for leaks like any other."""
    folder = Path(folder)
    manifest = SPLIT_FORMAT.read(folder)
    try:
        graphs = {
            name: load_graph(folder / name) for name in manifest["files"] if name != "pairs.npz"
        }
        with np.load(folder / "pairs.npz", allow_pickle=False) as pairs:

            def task(entry: dict[str, Any]) -> LinkTask:
                positives, negatives = (
                    pairs[f"{entry['name']}.{part}"] for part in ("positives", "negatives")
                )
                rivals = pairs.get(f"{entry['name']}.rivals")
                return LinkTask(graphs[entry["graph"]], positives, negatives, rivals)

            tests = {name: task(entry) for name, entry in manifest["tests"].items()}
            return Split(list(map(task, manifest["train"])), task(manifest["validation"]), tests)
    except (KeyError, ValueError, TypeError, BadZipFile) as error:
        raise SPLIT_FORMAT.damaged(folder, str(error).rstrip(".")) from error
