"""Graphs that are already Python objects. Their libraries are known by shape, and not imported."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from oodlink.graph import Graph
from oodlink.graph.pairs import as_pairs
from oodlink.io.readers.cells import counting_names, text_of, texts, values_as_text
from oodlink.io.readers.edge_list import EdgeList, NodeData
from oodlink.io.readers.formats.declared_nodes import networkx_edges
from oodlink.io.readers.formats.matrices import (
    frame_matrix_edges,
    has_same_labels_twice,
    matrix_edges,
)
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_node_count
from oodlink.io.readers.tables.records import (
    array_table,
    arrays_table,
    frame_columns,
    frame_table,
    records_table,
)
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError


def read_object(source: Any, request: Request) -> EdgeList | Table:
    report = request.report
    is_adjacency = (request.options.format or "").lower() == "adjacency"
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        report.format = "pandas"
        if is_adjacency:
            return frame_matrix_edges(source, request)
        if request.options.columns is None and has_same_labels_twice(source):
            raise InputError(
                "it looks like an adjacency matrix, not a list of edges. Read it with "
                'format="adjacency".'
            )
        return frame_table(source)
    if hasattr(source, "is_multigraph") and hasattr(source, "adjacency"):
        report.format = "networkx"
        return networkx_edges(source, request)
    if hasattr(source, "tocoo"):
        report.format = "scipy"
        return matrix_edges(source, 0, request)
    if hasattr(source, "canonical_etypes"):
        report.format = "dgl"
        if len(source.ntypes) > 1 or len(source.etypes) > 1:
            counts = {kind: source.num_nodes(kind) for kind in source.ntypes}
            ends = {t: source.edges(etype=t) for t in source.canonical_etypes}
            return _typed_edges(counts, ends, {kind: source.nodes[kind].data for kind in counts})
        edges = _tensor_edges(source.edges(), source.num_nodes(), dict(source.edata), request)
        return replace(edges, node_data=_node_data(edges.names, source.ndata))
    if hasattr(source, "edge_types") or hasattr(source, "edge_index"):
        report.format = "pyg"
        if hasattr(source, "edge_types"):
            counts = {kind: source[kind].num_nodes for kind in source.node_types}
            ends = {t: source[t].edge_index for t in source.edge_types}
            return _typed_edges(counts, ends, {kind: _of_nodes(source[kind]) for kind in counts})
        if source.edge_index is None:
            raise InputError("it has no edges: its edge_index is None.")
        options = request.options
        chosen = (
            options.weight_column,
            options.time_column,
            options.label_column,
            options.relation_column,
        )
        keys = "edge_weight", "edge_time", "time", "edge_type", *chosen
        values = {key: getattr(source, key, None) for key in keys if key}
        edges = _tensor_edges(source.edge_index, source.num_nodes, values, request)
        return replace(edges, node_data=_node_data(edges.names, _of_nodes(source)))
    report.format = "pairs"
    if hasattr(source, "__array__"):
        array = _array(source)
        is_square = array.ndim == 2 and len(array) == array.shape[1] > 2
        is_matrix = is_square and array.dtype.kind in "biuf" and request.known_names is None
        if is_adjacency or (is_matrix and (len(array) > 3 or not array.diagonal().any())):
            report.format = "matrix"
            return matrix_edges(array, 0, request)
        return array_table(array) if array.ndim != 1 else records_table(list(array))
    if isinstance(source, Iterable) and not isinstance(source, Mapping | bytes):
        return records_table(list(source))
    raise InputError(
        "it is not a path, a list of pairs, a DataFrame, a sparse matrix, or a NetworkX, DGL or "
        "PyG graph."
    )


def _tensor_edges(ends: Any, count: int, values: dict[str, Any], request: Request) -> EdgeList:
    require_node_count(count)
    pairs = as_pairs(np.column_stack([_array(end) for end in ends]), count, "Its edges")
    arrays = {
        name: _array(value).ravel()
        for name, value in values.items()
        if tuple(getattr(value, "shape", ())) in ((len(pairs),), (len(pairs), 1))
    }
    column = cache(lambda k: values_as_text(list(arrays.values())[k]))
    table = Table(list(arrays), len(arrays), len(pairs), column, "edge {}".format)
    return EdgeList(counting_names(count), pairs).with_values(table, request)


def _array(values: Any) -> np.ndarray:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def _of_nodes(store: Any) -> dict[str, Any]:
    """What a PyG graph, or one of its types of node, holds for each node."""
    keys = store.node_attrs() if hasattr(store, "node_attrs") else ["x"]
    return {key: value for key in keys if (value := getattr(store, key, None)) is not None}


def _node_data(names: pa.Array, arrays: Mapping[str, Any], suffix: str = "") -> NodeData:
    """Without the masks of a data set's split, and DGL's own numbering."""
    kept = {
        f"{key}{suffix}": array
        for key, array in arrays.items()
        if not (key.startswith("_") or key.endswith("_mask"))
    }
    return ((names, arrays_table(kept, len(names))),) if kept else ()


def _typed_edges(
    counts: dict[str, int], ends: dict[tuple[str, str, str], Any], arrays: dict[str, Any]
) -> EdgeList:
    """Node 3 of the type `drug` is named `drug::3`, if there are other types."""
    require_node_count(sum(counts.values()))
    firsts = dict(zip(counts, np.cumsum([0, *counts.values()]).tolist(), strict=False))
    names = [
        f"{kind}::" * (len(counts) > 1) + str(k) for kind, n in counts.items() for k in range(n)
    ]
    verbs = [verb for _, verb, _ in ends]
    relations = [t[1] if verbs.count(t[1]) == 1 else "::".join(t) for t in ends]
    parts = [
        np.column_stack([_array(end) for end in own]) + np.array([firsts[source], firsts[target]])
        for (source, _, target), own in ends.items()
    ]
    pairs = as_pairs(np.concatenate([np.empty((0, 2), int), *parts]), len(names), "Its edges")
    of_rows = np.repeat(np.array(relations, object), [len(part) for part in parts])
    edges = EdgeList(texts(names), pairs, is_directed=True, relations=of_rows)
    own = (
        _node_data(edges.names.slice(firsts[k], n), arrays[k], f" ({k})") for k, n in counts.items()
    )
    return replace(edges, node_data=tuple(chain.from_iterable(own)))


def is_iterable_of_rows(source: Any) -> bool:
    """As opposed to a path, an array, a table or another library's graph."""
    marks = "__array__", "iloc", "is_multigraph", "tocoo", "edge_types", "edge_index"
    is_other = isinstance(source, str | Mapping | bytes) or any(hasattr(source, m) for m in marks)
    return isinstance(source, Iterable) and not (is_other or hasattr(source, "canonical_etypes"))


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
        return [frame_columns(source)[k].drop_duplicates().tolist() for k in columns]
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
