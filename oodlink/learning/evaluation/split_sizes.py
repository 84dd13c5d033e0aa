"""How many edges were observed, and how many pairs each part of a split has."""

from collections.abc import Mapping
from typing import Any

from oodlink.io.writers.text_table import Table


def sizes_table(title: str, splits: Mapping[str, Mapping[str, Any]]) -> Table:
    """`splits` holds the `Split.sizes()` of each split, by a name to put before its parts."""
    rows = []
    for name, sizes in splits.items():
        parts = {}
        # A forecast trains on other windows for each test, and lists none.
        if folds := sizes.get("train"):
            # Each fold observes nearly the same graph, and hides other edges.
            sums = {key: sum(fold[key] for fold in folds) for key in ("positives", "negatives")}
            parts = {"training": folds[0] | sums, "validation": sizes["validation"]}
        parts |= {
            scenario if scenario == "validation" else f"test ({scenario})": size
            for scenario, size in sizes["tests"].items()
        }
        for part, size in parts.items():
            counts = (size[key] for key in ("nodes", "observed_edges", "positives", "negatives"))
            rows.append([f"{name}: {part}" if name else part, *(f"{count:,}" for count in counts)])
    return Table(title, ["part", "nodes", "observed edges", "hidden edges", "negatives"], rows)
