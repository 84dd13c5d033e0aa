"""Reading a directed or typed graph's links from a list: to score, to leave out or to test on."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from oodlink.graph import Graph
from oodlink.io.readers.cells import matches, numbered, shown
from oodlink.io.readers.known_names import nearest_name, respeller
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.column_names import names_a_relation, names_the_ends
from oodlink.io.readers.rules.endpoints import endpoint_columns, is_row_id
from oodlink.io.readers.rules.weights import NEGATIVE, POSITIVE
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
    """The relation is in the column that holds the graph's relations, and by default the second."""
    options, header = request.options, table.column_names
    if graph.arcs is None or graph.arcs.relations is None or table.width < 3:
        return LinkColumns(endpoint_columns(table, request), None)
    given = [table.find(name, "--columns") for name in options.columns or ()]
    free = [k for k in range(min(table.width, _COLUMNS_SEARCHED)) if not is_row_id(table, k)]
    named = options.weight_column if options.signed else options.relation_column
    if named is not None:
        relation = table.find(named, "--weight-column" if options.signed else "--relation-column")
    elif options.is_triples:
        relation = 1
    else:
        ends = given or _named_ends(header, free)

        def fit(k: int) -> tuple[bool, float, bool]:
            known = (relation_ids(table.column(k)[:1000], graph) >= 0).mean()
            is_named = names_a_relation(header[k]) or header[k].lower() == "sign"
            # Signs may be numbers, as the names of nodes may be.
            return is_named, round(known, 1), k == (2 if graph.arcs.is_signed else 1)  # type: ignore[union-attr]

        others = [k for k in free if k not in ends]
        if graph.arcs.is_signed and not ends:
            others = [k for k in others if not _holds_nodes(table, k, request)] or others
        relation = max(others, key=fit, default=None)
        if relation is None or (fit(relation)[:2] == (False, 0) and (ends or table.width > 3)):
            return LinkColumns(endpoint_columns(table, request), None)
    first, second, *_ = given or _named_ends(header, free) or [k for k in free if k != relation]
    request.report.columns = [table.label(first), table.label(second)]
    return LinkColumns((first, second), relation)


def relation_ids(column: pa.Array, graph: Graph) -> np.ndarray:
    """-1 where the graph has no such relation. A number stands for its sign."""
    assert graph.arcs is not None
    ids = {name: k for k, name in enumerate(graph.arcs.relations or ())}
    names, places = numbered(column)
    respell = respeller(ids)
    found = np.array([ids.get(respell(name), -1) for name in names.to_pylist()], np.int32)
    if graph.arcs.is_signed:
        for sign, (word, mark) in enumerate(((NEGATIVE, "[-−]"), (POSITIVE, r"\+?"))):
            found[matches(names, rf"{word}|^{mark}[\d.,]*[1-9][\d.,]*$")] = sign
    return found[places]


def not_a_relation(name: str, graph: Graph) -> str:
    """The end of the error message for an unknown relation. The caller starts it with the row."""
    assert graph.arcs is not None
    if not name:
        return "lacks a relation."
    nearest = nearest_name(name, graph.arcs.relations or (), cutoff=0)
    return f"names {shown(name)}, which is not a relation of the graph. Did you mean {nearest!r}?"


def _named_ends(header: list[str], free: list[int]) -> list[int]:
    return next(([i, j] for i in free for j in free if names_the_ends(header[i], header[j])), [])


def _holds_nodes(table: Table, k: int, request: Request) -> bool:
    return k < 2 and table.first(k) in (request.known_names or ())
