"""Joins node tables to a graph."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.graph import Graph
from oodlink.graph.attributes import Attributes
from oodlink.io.readers.attributes.cells import is_matrix, with_gaps
from oodlink.io.readers.attributes.choosing import IGNORE, Choices, choose_columns
from oodlink.io.readers.attributes.columns import encoded_table
from oodlink.io.readers.attributes.extra_nodes import (
    usual_order,
    with_extra_nodes,
    without_node_table,
)
from oodlink.io.readers.attributes.fields import fields_of, merged
from oodlink.io.readers.attributes.groups import agreed, completed, places_in, sides_of
from oodlink.io.readers.attributes.ids import Names, find_ids
from oodlink.io.readers.attributes.opening import NodeRows, naming_table, open_tables
from oodlink.io.readers.attributes.report import TableReport
from oodlink.io.readers.cells import mask, matches, numbered, shown, text_column
from oodlink.io.readers.edge_list import NodeData
from oodlink.io.readers.known_names import node_names
from oodlink.io.readers.report import ReadReport, Request
from oodlink.utils.errors import InputError
from oodlink.utils.wording import counted


@dataclass
class _Matched:
    """One table, with a value for each of its rows in every array.

    Attributes:
        sides: The side of the row's node, or -1 if that is unclear. 0 in a graph without sides.
        nodes: Its node, counting on from the graph's to the extra ones. -1 if the row is left out.
    """

    rows: NodeRows
    chosen: Choices
    ids: pa.Array
    sides: np.ndarray
    nodes: np.ndarray
    display_names: pa.Array | None
    node_kinds: pa.Array | None


def with_attributes(graph: Graph, tables: Any, node_data: NodeData, request: Request) -> Graph:
    """`tables` is what `read_graph` takes as attributes. They replace any that the graph has."""
    options, report = request.options, request.report
    own = report.node_table = TableReport()
    graph = without_node_table(graph)
    kinds = graph.arcs.kinds if graph.arcs and graph.arcs.kinds.any() else None
    sides = np.zeros(graph.num_nodes, np.int64) if graph.sides is None else graph.sides.astype(int)
    array = node_names(graph)
    known = set(array.to_pylist() if graph.names is None else graph.names)
    names = Names(array, known, sides if kinds is None or sides.any() else kinds)
    opened = open_tables(tables, node_data, known, request)
    matched = []
    for k, (rows, chosen) in enumerate(zip(opened, choose_columns(opened, options), strict=True)):
        with naming_table(rows.source):
            turn = k if len(opened) == 2 else None
            matched.append(_match(rows, chosen, turn, graph.sides is not None, names, own, request))
    all_names, all_sides = _number_extra_nodes(matched, array, sides)
    has_row = np.zeros(len(all_names), bool)
    for table in matched:
        with naming_table(table.rows.source):
            own.repeated_rows += _drop_repeats(table)
        has_row[table.nodes[table.nodes >= 0]] = True
    count = graph.num_nodes
    own.matched, own.only_in_table = int(has_row[:count].sum()), len(all_names) - count
    own.without_row = count - own.matched
    # A node of another side has no need of a row: user 30 is no misspelling of film 30.
    lacks_row = ~has_row[:count] & np.isin(sides, all_sides[count:])
    _warn_of_spelling(all_names[count:], array, lacks_row, report)

    order = usual_order(all_names, all_sides)
    table_rows = np.full(len(order), has_row.sum(), np.int32)
    table_rows[order[has_row[order]]] = np.arange(has_row.sum())
    if (np.diff(order[order < count]) < 0).any():
        # A graph that was built in another order keeps its ids.
        order = np.concatenate([np.arange(count), order[order >= count]])
    graph = with_extra_nodes(graph, all_names, all_sides, order)
    if kinds is not None:
        graph = _with_kinds(graph, matched, order, has_row, report)
    texts = {part: _of_nodes(matched, part, order) for part in ("display_names", "node_kinds")}

    missing = options.attribute_missing or ()
    fields = merged(
        [
            field
            for t in matched
            for field in fields_of(t.rows, t.chosen, np.append(table_rows, -1)[t.nodes], missing)
        ]
    )
    pa.default_memory_pool().release_unused()
    encoded = encoded_table(fields, int(has_row.sum()) + 1, own, request)
    pa.default_memory_pool().release_unused()
    attributes = Attributes(encoded, table_rows[order], order >= count)
    return replace(graph, attributes=attributes, **texts)


def _match(
    rows: NodeRows,
    chosen: Choices,
    turn: int | None,
    has_sides: bool,
    names: Names,
    own: TableReport,
    request: Request,
) -> _Matched:
    report, missing = request.report, request.options.attribute_missing or ()
    ids, chosen.id, how = find_ids(rows, chosen.id, names, report)
    if any(k is not None and is_matrix(rows.columns[k]) for k in (chosen.name, chosen.kind)):
        raise InputError("a matrix cannot be the --name-column or the --kind-column.")
    shown_names = None if chosen.name is None else text_column(rows.columns[chosen.name])
    kinds = (
        None if chosen.kind is None else text_column(with_gaps(rows.columns[chosen.kind], missing))
    )
    if has_sides:
        title = "" if chosen.id is None else rows.table.column_names[chosen.id]
        sides, why = sides_of(rows, ids, title, kinds, turn, names, report)
        how, nodes = how + why, np.full(len(ids), -1)
        for side in (0, 1):
            of_side = np.flatnonzero(names.groups == side)
            places = places_in(ids.filter(sides == side), names.array.take(of_side))
            nodes[sides == side] = np.append(of_side, -1)[places]
        if (is_unsure := sides < 0).any():
            report.warnings.append(
                f"{counted(int(is_unsure.sum()), 'row')} of the node table, such as "
                f"{shown(ids[int(is_unsure.argmax())].as_py())}, left out: nothing says which side "
                "they are on. Give a --kind-column whose kinds the linked nodes have too."
            )
    else:
        nodes = places_in(ids, names.array).astype(np.int64)
        sides = np.zeros_like(nodes)
    if f"by {how}" not in own.matched_by:
        own.matched_by.append(f"by {how}")
    return _Matched(rows, chosen, ids, sides, nodes, shown_names, kinds)


def _number_extra_nodes(
    matched: list[_Matched], names: pa.Array, sides: np.ndarray
) -> tuple[pa.Array, np.ndarray]:
    """Fill in `nodes`. Returns the names and sides of the graph's nodes and of the extra ones."""
    places = [np.flatnonzero((t.nodes < 0) & (t.sides >= 0)) for t in matched]
    distinct, codes = numbered(*(t.ids.take(p) for t, p in zip(matched, places, strict=True)))
    own_sides = np.concatenate([t.sides[p] for t, p in zip(matched, places, strict=True)])
    keys, extras = np.unique(2 * codes.astype(np.int64) + own_sides, return_inverse=True)
    parts = np.split(len(names) + extras, np.cumsum(list(map(len, places)))[:-1])
    for table, own, nodes in zip(matched, places, parts, strict=True):
        table.nodes[own] = nodes
    return pa.concat_arrays([names, distinct.take(keys // 2)]), np.append(sides, keys % 2)


def _drop_repeats(table: _Matched) -> int:
    """Leave out each row that says the same as an earlier one of its node. Returns how many."""
    _, firsts, inverse = np.unique(table.nodes, return_index=True, return_inverse=True)
    later = np.flatnonzero((firsts[inverse] != np.arange(len(inverse))) & (table.nodes >= 0))
    earlier, chosen, rows = firsts[inverse[later]], table.chosen, table.rows
    for k, cells in enumerate(rows.columns if len(later) else ()):
        is_attribute = k in chosen.columns and chosen.types.get(k) != IGNORE
        if k == chosen.id or not (is_attribute or k in (chosen.name, chosen.kind)):
            continue
        if is_matrix(cells):
            differs = (cells[earlier] != cells[later]).sum(axis=1) > 0
        else:
            both = (text_column(with_gaps(cells.take(own), ())) for own in (earlier, later))
            differs = mask(pc.not_equal(*both))
        if differs.any():
            first, second = (int(own[differs.argmax()]) for own in (earlier, later))
            raise InputError(
                f"{shown(table.ids[first].as_py())} is on {rows.table.place(first)} and on "
                f"{rows.table.place(second)}, with different values in {shown(rows.titles[k])}. "
                "Give each node one row. Several values can share a cell, as in a|b."
            )
    table.nodes[later] = -1
    return len(later)


def _of_nodes(matched: list[_Matched], part: str, order: np.ndarray) -> Any:
    """Each node's text from the first table that has one for it, or None if no table has any."""
    tables = [table for table in matched if getattr(table, part) is not None]
    texts = np.full(len(order), "", object)
    for table in reversed(tables):
        own = getattr(table, part).to_numpy(zero_copy_only=False)
        is_given = (table.nodes >= 0) & (own != "")
        texts[table.nodes[is_given]] = own[is_given]
    return texts[order] if tables else None


def _with_kinds(
    graph: Graph,
    matched: list[_Matched],
    order: np.ndarray,
    has_row: np.ndarray,
    report: ReadReport,
) -> Graph:
    assert graph.arcs is not None
    kinds, new_ids = graph.arcs.kinds.copy(), np.argsort(order)
    if graph.sides is not None:
        kinds = np.where(kinds >= 0, kinds, agreed(kinds, graph.sides)).astype(np.int32)
    for table in matched:
        is_kept, nodes = table.nodes >= 0, new_ids[table.nodes]
        found = completed(np.where(is_kept, kinds[nodes], -1), table.rows, table.node_kinds)
        kinds[nodes[is_kept]] = found[is_kept]
    if (is_unsure := (kinds < 0) & has_row[order]).any():
        why = "Say what kind each is with --kind-column."
        if any(table.node_kinds is not None for table in matched):
            why = "No node of their kind has a link, or its nodes have different relations."
        report.warnings.append(
            f"No link is predicted for {counted(int(is_unsure.sum()), 'node')} of the node table, "
            f"such as {shown(node_names(graph)[int(is_unsure.argmax())].as_py())}, since it is "
            f"unclear which relations they can have. {why}"
        )
    return replace(graph, arcs=replace(graph.arcs, kinds=kinds))


def _warn_of_spelling(
    extras: pa.Array, names: pa.Array, lacks_row: np.ndarray, report: ReadReport
) -> None:
    """A misspelled id, or a total below the table, would pass for a new node."""
    if len(extras) == 0:
        return

    def plain(array: pa.Array) -> pa.Array:
        return pc.replace_substring_regex(pc.utf8_lower(array), r"^0+|\.0$|\s", "")

    lacking = names.filter(lacks_row)
    twins = places_in(plain(extras), plain(lacking))
    if (twins >= 0).any():
        k = int((twins >= 0).argmax())
        report.warnings.append(
            f"{(twins >= 0).sum():,} of the node table's names, such as {shown(extras[k].as_py())}"
            f", were read as new nodes, but look like those of nodes without a row, such as "
            f"{shown(lacking[twins[k]].as_py())}. Spell them as the edges do."
        )
    is_word = ~matches(extras, r"^-?\d+$")
    is_total = matches(extras, r"(?i)^((grand )?(total|sum|summe|gesamt)s?:?|[[:punct:]]+)$")
    if (
        is_odd := is_word if is_word.any() and matches(names, r"^-?\d+$").all() else is_total
    ).any():
        report.warnings.append(
            f"The node table's {shown(extras[int(is_odd.argmax())].as_py())} was read as a new "
            "node. If that row is a total or a note, remove it."
        )
