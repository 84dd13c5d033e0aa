"""Reading a directed or typed graph's links from a list: to score, to leave out or to test on."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from oodlink.graph import Graph
from oodlink.io.readers.cells import listed, matches, numbered, shown
from oodlink.io.readers.known_names import nearest_name, respeller
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.column_names import names_a_relation, names_a_weight
from oodlink.io.readers.rules.endpoints import (
    endpoint_columns,
    is_row_id,
    named_ends,
    triple_columns,
)
from oodlink.io.readers.rules.weights import NEGATIVE, POSITIVE, SIGN_WORD, sign_columns
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError, require_known

_COLUMNS_SEARCHED = 12


class LinkColumns(NamedTuple):
    """The places of a list's two endpoints, and of its relation if it has one."""

    ends: tuple[int, int]
    relation: int | None


def relation_named(graph: Graph, name: Any) -> int:
    if graph.arcs is None or graph.arcs.relations is None:
        raise InputError(
            f"The graph has no relations, and so none called {name!r}. Read it with "
            "--relation-column, --format triples or --signed."
        )
    require_known("relation", str(name), graph.arcs.relations)
    return graph.arcs.relations.index(str(name))


def link_columns(table: Table, graph: Graph, request: Request) -> LinkColumns:
    options, header, arcs = request.options, table.column_names, graph.arcs
    if arcs is None or arcs.relations is None or table.width < 3:
        return LinkColumns(endpoint_columns(table, request), None)
    free = [k for k in range(min(table.width, _COLUMNS_SEARCHED)) if not is_row_id(table, k)]
    ends = [table.find(name, "--columns") for name in options.columns or ()]
    ends = ends or named_ends(header, free)
    relation: int | None
    if (named := options.weight_column if options.signed else options.relation_column) is not None:
        relation = table.find(named, "--weight-column" if options.signed else "--relation-column")
    elif options.is_triples:
        relation = triple_columns(table, request)[1]
    elif arcs.is_signed:
        relation = _sign_column(table, [k for k in free if k not in ends], bool(ends))
    else:
        relation = _relation_column(table, [k for k in free if k not in ends], graph)
    others = ends or [k for k in free if k != relation]
    if relation is None or len(others) < 2:
        return LinkColumns(endpoint_columns(table, request), None)
    request.report.columns = [table.label(k) for k in others[:2]]
    return LinkColumns((others[0], others[1]), relation)


def _relation_column(table: Table, free: list[int], graph: Graph) -> int | None:
    """The one that holds the graph's relations, or else the middle one of three."""

    def fit(k: int) -> tuple[float, bool, bool]:
        known = round(float((relation_ids(table.column(k)[:1000], graph) >= 0).mean()), 1)
        return known, names_a_relation(table.column_names[k]), k == 1

    if (best := max(free, key=fit, default=None)) is not None and fit(best)[0] > 0:
        return best
    return 1 if 1 in free and (table.width == 3 or fit(1)[1]) else None


def _sign_column(table: Table, free: list[int], are_ends_named: bool) -> int | None:
    """A time or a count is positive too, so numbers are signs only on some evidence."""
    spelt = [k for k in free if matches(table.column(k)[:1000], SIGN_WORD).any()]
    numbers = free if are_ends_named else free[2:]
    named = [k for k in numbers if names_a_weight(table.column_names[k])]
    alone = numbers * (table.header is None and table.width == 3)
    if len(found := spelt or sign_columns(table, numbers) or named or alone) > 1:
        columns = listed(list(map(table.label, found)))
        raise InputError(f"columns {columns} could each hold the signs. Call the right one sign.")
    return found[0] if found else None


def relation_ids(column: pa.Array, graph: Graph) -> np.ndarray:
    """-1 where the graph has no such relation. A number stands for its sign, and 0 for none."""
    assert graph.arcs is not None
    ids = {name: k for k, name in enumerate(graph.arcs.relations or ())}
    names, places = numbered(column)
    respell = respeller(ids)
    found = np.array([ids.get(respell(name), -1) for name in names.to_pylist()], np.int32)
    if graph.arcs.is_signed:
        for sign, (word, mark) in enumerate(((NEGATIVE, "[-−]"), (POSITIVE, r"\+?"))):
            found[matches(names, rf"{word}|^{mark}[\d.,]*[1-9][\d.,]*(e[+-]?\d+)?$")] = sign
    return found[places]


def not_a_relation(name: str, graph: Graph) -> str:
    """The end of the error message for an unknown relation. The caller starts it with the row."""
    assert graph.arcs is not None
    if not name:
        return "lacks a relation."
    nearest = nearest_name(name, graph.arcs.relations or (), cutoff=0)
    return f"names {shown(name)}, which is not a relation of the graph. Did you mean {nearest!r}?"
