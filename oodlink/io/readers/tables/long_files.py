"""Reads the rest of a long text file with Arrow, once its first lines have shown the layout.

Arrow is quick and needs little memory, but knows no comments, runs of blanks or blanks around
quotes, and loses line numbers. So it is given only rows that are plain and all of one width.
"""

from dataclasses import replace
from functools import cache, reduce
from string import ascii_letters, digits

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from oodlink.io.readers.cells import is_empty, mask, matches
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.tables.comments import MARKS, marked_lines
from oodlink.io.readers.tables.splitting import BLANKS
from oodlink.io.readers.tables.table import Rows, Table

HEAD_BYTES = 2**20
_LEAST_HEAD_ROWS = 200


def plain_rest(text: bytes, start: int, separator: str, head: Rows) -> pa.Table | None:
    """The rows from byte `start` on, if they are plain, and as wide as the head's last."""
    # One pass leaves the few bytes that need a search.
    unusual = text.translate(None, f"{ascii_letters}{digits}_\n{separator}".encode())

    def holds(*parts: str) -> bool:
        return any(p[0].encode() in unusual and text.find(p.encode(), start) > 0 for p in parts)

    last = head.select(slice(-_LEAST_HEAD_ROWS, None))
    width = int(last.used_widths.max(initial=0))
    is_even = len(head) > _LEAST_HEAD_ROWS and width > 1 and (last.widths == width).all()
    unsafe = ["'=", "'+", "'@", "'-", *"{#\t\v\f" * (separator == BLANKS)]
    if not is_even or len(separator.encode()) > 1 or holds(*unsafe):
        return None
    is_quoted = holds('"')
    may_be_padded = not text.isascii() or holds(*set(" \t\v\f\x1c\x1d\x1e\x1f") - {separator})

    def bare(column: pa.Array) -> pa.Array:
        if is_quoted:
            column = pc.if_else(matches(column, '^"[^"]*"$'), pc.utf8_trim(column, '"'), column)
        return pc.utf8_trim_whitespace(column) if may_be_padded else column

    names, ending = list(map(str, range(width))), text[-99:]
    end = len(text) - len(ending) + len(ending.rstrip(b"\r\n"))
    try:
        batches = csv.open_csv(
            pa.BufferReader(pa.py_buffer(text)[start : max(start, end)]),
            csv.ReadOptions(column_names=names, use_threads=False),
            csv.ParseOptions(delimiter=separator, quote_char=False, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        rest = pa.concat_tables(pa.table(list(map(bare, b.columns)), names) for b in batches)
    except pa.ArrowInvalid:
        return None
    is_odd = (
        any(is_empty(column).any() for column in rest.columns[: None if separator == BLANKS else 2])
        or (is_quoted and any(mask(pc.starts_with(column, '"')).any() for column in rest.columns))
        or (holds(*MARKS) and marked_lines(rest[0]).any())
    )
    return None if is_odd else rest


def extended(head: Table, rest: pa.Table, first_line: int, report: ReadReport) -> Table:
    numbers: range | np.ndarray = range(len(rest))
    if head.header and pc.index(rest[0], head.header[0]).as_py() >= 0:
        is_header = reduce(pc.and_, map(pc.equal, rest.columns, head.header))
        numbers, rest = np.flatnonzero(~mask(is_header)), rest.filter(pc.invert(is_header))
        report.repeated_headers += len(is_header) - len(rest)

    @cache
    def column(k: int) -> pa.ChunkedArray:
        below = rest[k].chunks if k < rest.num_columns else [pa.repeat("", len(rest))]
        return pa.chunked_array([head.column(k).cast(pa.string()), *below])

    def place(k: int) -> str:
        return head.place(k) if k < head.length else f"line {first_line + numbers[k - head.length]}"

    return replace(head, length=head.length + len(rest), column=column, place=place, rows=None)
