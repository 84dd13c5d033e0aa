"""The Python objects that a graph's nodes were given as. Their names are only the text of those."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from oodlink.graph import Graph
from oodlink.io.readers.cells import text_of


def with_own_labels(graph: Graph, source: Any, columns: tuple[int, int] | None) -> Graph:
    """`columns` are the endpoints' places, if `source` is a table."""
    if (ends := _node_objects(source, columns)) is None:
        return graph
    assert graph.names is not None
    first, second = ({text_of(label): label for label in end} for end in ends)
    if graph.sides is None:
        first = second = second | first
    sides = np.zeros(graph.num_nodes, bool) if graph.sides is None else graph.sides
    labels = (
        (second if is_second else first).get(name, name)
        for name, is_second in zip(graph.names, sides.tolist(), strict=True)
    )
    return replace(graph, labels=np.fromiter(labels, object, graph.num_nodes))


def _node_objects(source: Any, columns: tuple[int, int] | None) -> list[Iterable[Any]] | None:
    """Those at the first and at the second end of edges. None for files, matrices and tensors."""
    if hasattr(source, "is_multigraph") and hasattr(source, "adjacency"):
        return [source.nodes] * 2
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        if columns is None:
            return [source.index, source.columns]
        return [source.iloc[:, k].drop_duplicates().tolist() for k in columns]
    if columns is not None and hasattr(source, "__array__") and not hasattr(source, "detach"):
        source = np.asarray(source)
    if columns is None or not isinstance(source, list | np.ndarray):
        return None
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return None if source.dtype.kind in "iuf" else [source[:, k].tolist() for k in columns]
    if not isinstance(source[0], Mapping):
        return [[row[k] for row in source] for k in columns]
    keys = list(dict.fromkeys(key for row in source for key in row))
    return [[row[keys[k]] for row in source] for k in columns]
