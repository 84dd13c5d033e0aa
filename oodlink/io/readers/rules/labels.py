"""Columns that say whether a row is a link."""

import shlex

import numpy as np

from oodlink.io.readers.cells import matches, refuse_cell
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.column_names import (
    names_a_key,
    names_a_label,
    names_a_weight,
)
from oodlink.io.readers.tables.table import Table

_TRUE = r"(?i)^(\+?1(\.0*)?|true|t|yes|y|pos(itive)?|wahr|vrai)$"
_FALSE = r"(?i)^((0|-1)(\.0*)?|false|f|no|n|neg(ative)?|falsch|faux)$"


def read_labels(
    table: Table, others: list[int], request: Request
) -> tuple[np.ndarray | None, int | None]:
    """Whether each row is a link, and the column that says so. Unasked, it gets only a warning."""
    options, report = request.options, request.report
    if options.label_column is not None:
        column = table.column(k := table.find(options.label_column, "--label-column"))
        if not (is_label := matches(column, f"{_TRUE}|{_FALSE}")).all():
            fault = "is no label. --label-column needs 1, true or yes, and 0, -1, false or no"
            refuse_cell(column, ~is_label, table.place, fault)
        return matches(column, _TRUE), k
    if options.signed:
        return None, None
    if options.weight_column is not None:
        others = [k for k in others if k != table.find(options.weight_column, "--weight-column")]
    elif options.reads_weights and len(others) == 1:
        return None, None
    for k, name in ((k, table.column_names[k]) for k in others):
        is_alone = len(others) == 1 and not (names_a_weight(name) or names_a_key(name))
        may_be = names_a_label(name) or is_alone
        may_be = may_be and bool(matches(table.column(k)[:1000], f"{_TRUE}|{_FALSE}|^$").all())
        if may_be and (count := int(matches(table.column(k), _FALSE).sum())):
            report.holds["labels"] = f"{count:,} false in column {table.label(k)}"
            flags = "--label-column", table.key(k)
            report.suggested += flags * (count < table.length)
            report.warnings.append(
                f"Column {table.label(k)} is 0, negative or false in {count:,} of the rows, which "
                "were read as links like the others. If it is a label that says which rows are "
                f"links, use {shlex.join(flags)}."
            )
            return None, k
    return None, None
