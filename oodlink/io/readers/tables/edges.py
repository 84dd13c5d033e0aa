"""Extracts the edges of a table, with their weights and times."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from oodlink.io.readers.cells import matches, shown, texts
from oodlink.io.readers.edge_list import EdgeList, NoEdgesError, from_name_columns
from oodlink.io.readers.name_warnings import doubts_about_rows
from oodlink.io.readers.request import Request
from oodlink.io.readers.tables.column_names import names_a_time, names_a_weight, words
from oodlink.io.readers.tables.endpoints import endpoint_columns
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.values import parse_numbers, parse_times
from oodlink.utils.errors import InputError

_MARKS = "|".join(
    [
        r"^(-[->]|<?->|=>?|[:|→])$",  # an arrow
        r"[^\s,;|]\t+\S|\S\|\S",  # a tab or a bar inside a name
        r"^[,;|]|[,;|]$",  # a delimiter at its edge
        r"^[(\[][^)\]]*$|^[^(\[]*[)\]]$",  # half of a pair in brackets
        r" # ",  # a comment after it
    ]
)


def table_edges(table: Table, request: Request) -> EdgeList:
    if table.length == 0:
        raise NoEdgesError("it has no edges.")
    ends = endpoint_columns(table, request)
    edges = from_name_columns(table.names(ends[0]), table.names(ends[1]), request.options.bipartite)
    if request.report.separator is not None and request.options.separator is None:
        _require_whole_names(edges, table, request)
    weights, times = weights_and_times(table, request, ends)
    is_kept = True if weights is None else weights >= request.options.min_weight
    request.report.warnings += doubts_about_rows(edges.names, edges.pairs, is_kept, table.place)
    return replace(edges, weights=weights, times=times, columns=ends)


def weights_and_times(
    table: Table, request: Request, ends: Sequence[int] = ()
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Read the weight and time columns. Weights are read only if `min_weight` is set."""
    options, report = request.options, request.report
    header = table.column_names
    others = [k for k in range(table.width) if k not in ends]
    weights = times = None
    if options.time_column is not None:
        time = table.find(options.time_column, "--time-column")
        times = parse_times(table.column(time), table.place)
    elif (time := next((k for k in others if names_a_time(header[k])), -1)) >= 0:
        try:
            times = parse_times(table.column(time), table.place)
        except InputError as error:
            report.warnings.append(f"Column {table.label(time)} was not read as times: {error}")
    if times is not None:
        report.time_column = f"column {table.label(time)}"

    weight = None
    if options.weight_column is not None:
        weight = table.find(options.weight_column, "--weight-column")
    if options.min_weight is not None:
        if weight is None:
            weight = _weight_column(table, [k for k in others if k != time])
        weights = _weights(table, weight)
        report.weight_column = f"column {table.label(weight)}"
    elif weight is not None:
        report.warnings.append("--weight-column has no effect without --min-weight.")
    return weights, times


def _weights(table: Table, k: int) -> np.ndarray:
    column = table.column(k)
    try:
        return parse_numbers(column, lambda row: f"{table.place(row)}, in column {table.label(k)}")
    except InputError as error:
        raise InputError(
            f"{error} Mend or remove such rows, choose another --weight-column, or leave out "
            "--min-weight."
        ) from None


def _weight_column(table: Table, others: list[int]) -> int:
    header = table.column_names
    exact = [k for k in others if words(header[k]) == ["weight"]]
    named = [k for k in others if names_a_weight(header[k])]
    for candidates in (exact, named, others):
        if len(candidates) == 1:
            return candidates[0]
    choices = f"one of {', '.join(map(table.label, others[:20]))}" if others else "but it has none"
    raise InputError(f"--min-weight needs a --weight-column, {choices}.")


def _require_whole_names(edges: EdgeList, table: Table, request: Request) -> None:
    """Refuse names that still hold a separator: one that was guessed wrong, or one of two."""
    names, rows = edges.names, len(edges.pairs)
    has_marks = matches(names, _MARKS)
    if not has_marks.any():
        return
    is_marked = has_marks[edges.pairs]
    is_mostly = is_marked.sum(axis=0) > rows / 2
    # A header that came apart cleanly vouches for the separator.
    is_vouched = table.header is not None and not matches(texts(table.header), _MARKS).any()
    if is_mostly.any() and rows > 1 and not is_vouched:
        row = int(is_marked[:, is_mostly.argmax()].argmax())
        name = names[edges.pairs[row, is_mostly.argmax()]].as_py()
        raise InputError(
            f"on {table.place(row)}, the name {shown(name)} seems to hold a separator, as do "
            "most in its column. Say what is between the cells with --separator, and take out "
            "any brackets around the pairs."
        )
    row, column = np.argwhere(is_marked)[0]
    request.report.warnings.append(
        f"On {table.place(row)}, {shown(names[edges.pairs[row, column]].as_py())} was read as one "
        "name, but may hold a separator or a comment."
    )
