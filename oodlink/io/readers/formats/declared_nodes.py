"""Builds an edge list from a format that declares its nodes and attributes, such as GraphML."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from oodlink.io.readers.cells import shown, text_of, texts
from oodlink.io.readers.edge_list import EdgeList, NodeData
from oodlink.io.readers.report import ReadReport, Request
from oodlink.io.readers.tables.records import records_table
from oodlink.utils.errors import InputError

Attributes = Mapping[str, Any]


def declared_edges(
    nodes: Mapping[Any, Attributes],
    edges: Sequence[tuple[Hashable, Hashable, Attributes]],
    request: Request,
    is_directed: bool | None,
    has_labels: bool = True,
) -> EdgeList:
    """`is_directed` is None if the source does not say."""
    names = texts(map(text_of, nodes))
    if has_labels:
        labels = [text_of(node.get("label", node.get("name"))) for node in nodes.values()]
        names = labels_or_ids(labels, names, request.report)
    if len(set(names.to_pylist()) - {""}) < len(names):
        raise InputError("two of its nodes have the same name as text, or one has none.")
    position = {node: k for k, node in enumerate(nodes)}
    try:
        pairs = np.array([(position[i], position[j]) for i, j, _ in edges], np.int32)
    except KeyError as error:
        missing = shown(text_of(error.args[0]))
        raise InputError(f"an edge names the node {missing}, which is not declared.") from None
    sides = _sides(nodes) if request.options.bipartite else None
    found = EdgeList(
        names,
        pairs.reshape(-1, 2),
        sides=sides,
        is_directed=bool(is_directed),
        is_undirected=is_directed is False,
        node_data=_node_data(nodes, names),
    )
    table = records_table([values for _, _, values in edges], lambda k: f"edge {k + 1}")
    ids = [k for k, name in enumerate(table.column_names) if name in ("id", "key", "SUID")]
    return found.with_values(table, request, *ids)


def _node_data(nodes: Mapping[Any, Attributes], names: pa.Array) -> NodeData:
    table = records_table(list(nodes.values()), lambda k: f"node {k + 1}")
    return ((names, table),) if table.header else ()


def networkx_edges(graph: Any, request: Request) -> EdgeList:
    edges = list(graph.edges(data=True))
    if graph.is_multigraph():
        keyed, options = list(graph.edges(keys=True, data=True)), request.options
        keys = {key for _, _, key, _ in keyed}
        are_named = len(keys) > 1 and all(isinstance(key, str) for key in keys)
        if options.relation_column == "key" or (are_named and options.is_triples):
            edges = [(i, j, {**values, "key": key}) for i, j, key, values in keyed]
        elif are_named and not options.has_relations:
            request.report.holds["relations"] = f"{len(keys):,} types of link in its keys"
            request.report.would_keep["relations"] = ["--relation-column", "key"]
    return declared_edges(graph.nodes, edges, request, graph.is_directed(), has_labels=False)


def labels_or_ids(labels: list[str], ids: pa.Array, report: ReadReport) -> pa.Array:
    if len(set(labels) - {""}) == len(ids):
        report.notes.append("Nodes are named by their labels.")
        return texts(labels)
    why = ", since their labels repeat or some lack one" if any(labels) else ""
    report.notes.append(f"Nodes are named by their ids{why}.")
    return ids


def _sides(nodes: Mapping[Any, Attributes]) -> np.ndarray | None:
    """NetworkX keeps a node's side in the attribute `bipartite`, and igraph in `type`."""
    for key in ("bipartite", "type"):
        values = [text_of(node.get(key)) for node in nodes.values()]
        if len(set(values)) == 2 and all(values):
            return np.array(values) == max(values)
    return None
