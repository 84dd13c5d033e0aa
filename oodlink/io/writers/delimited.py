"""Writes a table as CSV or TSV."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.writers.blocks import Blocks, Columns, plain_values

# Apostrophes are matched too, so that the reader can always take exactly one away again.
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)'*[=+@-]")
# Anything that the reader could take for a separator or a comment.
_NEEDS_QUOTES = re.compile(r'[",;|\t\r\n]|^[#%]|^//')


def write_delimited(
    separator: str, columns: Columns, blocks: Blocks, notes: Sequence[str], stream: BinaryIO
) -> None:
    stream.writelines(map(str.encode, delimited_text(columns, blocks, separator)))


def delimited_text(columns: Columns, blocks: Blocks, separator: str) -> Iterator[str]:
    yield separator.join(map(_delimited_cell, columns)) + "\n"
    for block in blocks:
        rows = zip(*map(_delimited_cells, block), strict=True)
        yield "\n".join(map(separator.join, rows)) + "\n"


def _delimited_cells(values: Any) -> list[str]:
    """`_delimited_cell` for a whole block, with Arrow doing the searching."""
    cells = plain_values(values)
    kinds = set(map(type, cells))
    if kinds <= {int, float}:
        return list(map(str, cells))
    if kinds != {str}:
        return list(map(_delimited_cell, cells))
    text = pa.array(cells, pa.large_string())

    def where(pattern: str) -> list[int]:
        return pc.indices_nonzero(pc.match_substring_regex(text, pattern)).to_pylist()

    written = cells.copy()
    for k in where(_NEEDS_QUOTES.pattern):
        written[k] = _quoted(cells[k])
    for k in where("^['=+@-]"):
        written[k] = _delimited_cell(cells[k])
    return written


def _delimited_cell(value: Any) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if _FORMULA.match(value):
        value = "'" + value
    return _quoted(value) if _NEEDS_QUOTES.search(value) else value


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
