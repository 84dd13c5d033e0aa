"""Finds the edge weights, and warns if `--min-weight` seems to be missing or on the wrong scale."""

import math
import shlex
from contextlib import suppress

import numpy as np

from oodlink.graph import Graph
from oodlink.io.readers.cells import is_empty, matches
from oodlink.io.readers.report import ReadReport, Request
from oodlink.io.readers.rules.column_names import names_a_key, names_a_weight, words
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.values import NUMBER, parse_numbers
from oodlink.utils.errors import InputError

POSITIVE, NEGATIVE = r"(?i)^(\+|pos(itive)?)$", r"(?i)^([-−]|neg(ative)?)$"
SIGN_WORD = f"{POSITIVE}|{NEGATIVE}"
_NEARLY_FULL = 0.9
# With fewer pairs, a graph may well have them all.
_FEW_PAIRS = 45
_NEARLY_ALL_DROPPED = 0.99


def read_weights(table: Table, others: list[int], request: Request) -> np.ndarray | None:
    """The weights, if an option uses them. Otherwise they are only looked at and reported."""
    options, report = request.options, request.report
    found = _weight_columns(table, others)
    if options.weight_column is not None:
        found = [table.find(options.weight_column, "--weight-column")]
    elif options.signed:
        found = sign_columns(table, others) or found
    if not options.reads_weights:
        if options.weight_column is not None:
            report.warnings.append(
                "--weight-column has no effect without --min-weight, --weighted or --signed."
            )
        is_named = any(names_a_weight(table.column_names[k]) for k in found)
        if len(found) == 1 or is_named or (found and table.header is None):
            _report_column(table, found[0], len(found) > 1, report)
        return None
    flag = "--signed" if options.signed else "--weighted" if options.weighted else "--min-weight"
    if len(found) != 1:
        choices = (
            f"one of {', '.join(map(table.label, others[:20]))}" if others else "but it has none"
        )
        raise InputError(f"{flag} needs a --weight-column, {choices}.")
    report.weight_column = label = f"column {table.label(found[0])}"
    column = table.column(found[0])
    if options.signed and matches(column, SIGN_WORD).all():
        return np.where(matches(column, POSITIVE), 1.0, -1.0)
    try:
        return parse_numbers(column, lambda row: f"{table.place(row)}, in {label}")
    except InputError as error:
        other = " Words such as activation and repression are read by --relation-column."
        raise InputError(
            f"{error} Mend or remove such rows, choose another --weight-column, or leave out "
            f"{flag}.{other * bool(options.signed)}"
        ) from None


def sign_columns(table: Table, others: list[int]) -> list[int]:
    """Those that spell signs out, or else the one called so, or else those with negative values."""
    spelt = [k for k in others if matches(table.column(k)[:1000], SIGN_WORD).all()]
    named = [k for k in others if words(table.column_names[k]) == ["sign"]]
    return spelt or named or [k for k in others if matches(table.column(k), r"^[-−][\d.]").any()]


def _weight_columns(table: Table, others: list[int]) -> list[int]:
    exact = [k for k in others if words(table.column_names[k]) == ["weight"]]
    named = [k for k in others if names_a_weight(table.column_names[k])]
    return exact or named or [k for k in others if not names_a_key(table.column_names[k])]


def _report_column(table: Table, k: int, is_one_of_many: bool, report: ReadReport) -> None:
    if not any(map(NUMBER.match, table.sample(k, 100))):
        return
    column = table.column(k)
    with suppress(InputError):
        if not matches(column[:1000], NUMBER.pattern).all() or is_empty(column).any():
            column = column.filter(matches(column, NUMBER.pattern))
        weights = parse_numbers(column, table.place)
        # Numbers without a name that only rise are times or row numbers.
        if table.header or len(np.unique(weights)) < 20 or (np.diff(weights) < 0).any():
            flags = ["--weight-column", table.key(k)] * is_one_of_many
            report_weights(weights, f"column {table.label(k)}", report, *flags)


def report_weights(weights: np.ndarray, place: str, report: ReadReport, *flags: str) -> None:
    if len(weights) == 0:
        return
    lowest, highest = weights.min(), weights.max()
    if lowest < highest:
        report.holds["weights"] = f"from {lowest:g} to {highest:g} in {place}"
        report.would_keep["weights"] = ["--weighted", *flags]
    if lowest < 0:
        report.would_keep["signs"] = ["--signed", *flags]
        report.holds["signs"] = f"{(weights < 0).sum():,} negative values in {place}"
    if lowest <= 0:
        fix = "--min-weight"
        if highest > 0:
            flags += fix, str(weights[weights > 0].min()).removesuffix(".0")
            report.suggested += flags
            fix = shlex.join(flags)
        report.warnings.append(
            f"There are zero or negative values in {place}, {(weights <= 0).sum():,} of them, down "
            f"to {lowest:g}. They were read as links like any other. To leave them out, use {fix}."
            + " To predict signs, use --signed."
            * bool(lowest < 0 < highest)
        )


def weight_range(pairs: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Without self-loops if there are other edges: a diagonal of 1 would hide the others' range."""
    if (is_edge := pairs[:, 0] != pairs[:, 1]).any():
        weights = weights[is_edge]
    return float(weights.min()), float(weights.max())


def report_entries(
    pairs: np.ndarray, weights: np.ndarray, graph: Graph, report: ReadReport
) -> None:
    """Warn if a matrix read without `--min-weight` is nearly full, or has negative values."""
    lowest, highest = weight_range(pairs, weights)
    possible = math.comb(graph.num_nodes, 2)
    if graph.sides is not None:
        possible = int(graph.sides.sum()) * int((~graph.sides).sum())
    if lowest < highest and possible >= _FEW_PAIRS and graph.num_edges > _NEARLY_FULL * possible:
        report.warnings.append(
            "Nearly every cell of the matrix is non-zero, so nearly every pair is an edge. "
            f"Keep the strong ones with --min-weight: the values range from {lowest:g} to "
            f"{highest:g}."
        )
    report_weights(weights[pairs[:, 0] != pairs[:, 1]], "the entries", report)


def warn_of_scale(min_weight: float, report: ReadReport) -> None:
    """`--min-weight` may be on another scale, such as 0.7 for scores up to 1000."""
    dropped, rows = report.under_min_weight, report.rows - report.labelled_false
    if report.weight_range and not 0 < dropped <= _NEARLY_ALL_DROPPED * rows:
        effect = f"all but {rows - dropped:,} of {rows:,} rows" if dropped else "nothing"
        span = "the weights range from {:g} to {:g}".format(*report.weight_range)
        report.warnings.append(f"--min-weight {min_weight:g} dropped {effect}: {span}.")
