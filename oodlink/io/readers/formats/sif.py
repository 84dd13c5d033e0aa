"""Reads Cytoscape's SIF files, whose rows are a node, an edge type, and any number of partners."""

from oodlink.io.readers.declared_nodes import declared_edges
from oodlink.io.readers.edge_list import EdgeList
from oodlink.io.readers.file_bytes import Contents
from oodlink.io.readers.request import Request
from oodlink.io.readers.tables.splitting import BLANKS, split_line
from oodlink.io.readers.text import as_utf8, split_lines
from oodlink.utils.errors import InputError


def read_sif(contents: Contents, request: Request) -> EdgeList:
    options, report = request.options, request.report
    lines = split_lines(as_utf8(contents.data, options, report)).to_pylist()
    # The format's rule: names may hold spaces if the file has a tab.
    has_tabs = any("\t" in line.strip() for line in lines)
    separator = options.separator or ("\t" if has_tabs else BLANKS)
    nodes: dict[str, dict] = {}
    edges: list[tuple[str, str, dict]] = []
    for number, line in enumerate(lines, 1):
        cells = list(filter(None, split_line(line, separator) or line.strip().split(separator)))
        if not cells:
            report.empty_lines += 1
        elif line.startswith("# ") and options.comments is not False:
            report.comment_lines += 1
        elif len(cells) == 2:
            raise InputError(
                f"line {number} has two cells, but SIF needs a node, a type of edge and a partner. "
                "If it is a plain list of edges, use --format delimited."
            )
        else:
            nodes.update({name: {} for name in [cells[0], *cells[2:]]})
            edges += [(cells[0], partner, {}) for partner in cells[2:]]
    return declared_edges(nodes, edges, request, has_labels=False)
