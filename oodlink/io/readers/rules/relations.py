"""Finds the column that says which relation a link has."""

import shlex

import pyarrow as pa
import pyarrow.compute as pc

from oodlink.graph.arcs import MOST_RELATIONS
from oodlink.io.readers.cells import is_empty, refuse_cell
from oodlink.io.readers.report import ReadReport, Request
from oodlink.io.readers.rules.column_names import names_a_relation
from oodlink.io.readers.rules.endpoints import triple_columns
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.values import is_value
from oodlink.utils.errors import InputError

# In fewer rows, each may well have a relation of its own.
_FEW_ROWS, _COLUMNS_SEARCHED = 20, 20


def read_relations(
    table: Table, ends: tuple[int, ...], others: list[int], request: Request
) -> tuple[pa.Array, int]:
    """Each row's relation, and its column. Only a table of edges has `report.columns`."""
    options, report = request.options, request.report
    if options.relation_column is not None:
        k = table.find(options.relation_column, "--relation-column")
    elif report.columns:
        k = triple_columns(table, request)[1]
    elif (likely := _likely_column(table, ends, others)) is not None:
        k = likely
    elif "key" in table.column_names:
        k = table.column_names.index("key")
    else:
        raise InputError("name the attribute that holds its relations with --relation-column.")
    if report.columns and k in ends:
        raise InputError(
            f"column {table.label(k)} cannot be both the relation and an endpoint. Name the "
            "endpoints with --columns."
        )
    column = table.column(k)
    if (is_gap := is_empty(column)).any():
        refuse_cell(column, is_gap, table.place, f"is no relation, in column {table.label(k)}")
    if report.columns:
        _require_no_names(table, k, ends)
    _require_few_values(table, k)
    report.notes.append(f"Relations come from column {table.label(k)}.")
    return column, k


def _require_few_values(table: Table, k: int) -> None:
    count = _distinct(table, k)
    if count > MOST_RELATIONS or (table.length >= _FEW_ROWS and count > 0.6 * table.length):
        _refuse(table, k, f"{count:,} different values in {table.length:,} rows")


def _require_no_names(table: Table, k: int, ends: tuple[int, ...]) -> None:
    """As when the relation comes last, and the second column was taken for it."""
    values, fewest = set(table.sample(k)), min(_distinct(table, end) for end in ends)
    shared = max(len(values.intersection(table.sample(end))) for end in ends)
    if table.length >= _FEW_ROWS and len(values) > 3 * fewest and 2 * shared > len(values):
        _refuse(table, k, "the names of nodes")


def _refuse(table: Table, k: int, what: str) -> None:
    counts = {j: _distinct(table, j) for j in range(min(table.width, _COLUMNS_SEARCHED)) if j != k}
    fitting = [
        j for j, count in counts.items() if 1 < count <= min(table.length / 2, MOST_RELATIONS)
    ]
    fix = f"A graph may have {MOST_RELATIONS:,}. For direction alone, use --directed."
    if fitting:
        j = min(fitting, key=lambda j: (not names_a_relation(table.column_names[j]), counts[j]))
        flags = shlex.join(["--relation-column", table.key(j)])
        fix = f"Column {table.label(j)} has {counts[j]:,} values. If it is the one, use {flags}."
    raise InputError(f"column {table.label(k)} holds {what}, so they are hardly relations. {fix}")


def _likely_column(table: Table, ends: tuple[int, ...], others: list[int]) -> int | None:
    for k, name in ((k, table.column_names[k]) for k in others):
        is_between = not name and bool(ends) and min(ends) < k < max(ends)
        is_text = (is_between or name.lower() == "label") and not is_value(table.first(k))
        if is_text or names_a_relation(name):
            count = _distinct(table, k)
            if count > 1 and (not is_text or count < table.length):
                return k
    return None


def note_relations(
    table: Table, ends: tuple[int, ...], others: list[int], report: ReadReport
) -> None:
    """Report a column of relations that nobody asked for."""
    if (k := _likely_column(table, ends, others)) is not None:
        report.holds["relations"] = (
            f"{_distinct(table, k):,} types of link in column {table.label(k)}"
        )
        report.would_keep["relations"] = ["--relation-column", table.key(k)]


def _distinct(table: Table, k: int) -> int:
    return pc.count_distinct(table.column(k)).as_py()
