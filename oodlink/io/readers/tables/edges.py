"""Extracts the edges of a table, with their weights, times and labels."""

from dataclasses import replace

import numpy as np

from oodlink.io.readers.cells import matches, shown, texts
from oodlink.io.readers.edge_list import EdgeList, NoEdgesError
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.endpoints import endpoint_columns
from oodlink.io.readers.rules.names import doubts_about_rows
from oodlink.io.readers.rules.sides import may_name_two_kinds, name_two_kinds
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError

_MARKS = "|".join(
    [
        r"^(-[->]|<?->|=>?|[:|→])$",  # an arrow
        r"[^\s,;|]\t+\S|\S\|\S",  # a tab or a bar inside a name
        r"^[,;|]|[,;|]$",  # a delimiter at its edge
        r"^[(\[][^)\]]*$|^[^(\[]*[)\]]$",  # half of a pair in brackets
        r"^(\pL\w*[,;] ?){3,}\w+$",  # a list of names
        r" # ",  # a comment after it
    ]
)
_CONTAINER = r"""^\{(\}|['"].*:)|^\[.*\]$"""


def table_edges(table: Table, request: Request) -> EdgeList:
    if table.length == 0:
        raise NoEdgesError("it has no edges.")
    options, report = request.options, request.report
    ends = endpoint_columns(table, request)
    edges = EdgeList.from_columns(*map(table.names, ends))
    if options.columns is None:
        _require_single_names(table, ends)
    if report.separator is not None and options.separator is None:
        _require_whole_names(edges, table, request)
    titles = [table.column_names[k] for k in ends]
    report.titles = tuple(titles) if all(titles) else ()
    if name_two_kinds(*titles):
        report.kinds_of_node = "two"
    elif may_name_two_kinds(titles[0], titles[1], table.first(ends[0]).isdecimal()):
        report.kinds_of_node = "unclear"
    edges = edges.with_values(table, request, *ends)
    is_filtered = (
        edges.weights is not None and options.min_weight is not None and not options.signed
    )
    is_kept = edges.weights >= options.min_weight if is_filtered else True  # type: ignore[operator]
    report.warnings += doubts_about_rows(edges.names, edges.pairs, is_kept, table.place)
    return replace(edges, columns=ends)


def _require_single_names(table: Table, ends: tuple[int, int]) -> None:
    """Refuse a column of lists or attributes. Both may hold points, as in a grid."""
    first, second = (matches(table.column(k)[:1000], _CONTAINER).mean() > 0.5 for k in ends)
    cell = table.column(ends[not first])[0].as_py()
    if first != second or (first and cell.startswith("{")):
        raise InputError(
            f"column {table.label(ends[not first])} holds lists or objects, such as {shown(cell)}, "
            "and not names. Save one edge in each row, or choose the endpoints with --columns."
        )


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
