"""Reads adjacency lists and Cytoscape's SIF, whose rows are a node and any number of partners."""

import re
from dataclasses import replace

import numpy as np

from oodlink.io.readers.cells import is_empty, matches, numbered
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.report import Request
from oodlink.io.readers.rules.column_names import (
    are_numbered_alike,
    names_a_relation,
    names_the_ends,
)
from oodlink.io.readers.rules.headers import BY_WORDS, header_reason
from oodlink.io.readers.rules.other_formats import refuse_by_start
from oodlink.io.readers.tables.splitting import BLANKS, split_rows
from oodlink.io.readers.tables.table import Rows, Table
from oodlink.io.readers.text import split_lines
from oodlink.utils.errors import InputError

_TYPE_TITLES = "interaction", "relation", "type"


def read_adjacency_list(contents: Contents, request: Request) -> EdgeList:
    text, separator = contents.text(request), request.options.separator
    if request.options.format is None or b"{" in text[:20_000]:
        refuse_by_start(text[:20_000].decode(errors="ignore"))
    if separator is None:
        marks = re.findall(rb"(?m)^[^#\t,;\"\n]*([\t,;])", text[:20_000])
        separator = marks[0].decode() if marks else BLANKS
        if b'"' not in text:
            # As in `a: b, c` and `a -> b, c`.
            between = rb"(?m)((?<=\S):| ->)(?=\s|$)" + rb"|[\t,;]" * bool(marks)
            text = re.sub(between, separator.encode(), text)
    rows = _rows(text, separator, request)
    if len(rows) > 1 and rows.widths[0] == 2 and request.options.header is None:
        top = [cell.removesuffix("s") for cell in rows.row(0)]
        below = [rows.row(k) for k in range(1, min(len(rows), 200))]
        is_apart = all(rows.cells.index(cell, rows.starts[1]).as_py() < 0 for cell in rows.row(0))
        if is_apart and header_reason(top, below, lambda _: False) == BY_WORDS:
            rows = _below_header(rows, request)
    edges, _ = _edges(rows, 1)
    return edges.on_two_sides() if request.options.bipartite else edges


def read_sif(contents: Contents, request: Request) -> EdgeList:
    text = contents.text(request)
    # The format's rule: names may hold spaces if the file has a tab.
    separator = request.options.separator or ("\t" if re.search(rb"\S *\t+ *\S", text) else BLANKS)
    rows = _rows(text, separator, request)
    if (is_short := rows.widths == 2).any():
        raise InputError(
            f"{rows.place(int(is_short.argmax()))} has two cells, but SIF needs a node, a type of "
            "edge and a partner. If it is a plain list of edges, use --format delimited."
        )
    title = "interaction"
    if len(rows) and len(top := rows.row(0)) == 3 and request.options.header is None:
        is_alike = are_numbered_alike(top[0], top[2]) and names_a_relation(top[1])
        if is_alike or names_the_ends(top[0], top[2]):
            rows, title = _below_header(rows, request), top[1]
    edges, owners = _edges(rows, 2)
    types = rows.column(1).take(owners)
    options = request.options
    if options.has_relations and options.relation_column in (None, title, *_TYPE_TITLES):
        request = replace(request, options=replace(options, relation_column="2"))
    table = Table(
        ["a", title if names_a_relation(title) else "interaction"],
        2,
        len(types),
        lambda _: types,
        lambda k: rows.place(owners[k]),
    )
    return edges.with_values(table, request, 0)


def _below_header(rows: Rows, request: Request) -> Rows:
    request.report.header, request.report.header_reason = True, BY_WORDS
    return rows.select(slice(1, None))


def _rows(text: bytes, separator: str, request: Request) -> Rows:
    """Without comments, empty cells or a header that `--header` announces."""
    lines = split_lines(text)
    rows = split_rows(lines, separator, quoted=b'"' in text)
    mark = "^# " if request.report.format == "sif" else "^#"
    is_comment = matches(lines, mark)[rows.numbers - 1] & (request.options.comments is not False)
    request.report.comment_lines = int(is_comment.sum())
    is_filled = ~is_empty(rows.cells)
    before = np.append(0, np.cumsum(is_filled))
    starts, ends = before[rows.starts], before[rows.starts + rows.widths]
    rows = replace(rows, cells=rows.cells.filter(is_filled), starts=starts, widths=ends - starts)
    return (
        rows.select(~is_comment)
        .filled(request.report)
        .select(slice(bool(request.options.header), None))
    )


def _edges(rows: Rows, skipped: int) -> tuple[EdgeList, np.ndarray]:
    """Also the row that each edge is from. A node without partners is a node all the same."""
    owners, partners = rows.cells_from(skipped)
    names, ids = numbered(rows.column(0), partners)
    return EdgeList(names, np.column_stack([ids[owners], ids[len(rows) :]])), owners
