"""The columns that say which link a row is about, for predictions and scores alike."""

from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.labels import display_names_of


def link_table(graph: Graph, links: np.ndarray, values: dict[str, Any]) -> dict[str, Any]:
    """`source`, any `relation` and `target`, then `values`, then the ends' readable names."""
    ends = links[:, :2].T
    sources, targets = ends if graph.names is None else graph.names[ends]
    relations = graph.arcs and graph.arcs.relations
    middle = {"relation": np.array(relations, object)[links[:, 2]]} if relations else {}
    columns = {"source": sources, **middle, "target": targets, **values}
    if graph.display_names is not None:
        columns["source_name"], columns["target_name"] = display_names_of(graph, ends)
    return columns
