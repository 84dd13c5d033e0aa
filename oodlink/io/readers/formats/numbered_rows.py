"""Parses rows of numbers separated by white space, for Matrix Market, KONECT and Pajek files."""

import numpy as np
import pyarrow as pa

from oodlink.io.readers.cells import Place, refuse_cell
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.size_limits import require_node_count
from oodlink.io.readers.tables.comments import marked_lines
from oodlink.io.readers.tables.splitting import BLANKS, split_rows
from oodlink.io.readers.tables.table import Rows
from oodlink.io.readers.text import split_lines
from oodlink.io.readers.values import parse_numbers


def numbered_rows(text: bytes, report: ReadReport) -> Rows:
    """Those that are neither empty nor comments."""
    rows = split_rows(split_lines(text), BLANKS, quoted=b'"' in text)
    is_comment = marked_lines(rows.column(0))
    report.comment_lines += int(is_comment.sum())
    return rows.select(~is_comment).filled(report)


def are_counts(cells: list[str]) -> bool:
    """Whether all cells are whole numbers that are short enough for `int` to convert."""
    return all(cell.isdecimal() and len(cell) < 100 for cell in cells)


def node_pairs(rows: Rows, counts: tuple[int, int]) -> np.ndarray:
    """The first two columns, which count from 1, as ids from 0."""
    require_node_count(max(counts))
    return np.column_stack([node_ids(rows.column(k), rows.place, counts[k]) for k in (0, 1)])


def node_ids(column: pa.Array, place: Place, count: int) -> np.ndarray:
    numbers = parse_numbers(column, place, "node")
    if (is_bad := (numbers < 1) | (numbers > count) | (numbers % 1 != 0)).any():
        refuse_cell(column, is_bad, place, f"is no node: they are numbered from 1 to {count:,}")
    return numbers.astype(np.int32) - 1
