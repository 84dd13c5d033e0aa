"""An adjacency matrix in text or on a sheet, with or without names along its top and left."""

from dataclasses import replace

import numpy as np

from oodlink.readers.cells import is_empty, texts
from oodlink.readers.contents import Contents
from oodlink.readers.edge_list import EdgeList, NoEdgesError
from oodlink.readers.formats.delimited import read_delimited
from oodlink.readers.formats.workbook import is_workbook, read_workbook
from oodlink.readers.matrices import matrix_edges
from oodlink.readers.named_matrices import named_matrix_edges
from oodlink.readers.request import Request
from oodlink.readers.size_limits import require_cell_count
from oodlink.readers.tables.headers import is_value
from oodlink.readers.values import parse_numbers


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
    is_named = request.options.header or not is_value(columns[0][0].as_py())
    skip = int(is_named)
    filled = (texts([cell or "0" for cell in c[skip:].to_pylist()]) for c in columns[skip:])
    matrix = np.column_stack([parse_numbers(c, lambda k: table.place(k + skip)) for c in filled])
    if not is_named:
        return matrix_edges(matrix, 1, request)
    left, top = columns[0][1:].to_pylist(), [column[0].as_py() for column in columns[1:]]
    return named_matrix_edges(matrix, left, top, request)
