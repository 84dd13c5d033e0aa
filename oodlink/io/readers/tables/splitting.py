"""Splits lines of delimited text into cells, with support for quotes.

Arrow cuts all lines at once. The few whose quotes hide a separator or a line end are done again
one at a time. Arrow's and pandas' CSV readers would lose the line numbers, and take neither runs of
blanks as a separator nor blanks around quotes.
"""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import mask, matches
from oodlink.io.readers.tables.table import Rows
from oodlink.utils.errors import InputError

BLANKS = " "
_MAX_LINES_IN_A_CELL = 100
# As in Arrow, only ASCII blanks part two cells. A no-break space is part of a name.
_ASCII_BLANKS = " \t\v\f\r\n"
_UNBROKEN = re.compile(f"[^{_ASCII_BLANKS}]+")


def split_rows(lines: pa.Array, separator: str, quoted: bool = False) -> Rows:
    """One row for each line, except that a quoted cell may span lines."""
    if separator == BLANKS:
        lists = pc.ascii_split_whitespace(pc.utf8_trim_whitespace(lines))
    else:
        lists = pc.split_pattern(lines, separator)
    cells, offsets = (
        pc.utf8_trim_whitespace(lists.values),
        lists.offsets.to_numpy().astype(np.int64),
    )
    rows = Rows(cells, offsets[:-1], np.diff(offsets), np.arange(1, len(lines) + 1))
    return _unquoted(rows, lines, separator) if quoted else rows


def split_line(line: str, separator: str) -> list[str] | None:
    """The cells of one record, or None if it ends inside quotes."""
    line = line.strip() if separator == BLANKS else line.rstrip("\r\n")
    if '"' not in line:
        cells = _UNBROKEN.findall(line) if separator == BLANKS else line.split(separator)
        return [cell.strip() for cell in cells]
    cell, unclosed = _patterns(separator)
    cells, position = [], 0
    while not unclosed.match(line, position):
        found = cell.match(line, position)
        assert found is not None
        inside, plain, ending = found.groups()
        if inside is None and ("\n" in plain or "\r" in plain):
            # The quote that let this record span lines was not closed as a cell is.
            return None
        cells.append((plain if inside is None else inside.replace('""', '"')).strip())
        if not ending:
            return cells
        position = found.end()
    return None


@cache
def _patterns(separator: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    ending = r"[ \t\v\f]+" if separator == BLANKS else re.escape(separator)
    # Any white space may stand around quotes, unless it is the separator.
    parting = _ASCII_BLANKS if separator == BLANKS else re.escape(separator) * (len(separator) == 1)
    padding = rf"[^\S{parting}]*"
    opened = rf'{padding}"((?:[^"]|"")*+)'
    cell = re.compile(rf'(?:{opened}"{padding}|(.*?))({ending}|\Z)', re.DOTALL)
    return cell, re.compile(rf"{opened}\Z")


def _unquoted(rows: Rows, lines: pa.Array, separator: str) -> Rows:
    is_simple = matches(rows.cells, '^"[^"]*"$')
    is_hard = mask(pc.starts_with(rows.cells, '"')) & ~is_simple
    inside = pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(rows.cells, 1, -1))
    cells = pc.if_else(is_simple, inside, rows.cells)
    hard_lines = np.unique(np.searchsorted(rows.starts, np.flatnonzero(is_hard), "right") - 1)
    keep = np.ones(len(rows), np.bool_)
    records, redone = [], []
    for first, text in zip(hard_lines.tolist(), lines.take(hard_lines).to_pylist(), strict=True):
        if not keep[first] or text.lstrip().startswith(("# ", "% ")):
            continue
        last = first
        while (record := split_line(text, separator)) is None:
            last += 1
            if last == len(lines) or last - first > _MAX_LINES_IN_A_CELL:
                raise InputError(f"line {first + 1} opens a quote that is never closed.")
            text += lines[last].as_py()
        keep[first + 1 : last + 1] = False
        records.append(record)
        redone.append(first)
    again = Rows.from_lists(records, redone)
    starts, widths = rows.starts.copy(), rows.widths.copy()
    starts[again.numbers], widths[again.numbers] = again.starts + len(cells), again.widths
    return Rows(pa.concat_arrays([cells, again.cells]), starts, widths, rows.numbers).select(keep)
