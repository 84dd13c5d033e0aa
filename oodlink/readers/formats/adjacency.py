"""An adjacency matrix in text, with or without names along its top and left."""

from dataclasses import replace

import numpy as np

from oodlink.errors import InputError
from oodlink.readers.cells import texts
from oodlink.readers.contents import Contents
from oodlink.readers.edge_list import EdgeList, NoEdgesError
from oodlink.readers.formats.delimited import read_delimited
from oodlink.readers.request import Request
from oodlink.readers.size_limits import require_cell_count
from oodlink.readers.tables.headers import is_value
from oodlink.readers.values import parse_numbers


def read_adjacency(contents: Contents, request: Request) -> EdgeList:
    options = replace(request.options, header=False, columns=("1", "2"))
    table = read_delimited(contents, Request(options, request.report))
    request.report.header = request.report.header_reason = None
    if table.length == 0:
        raise NoEdgesError("it has no edges.")
    require_cell_count(table.width * table.length, contents.packed_bytes)
    is_named = request.options.header or not is_value(table.column(0)[0].as_py())
    skip = int(is_named)
    columns = [table.column(k) for k in range(skip, table.width)]
    filled = (texts([cell or "0" for cell in column[skip:].to_pylist()]) for column in columns)
    matrix = np.column_stack([parse_numbers(c, lambda k: table.place(k + skip)) for c in filled])
    if is_named:
        left, top = table.column(0)[1:].to_pylist(), [column[0].as_py() for column in columns]
    else:
        left, top = ([str(k + 1) for k in range(count)] for count in matrix.shape)
    if len(set(left) - {""}) < len(left) or len(set(top) - {""}) < len(top):
        raise InputError("the names along its top or left repeat, or one is missing.")
    pairs, weights = np.argwhere(matrix), matrix[matrix != 0]
    if set(left) == set(top) and not options.bipartite:
        position = {name: k for k, name in enumerate(left)}
        pairs[:, 1] = np.array([position[name] for name in top])[pairs[:, 1]]
        return EdgeList(texts(left), pairs, weights)
    request.report.notes.append("Rows are one side, and columns the other.")
    pairs[:, 1] += len(left)
    return EdgeList(texts(left + top), pairs, weights, sides=np.repeat([False, True], matrix.shape))
