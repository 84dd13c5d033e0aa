"""Reads an adjacency matrix from text or a spreadsheet, with or without row and column names."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from oodlink.io.readers.cells import is_empty, texts
from oodlink.io.readers.edge_list import EdgeList, NoEdgesError
from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.formats.delimited import read_delimited
from oodlink.io.readers.formats.workbook import is_workbook, read_workbook
from oodlink.io.readers.matrices import matrix_edges
from oodlink.io.readers.named_matrices import named_matrix_edges
from oodlink.io.readers.request import Request
from oodlink.io.readers.size_limits import require_cell_count
from oodlink.io.readers.tables.headers import is_value
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.values import parse_numbers


def read_adjacency(contents: Contents, request: Request) -> EdgeList:
    is_sheet = is_workbook(contents.data)
    read_table = read_workbook if is_sheet else read_delimited
    options = replace(request.options, header=False, columns=("1", "2"))
    table = read_table(contents, Request(options, request.report))
    request.report.header = request.report.header_reason = None
    if table.length == 0:
        raise NoEdgesError("it has no edges.")
    require_cell_count(table.width * table.length, contents.packed_bytes)
    columns = list(map(table.column, range(table.width)))
    # A matrix may stand anywhere on its sheet.
    while is_sheet and len(columns) > 2 and is_empty(columns[0]).all():
        del columns[0]
    top = [column[0].as_py() for column in columns]
    if not request.options.header and is_value(top[0]):
        return matrix_edges(_numbers(columns, 0, table), 1, request)
    left = columns[0][1:].to_pylist()
    if top[0] and len(left) == len(top) and _are_entries(left):
        return named_matrix_edges(_numbers(columns, 1, table), top, top, request)
    # R leaves the corner out, so that its top row ends a cell early.
    top = top[:-1] if top[0] and not top[-1] else top[1:]
    return named_matrix_edges(_numbers(columns[1:], 1, table), left, top, request)


def _are_entries(cells: list[str]) -> bool:
    """Whether a first column is part of the matrix. Rows may be named by distinct whole numbers."""
    could_name_rows = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    return all(is_value(cell or "0") for cell in cells) and not could_name_rows


def _numbers(columns: list[pa.Array], first_row: int, table: Table) -> np.ndarray:
    filled = (texts([cell or "0" for cell in c[first_row:].to_pylist()]) for c in columns)
    return np.column_stack([parse_numbers(c, lambda k: table.place(k + first_row)) for c in filled])
