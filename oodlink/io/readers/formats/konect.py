"""Reads KONECT's `out.*` files, whose rows are two nodes and an optional weight and time."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from oodlink.io.readers.cells import counting_names
from oodlink.io.readers.edge_list import EdgeList, from_name_columns
from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.numbered_rows import node_pairs, without_comments
from oodlink.io.readers.request import Request
from oodlink.io.readers.size_limits import require_node_count
from oodlink.io.readers.tables.edges import weights_and_times
from oodlink.io.readers.tables.splitting import BLANKS, split_rows
from oodlink.io.readers.tables.table import Table
from oodlink.io.readers.text import as_utf8, split_lines


def read_konect(contents: Contents, request: Request) -> EdgeList:
    text = as_utf8(contents.data, request.options, request.report)
    is_bipartite = request.options.bipartite or bool(re.match(rb"\s*%\s*bip\b", text))
    rows = without_comments(split_rows(split_lines(text), BLANKS), request.report)
    width = min(int(rows.widths.max(initial=2)), 4)
    header = ["source", "target", "weight", "time"][:width]
    table = Table(header, width, len(rows), rows.column, rows.place)
    if sizes := re.match(rb"\s*%.*\n\s*%[ \t]*\d+[ \t]+(\d{1,99})[ \t]+(\d{1,99})[ \t]*\n", text):
        counts = int(sizes[1]), int(sizes[2])
        require_node_count(max(counts))
        if is_bipartite:
            names = pa.concat_arrays([counting_names(count, 1) for count in counts])
            pairs = node_pairs(rows, counts) + np.array([0, counts[0]])
            edges = EdgeList(names, pairs, sides=np.repeat([False, True], counts))
        else:
            edges = EdgeList(counting_names(max(counts), 1), node_pairs(rows, counts))
    else:
        edges = from_name_columns(table.names(0), table.names(1), is_bipartite)
    weights, times = weights_and_times(table, request, (0, 1))
    return replace(edges, weights=weights, times=times)
