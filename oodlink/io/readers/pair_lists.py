"""Reading pairs of a graph's nodes: to score, to explain, to leave out, or as negatives."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn
from warnings import warn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.graph import Graph, is_of_senders
from oodlink.graph.links import distinct_links, links_of
from oodlink.io.readers.cells import numbered, shown, text_of, texts
from oodlink.io.readers.known_names import graph_request, node_names, respeller
from oodlink.io.readers.link_lists import LinkColumns, link_columns, not_a_relation, relation_ids
from oodlink.io.readers.options import ReadOptions
from oodlink.io.readers.readable_names import ReadableNames
from oodlink.io.readers.report import ReadReport, Request
from oodlink.io.readers.sources import naming_faults, open_source, source_name
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError, OodlinkWarning


def read_pairs(source: Any, graph: Graph, options: ReadOptions | None = None) -> np.ndarray:
    """Read links as rows of ids. Their order, orientation and repeats are kept."""
    request = pair_request(graph, options)
    with naming_faults(source):
        table = open_pairs(source, request)
        columns = link_columns(table, graph, request)
        pairs = link_ids(table, columns, graph, table.column)
        require_links(table, columns, pairs, graph, request.report)
        warn_of_shared_names(pairs, graph, request.report)
    request.report.raise_warnings()
    return pairs


def read_exclusions(
    source: Any, graph: Graph, options: ReadOptions | None = None, is_one_of_many: bool = False
) -> np.ndarray:
    """Read the pairs that must never be predicted, as sorted, distinct rows of ids.

    A record of what was tested outlives any one graph, so rows that could not be a link of this
    one are skipped with a warning. If all rows are such, it is the wrong file and is refused,
    unless it is one of many. A row without a relation leaves out its pair in every relation.
    """
    request = pair_request(graph, options)
    report = request.report
    with naming_faults(source):
        table = open_table(source, request)
        if table.length == 0:
            message = f"There are no pairs in {source_name(source)}, so nothing is excluded."
            if not is_one_of_many:
                warn(message, OodlinkWarning, stacklevel=2)
            return links_of(graph)[:0]
        columns = link_columns(table, graph, request)
        pairs = link_ids(table, columns, graph, table.column, needs_relation=False)
        if not (is_possible := can_be_linked(pairs, graph)).all():
            row = int(is_possible.argmin())
            known = node_names(graph).to_pylist()
            example = f"{table.place(row)} {row_fault(table, columns, pairs, row, graph, known)}"
            if not (is_possible.any() or is_one_of_many):
                fix = " If other columns hold the pairs, name them with --columns."
                raise InputError(
                    f"no row could be a link of the graph: {example}{fix * (table.width > 2)}"
                )
            # Whether a first row of unknown names is a header makes no difference here.
            report.warnings = [doubt for doubt in report.warnings if "--header" not in doubt]
            report.warnings.append(
                f"Skipped {int((~is_possible).sum()):,} of the {table.length:,} rows of "
                f"{source_name(source)} that could not be links of the graph: {example}"
            )
        pairs = pairs[is_possible]
        warn_of_shared_names(pairs, graph, report)
    report.raise_warnings()
    if graph.arcs is not None and columns.relation is None:
        pairs = pairs.repeat(count := graph.arcs.num_relations, axis=0)
        pairs[:, 2] = np.arange(len(pairs)) % count
        # A disease and a drug can only mean a link from the drug.
        pairs = np.where(graph.arcs.keep_to_kinds(pairs)[:, None], pairs, pairs[:, [1, 0, 2]])
    return distinct_links(graph, pairs)


def find_pair(graph: Graph, a: str, b: str) -> tuple[int, int]:
    """The ids of two named nodes. If both names are on both sides, `a` is of the first side."""
    names = node_names(graph)
    columns = [texts([text_of(name)]) for name in (a, b)]
    pairs = node_ids(columns, names, graph.sides, graph.arcs is not None, ReadableNames(graph))
    if not can_be_linked(pairs, graph)[0]:
        raise InputError(f"The request {_fault(pairs, columns, 0, graph, names.to_pylist())}")
    return int(pairs[0, 0]), int(pairs[0, 1])


def pair_request(graph: Graph, options: ReadOptions | None) -> Request:
    return graph_request(graph, options, *ReadableNames(graph).all())


def open_pairs(source: Any, request: Request) -> Table:
    if (table := open_table(source, request)).length == 0:
        raise InputError("it has no pairs.")
    return table


def open_table(source: Any, request: Request) -> Table:
    table = open_source(source, request)
    if not isinstance(table, Table):
        raise InputError(f"pairs must come as a table, but this is {request.report.format}.")
    return table


def link_ids(
    table: Table,
    columns: LinkColumns,
    graph: Graph,
    cells: Callable[[int], pa.Array],
    needs_relation: bool = True,
) -> np.ndarray:
    """A row of ids for each of the table's, with -1 where a name is unknown."""
    names, arcs = node_names(graph), graph.arcs
    ends = list(map(cells, columns.ends))
    pairs = node_ids(ends, names, graph.sides, arcs is not None, ReadableNames(graph))
    if arcs is None:
        return pairs
    if columns.relation is not None:
        return np.column_stack([pairs, relation_ids(table.column(columns.relation), graph)])
    if needs_relation and arcs.num_relations > 1:
        raise InputError(
            "the graph has relations, so each row needs three cells: source, relation and target."
        )
    return np.pad(pairs, ((0, 0), (0, 1)))


def require_links(
    table: Table, columns: LinkColumns, pairs: np.ndarray, graph: Graph, report: ReadReport
) -> None:
    """Refuse the first row that could not be a link of the graph."""
    if (pairs < 0).any():
        for k in columns.ends:
            # An empty cell has a message of its own.
            table.names(k)
        _refuse_unknown(table, columns, pairs, graph, report)
    if not (is_possible := can_be_linked(pairs, graph)).all():
        row = int(is_possible.argmin())
        raise InputError(f"{table.place(row)} {row_fault(table, columns, pairs, row, graph, ())}")


def row_fault(
    table: Table,
    columns: LinkColumns,
    links: np.ndarray,
    row: int,
    graph: Graph,
    known: Collection[str],
) -> str:
    """Why a row cannot be a link, as the rest of a sentence that starts with its place."""
    if columns.relation is not None and links[row, 2] < 0 <= links[row, :2].min():
        return not_a_relation(table.column(columns.relation)[row].as_py(), graph)
    return _fault(links[:, :2], list(map(table.column, columns.ends)), row, graph, known)


def node_ids(
    columns: list[pa.Array],
    names: pa.Array,
    sides: np.ndarray | None,
    each_apart: bool = False,
    readable: ReadableNames | None = None,
) -> np.ndarray:
    """-1 where a name is unknown. Unless `each_apart`, a pair may start on the second side."""
    spellings = [names]
    if not all(pc.all(pc.is_in(column, names)).as_py() for column in columns):
        if readable is not None and readable.usable is not None:
            spellings.append(readable.usable)
        respell = respeller(dict.fromkeys(pa.concat_arrays(spellings).drop_null().to_pylist()))
        columns = [texts(map(respell, d.to_pylist())).take(i) for d, i in map(numbered, columns)]

    def among(nodes: np.ndarray) -> np.ndarray:
        known = pa.concat_arrays([each.take(nodes) for each in spellings])
        found = [pc.index_in(column, known).fill_null(-1) for column in columns]
        ids = np.append(np.tile(nodes, len(spellings)), -1).astype(np.int32)
        return ids[np.column_stack(found)]

    if sides is None:
        return among(np.arange(len(names)))
    left, right = among(np.flatnonzero(~sides)), among(np.flatnonzero(sides))
    as_given = np.column_stack([left[:, 0], right[:, 1]])
    if each_apart:
        return np.where(as_given >= 0, as_given, np.maximum(left, right))
    turned = np.column_stack([right[:, 0], left[:, 1]])
    pairs = np.where((turned >= 0).all(axis=1, keepdims=True), turned, np.maximum(left, right))
    return np.where((as_given >= 0).all(axis=1, keepdims=True), as_given, pairs)


def can_be_linked(pairs: np.ndarray, graph: Graph) -> np.ndarray:
    ends = pairs[:, :2].T if graph.sides is None else graph.sides[pairs[:, :2].T]
    is_loop = is_of_senders(graph) and np.ptp(pairs, axis=1) == graph.num_nodes // 2
    return (pairs >= 0).all(axis=1) & (ends[0] != ends[1]) & np.logical_not(is_loop)


def _fault(
    pairs: np.ndarray, columns: list[pa.Array], row: int, graph: Graph, known: Collection[str]
) -> str:
    first, second = (column[row].as_py() for column in columns)
    if pairs[row].min() < 0:
        readable = ReadableNames(graph)
        return readable.fault(first if pairs[row, 0] < 0 else second, [*known, *readable.all()])
    return unlinkable(pairs[row].tolist(), first, second)


def unlinkable(ids: Sequence[int], first: str, second: str) -> str:
    """Why two known nodes cannot be linked, as the rest of a sentence."""
    if ids[0] == ids[1] or first == second:
        return f"pairs {shown(first)} with itself."
    return (
        f"pairs two nodes of one side, {shown(first)} and {shown(second)}, and a bipartite graph "
        "has no such links."
    )


def warn_of_shared_names(pairs: np.ndarray, graph: Graph, report: ReadReport) -> None:
    if (
        graph.sides is not None
        and graph.names is not None
        and report.columns
        and not is_of_senders(graph)
    ):
        on_both = set(graph.names[graph.sides]) & set(graph.names[~graph.sides])
        if on_both and any(on_both.issuperset(pair) for pair in graph.names[pairs[:, :2]]):
            report.warnings.append(
                f"Some names are on both sides, so the pairs' column {report.columns[0]} was taken "
                "as the side of the graph's first column. Exchange the columns if it is not."
            )


def _refuse_unknown(
    table: Table, columns: LinkColumns, pairs: np.ndarray, graph: Graph, report: ReadReport
) -> NoReturn:
    is_unknown = (pairs < 0).any(axis=1)
    row = int(is_unknown.argmax())
    known = node_names(graph).to_pylist()
    message = f"{table.place(row)} {row_fault(table, columns, pairs, row, graph, known)}"
    if row == 0 and (pairs[0, :2] < 0).all() and report.header is False:
        message += " If that row names the columns, use --header."
    if is_unknown.sum() > 1:
        message += f" In all, {is_unknown.sum():,} rows have an unknown name."
    raise InputError(message)
