"""Parses rows of numbers separated by white space, for Matrix Market, KONECT and Pajek files."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import mask, shown
from oodlink.io.readers.report import ReadReport
from oodlink.io.readers.tables.table import Rows
from oodlink.io.readers.values import parse_numbers
from oodlink.utils.errors import InputError


def without_comments(rows: Rows, report: ReadReport) -> Rows:
    first = rows.column(0)
    is_comment = mask(pc.or_(pc.starts_with(first, "%"), pc.starts_with(first, "#")))
    is_blank = rows.used_widths == 0
    report.comment_lines += int(is_comment.sum())
    report.empty_lines += int(is_blank.sum())
    return rows.select(~is_comment & ~is_blank)


def are_counts(cells: list[str]) -> bool:
    """Whether all cells are whole numbers that are short enough for `int` to convert."""
    return all(cell.isdecimal() and len(cell) < 100 for cell in cells)


def node_pairs(rows: Rows, counts: tuple[int, int]) -> np.ndarray:
    """The first two columns, which count from 1, as ids from 0."""
    return np.column_stack([node_ids(rows, rows.column(k), counts[k]) for k in (0, 1)])


def node_ids(rows: Rows, column: pa.Array, count: int) -> np.ndarray:
    numbers = parse_numbers(column, rows.place, "node")
    if (is_bad := (numbers < 1) | (numbers > count) | (numbers % 1 != 0)).any():
        k = int(is_bad.argmax())
        raise InputError(
            f"{rows.place(k)} names node {shown(column[k].as_py())}, but nodes are numbered from "
            f"1 to {count:,}."
        )
    return numbers.astype(np.int32) - 1
