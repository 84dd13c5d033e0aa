"""Adds the nodes that only a node table has to a graph."""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.graph import Graph
from oodlink.graph.arcs import require_few_enough
from oodlink.io.readers.cells import counting_names


def usual_order(names: pa.Array, sides: np.ndarray) -> np.ndarray:
    """By side, length and text, as the nodes of a graph that was read."""
    keys = pa.table({"side": sides, "length": pc.utf8_length(names), "name": names})
    order = pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names])
    return order.to_numpy().astype(np.int64)


def with_extra_nodes(graph: Graph, names: pa.Array, sides: np.ndarray, order: np.ndarray) -> Graph:
    """`names` and `sides` are those of the graph's nodes and then of the extra ones.

    `order` lists them as they are to be numbered. The graph's own nodes keep their order in it,
    so that edges and arcs stay sorted, and all that has a row for each stays right.
    """
    count, own = len(order), graph.num_nodes
    if count == own:
        return graph
    new_ids = np.argsort(order).astype(np.int32)
    as_objects = names.to_numpy(zero_copy_only=False)

    def padded(array: np.ndarray, value: int) -> np.ndarray:
        padding = np.full((count - own, *array.shape[1:]), value, array.dtype)
        return np.concatenate([array, padding])[order]

    def renumbered(links: Any) -> Any:
        return None if links is None else np.hstack([new_ids[links[:, :2]], links[:, 2:]])

    parts: dict[str, Any] = {
        "edges": renumbered(graph.edges),
        "non_links": renumbered(graph.non_links),
        "sides": None if graph.sides is None else sides[order].astype(bool),
        "signals": None if graph.signals is None else padded(graph.signals, 0),
        # No graphon drew the extra nodes.
        "positions": None,
    }
    if graph.names is not None or not names.take(order).equals(counting_names(count)):
        parts["names"] = as_objects[order]
    if graph.labels is not None:
        labels = np.concatenate([graph.labels, as_objects[own:]])
        if all(isinstance(label, Integral) for label in graph.labels):
            labels[own:] = [_as_number(name) for name in labels[own:]]
        parts["labels"] = labels[order]
    if (arcs := graph.arcs) is not None:
        require_few_enough(count, arcs.num_relations)
        parts["arcs"] = replace(
            arcs,
            rows=renumbered(arcs.rows),
            non_links=renumbered(arcs.non_links),
            kinds=padded(arcs.kinds, -1 if arcs.kinds.any() else 0),
        )
    return replace(graph, num_nodes=count, **parts)


def without_node_table(graph: Graph) -> Graph:
    """The graph as its edges' source has it."""
    if graph.attributes is None:
        return graph
    if graph.attributes.is_extra.any():
        graph = graph.subgraph(np.flatnonzero(~graph.attributes.is_extra))
    if (arcs := graph.arcs) is not None and arcs.kinds.any() and graph.sides is None:
        arcs = replace(arcs, kinds=np.where(graph.degrees > 0, arcs.kinds, np.int32(-1)))
    return replace(graph, arcs=arcs, attributes=None, display_names=None, node_kinds=None)


def _as_number(name: str) -> int | str:
    return int(name) if name.isdecimal() and len(name) < 100 and str(int(name)) == name else name
