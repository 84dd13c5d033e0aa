"""Reading pairs of a graph's nodes: the pairs to score, or a user's own negatives."""

from difflib import get_close_matches
from itertools import islice
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.errors import InputError
from oodlink.graph import Graph
from oodlink.readers.cells import counting_names, shown, texts
from oodlink.readers.options import ReadOptions
from oodlink.readers.report import ReadReport
from oodlink.readers.sources import naming_faults, open_source
from oodlink.readers.tables.endpoints import endpoint_columns
from oodlink.readers.tables.table import Request, Table

_NAMES_SEARCHED = 200_000


def read_pairs(source: Any, graph: Graph, options: ReadOptions | None = None) -> np.ndarray:
    """`[rows, 2]` node ids, in the order and orientation given and with any repeats."""
    names = counting_names(graph.num_nodes) if graph.names is None else texts(graph.names)
    known = dict.fromkeys(names.to_pylist())
    request = Request(options or ReadOptions(), ReadReport(), known)
    with naming_faults(source):
        table = open_source(source, request)
        if not isinstance(table, Table):
            raise InputError(f"pairs must come as a table, but this is {request.report.format}.")
        if table.length == 0:
            raise InputError("it has no pairs.")
        columns = [table.names(k) for k in endpoint_columns(table, request)]
        pairs = _node_ids(columns, names, graph.sides)
        if (pairs < 0).any():
            _refuse_unknown(pairs, columns, table, request)
        if (is_loop := pairs[:, 0] == pairs[:, 1]).any():
            row = int(is_loop.argmax())
            name = shown(columns[0][row].as_py())
            raise InputError(f"{table.place(row)} pairs {name} with itself.")
        if graph.sides is not None:
            _check_sides(pairs, graph, table, request.report)
    request.report.raise_warnings()
    return pairs


def _check_sides(pairs: np.ndarray, graph: Graph, table: Table, report: ReadReport) -> None:
    assert graph.sides is not None
    if (is_within := np.equal(*graph.sides[pairs.T])).any():
        raise InputError(
            f"{table.place(int(is_within.argmax()))} pairs two nodes of one side, and a bipartite "
            "graph has no such links."
        )
    if graph.names is not None and report.columns:
        on_both = set(graph.names[graph.sides]) & set(graph.names[~graph.sides])
        if any(on_both.issuperset(pair) for pair in graph.names[pairs]):
            report.warnings.append(
                f"Some names are on both sides, so the pairs' column {report.columns[0]} was taken "
                "as the side of the graph's first column. Exchange the columns if it is not."
            )


def _node_ids(columns: list[pa.Array], names: pa.Array, sides: np.ndarray | None) -> np.ndarray:
    """-1 where a name is unknown."""

    def among(nodes: np.ndarray) -> np.ndarray:
        found = [pc.index_in(column, names.take(nodes)).fill_null(-1) for column in columns]
        return np.append(nodes, -1).astype(np.int32)[np.column_stack(found)]

    if sides is None:
        return among(np.arange(len(names)))
    left, right = among(np.flatnonzero(~sides)), among(np.flatnonzero(sides))
    as_given = np.column_stack([left[:, 0], right[:, 1]])
    turned = np.column_stack([right[:, 0], left[:, 1]])
    pairs = np.where((turned >= 0).all(axis=1, keepdims=True), turned, np.maximum(left, right))
    return np.where((as_given >= 0).all(axis=1, keepdims=True), as_given, pairs)


def _refuse_unknown(
    pairs: np.ndarray, columns: list[pa.Array], table: Table, request: Request
) -> NoReturn:
    row, column = np.argwhere(pairs < 0)[0]
    name, known = columns[column][row].as_py(), request.known_names or ()
    nearest = [other for other in known if other.casefold().lstrip("0") == name.casefold()]
    nearest = nearest or get_close_matches(name, list(islice(known, _NAMES_SEARCHED)), n=1)
    message = f"{table.place(row)} names {shown(name)}, which is not a node of the graph."
    if nearest:
        message += f" Did you mean {shown(nearest[0])}?"
    if row == 0 and (pairs[0] < 0).all() and request.report.header is False:
        message += " If that row names the columns, use --header."
    if (count := int((pairs < 0).any(axis=1).sum())) > 1:
        message += f" In all, {count:,} rows have an unknown name."
    raise InputError(message)
