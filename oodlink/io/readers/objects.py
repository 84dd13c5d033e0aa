"""Graphs that are already Python objects. Their libraries are known by shape, and not imported."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from oodlink.graph.pairs import as_pairs
from oodlink.io.readers.cells import counting_names
from oodlink.io.readers.declared_nodes import declared_edges
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.matrices import matrix_edges
from oodlink.io.readers.named_matrices import frame_matrix_edges, has_same_labels_twice
from oodlink.io.readers.request import Request
from oodlink.io.readers.size_limits import require_node_count
from oodlink.io.readers.tables.edges import weights_and_times
from oodlink.io.readers.tables.records import (
    array_table,
    frame_table,
    records_table,
    values_as_text,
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
        return declared_edges(source.nodes, list(source.edges(data=True)), request, False)
    if hasattr(source, "tocoo"):
        report.format = "scipy"
        return matrix_edges(source, 0, request)
    if hasattr(source, "canonical_etypes"):
        report.format = "dgl"
        _require_one_type(len(source.ntypes) == len(source.etypes) == 1)
        return _tensor_edges(source.edges(), source.num_nodes(), dict(source.edata), request)
    if hasattr(source, "edge_types") or hasattr(source, "edge_index"):
        report.format = "pyg"
        _require_one_type(not hasattr(source, "edge_types"))
        if source.edge_index is None:
            raise InputError("it has no edges: its edge_index is None.")
        options = request.options
        keys = ("edge_weight", "edge_time", "time", options.weight_column, options.time_column)
        values = {key: getattr(source, key, None) for key in keys if key}
        return _tensor_edges(source.edge_index, source.num_nodes, values, request)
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
    columns = list(arrays.values())
    table = Table(
        list(arrays),
        len(arrays),
        len(pairs),
        lambda k: values_as_text(columns[k]),
        lambda k: f"edge {k}",
    )
    return EdgeList(counting_names(count), pairs, *weights_and_times(table, request))


def _array(values: Any) -> np.ndarray:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


def _require_one_type(holds: bool) -> None:
    if not holds:
        raise InputError("it has several types of node or edge. Pass the edges of one type.")


def is_iterable_of_rows(source: Any) -> bool:
    """As opposed to a path, an array, a table or another library's graph."""
    marks = "__array__", "iloc", "is_multigraph", "tocoo", "edge_types", "edge_index"
    is_other = isinstance(source, str | Mapping | bytes) or any(hasattr(source, m) for m in marks)
    return isinstance(source, Iterable) and not (is_other or hasattr(source, "canonical_etypes"))
