"""The columns that say which link a row is about, for predictions and scores alike."""

from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.graph.labels import display_names_of, namesakes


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


def unambiguous(graph: Graph, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The rows, and which were turned if any were: user 5 and item 7 must not read as `7, 5`."""
    if graph.sides is None or not (is_turned := graph.sides[pairs[:, 0]]).any():
        return pairs, None
    if not namesakes(graph):
        return pairs, None
    return np.where(is_turned[:, None], pairs[:, ::-1], pairs), is_turned
