"""Reading queries such as `aspirin, treats, ?`, which ask for the other end of a link."""

from typing import Any, NamedTuple

import numpy as np

from oodlink.graph import Graph
from oodlink.io.readers.cells import is_empty, matches
from oodlink.io.readers.known_names import graph_request, node_names
from oodlink.io.readers.link_lists import link_columns, not_a_relation, relation_ids
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.pair_lists import node_ids, open_table
from oodlink.io.readers.readable_names import ReadableNames
from oodlink.io.readers.sources import naming_faults
from oodlink.io.readers.tables.table import Rows, Table
from oodlink.utils.errors import InputError

ANY_RELATION, _UNKNOWN = -1, -2


class Queries(NamedTuple):
    """For each query: its row's number from 1, the node that it gives, and its relation.

    Attributes:
        asks_for_source: Whether that node is the target.
    """

    numbers: np.ndarray
    nodes: np.ndarray
    relations: np.ndarray
    asks_for_source: np.ndarray


def read_queries(
    source: Any, graph: Graph, options: ReadOptions | None = None, skip_unknown: bool = False
) -> Queries:
    """The table has `source, relation, target` or `source, target`, with `?` for one end."""
    names, readable = node_names(graph), ReadableNames(graph)
    request = graph_request(graph, options, "?", *readable.all())
    known = request.known_names or ()
    with naming_faults(source):
        table = open_table(source, request)
        if table.rows is not None and table.header is None and table.length > 1:
            # Whatever its words, a first row that asks nothing and names no node is a header.
            first = [table.first(k) for k in range(table.width)]
            if not any(cell in known for cell in first):
                table = _below(first, table.rows)
        if table.length == 0:
            raise InputError("it has no queries.")
        has_middle = table.width == 3 and "?" not in table.sample(1)
        if has_middle and not (graph.arcs and graph.arcs.relations) and table.first(1) not in known:
            raise InputError(
                "its queries have relations, and the graph has none. Read the graph with "
                "--relation-column or --format triples, or keep only source and target."
            )
        ends, relation = link_columns(table, graph, request)
        columns = [table.column(k) for k in ends]
        is_asked = np.column_stack([matches(column, r"^\?$") for column in columns])
        if (is_odd := is_asked.sum(axis=1) != 1).any():
            raise InputError(
                f"{table.place(int(is_odd.argmax()))} must have ? at exactly one end, as in "
                "aspirin,treats,? or ?,treats,gout."
            )
        # On two sides, each column has the names of its own side.
        nodes = node_ids(columns, names, graph.sides, each_apart=True, readable=readable)[~is_asked]
        relations = np.full(table.length, ANY_RELATION)
        if relation is not None:
            cells = table.column(relation)
            is_any = matches(cells, r"^\?$") | is_empty(cells)
            relations = np.where(is_any, ANY_RELATION, relation_ids(cells, graph))
            relations[(relations < 0) & ~is_any] = _UNKNOWN
        is_known = (nodes >= 0) & (relations != _UNKNOWN)

        def fault(row: int) -> str:
            if nodes[row] < 0:
                name = columns[int(is_asked[row, 0])][row].as_py()
                spellings = [*names.to_pylist(), *readable.all()]
                return f"{table.place(row)} {readable.fault(name, spellings)}"
            return f"{table.place(row)} {not_a_relation(cells[row].as_py(), graph)}"

        if len(unknown := np.flatnonzero(~is_known).tolist()):
            count = f"{len(unknown):,} of the {table.length:,} queries"
            if not (skip_unknown and is_known.any()):
                more = f" In all, {count} have an unknown name." * (len(unknown) > 1)
                fix = " To answer the others, use --skip-unknown." * bool(is_known.any())
                raise InputError(f"{fault(unknown[0])}{more}{fix}")
            faults = " ".join(text[0].upper() + text[1:] for text in map(fault, unknown[:10]))
            request.report.warnings.append(f"Skipped {count}. {faults}")
    request.report.raise_warnings()
    rows = np.flatnonzero(is_known)
    return Queries(rows + 1, nodes[rows], relations[rows], is_asked[rows, 0])


def _below(header: list[str], rows: Rows) -> Table:
    body = rows.select(slice(1, None))
    return Table(header, len(header), len(body), body.column, body.place, body)
