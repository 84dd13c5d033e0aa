"""Refuses, by name, files that would pass for an edge list but are something else."""

import re

from oodlink.io.readers.cells import shown
from oodlink.io.readers.tables.table import Rows
from oodlink.utils.errors import InputError

AS_ADJACENCY_LIST = "If each row is a node and its neighbours, use --format adjlist."
_BY_GEPHI = "Open it in Gephi, and export it as GEXF or GraphML."
_BY_NETWORKX = "Read it with NetworkX, and pass that graph or save it as GraphML."
# How to convert them, and how each one starts.
_STARTS = {
    _BY_GEPHI: {
        "a GDF file": r"(?i)\s*nodedef>",
        "a UCINET DL file": r"(?i)\s*dl[\s,]+(n[rcm]?(\s*=|\s+\d+\s*[a-z])|format\b)",
        "a Netdraw VNA file": r"(?i)\s*\*(node|tie) (data|properties)",
        "Trivial Graph Format": r"(\d+( [^\d\s].*)?\n+)++#\s*\n\d+ \d",
        "a Tulip file": r"\s*\(tlp\b",
        "a Graphviz drawing": r"(?i)(\s*//.*)*+\s*(strict\s+)?(di)?graph\b[^\n,;]*(\n\s*+)?\{\s",
    },
    _BY_NETWORKX: {
        "a LEDA file": r"(#.*\n+)*+LEDA\.GRAPH",
        "graph6": r">>(graph|sparse)6<<",
        "a multiline adjacency list": r"(#.*\n+)*+(\S+ 0\n+)*+\S+ \d+\n+\S+ \{.*\}\n",
    },
    "Read it with igraph, and save it as GraphML.": {
        "an LGL file": r"(# \S+\n+([^#\s]+( \d*\.\d+)?\n+)++){2}"
    },
    "Export it from Cytoscape as GraphML.": {"an XGMML file": r"(?s)\s*(<[?!].*)?<graph\s"},
    "Keep its lines of edges alone.": {"a DIMACS file": r"(c\b.*\n+)*+p\s+[a-z]+\s+\d+\s+\d"},
    "Unpack or download it first.": {"an SQLite database": r"SQLite format 3\0"},
    "Fetch the file with git lfs pull.": {"a Git LFS pointer": r"version https://git-lfs"},
    "Save the edges as a table.": {
        "XML or HTML, but not GraphML or GEXF": r"(?i)\s*<(\?xml|!doctype|html)",
        "RDF in Turtle": r"\s*@(prefix|base)\s+\S*\s*<",
        "YAML": r"(---\n+)?(\w+:.*\n+)*(nodes|edges|links):\s*\n\s*-",
        "a pickle, which can run code": r"\x80[\x02-\x05]",
        "a PDF document": r"%PDF-",
    },
}


def refuse_by_start(start: str) -> None:
    for fix, kinds in _STARTS.items():
        if kind := next((kind for kind in kinds if re.match(kinds[kind], start)), None):
            raise InputError(f"it seems to be {kind}. {fix} If it is not, name its --format.")


def refuse_by_rows(rows: Rows, count: int) -> None:
    """`rows` are the first of the `count` that are neither empty nor comments."""
    if count < 3:
        return
    first, *below = (list(filter(None, rows.row(k))) for k in range(min(len(rows), 1000)))
    if _gives_counts(first, below, count - 1, int(rows.used_widths[1:].sum())):
        raise InputError(
            f"{rows.place(0)}, {shown(' '.join(first))}, seems to give the numbers of nodes and "
            "edges. If edges follow, skip it with --header, and if it is an edge, use --no-header. "
            "If this is a METIS file, put each node's number before its line of neighbours, as "
            "awk '!/^%/ && n++ {print n-1, $0}' does, and read that with --format adjlist."
        )
    heads = {row[0].removesuffix(":") for row in below}
    lists = [re.split(r"[,;] ?| ", row[1].strip("[]")) for row in below if len(row) == 2]
    listed = [name for names in lists if len(names) > 1 for name in names]
    has_lists = 2 * sum(name in heads for name in listed) > max(len(listed), len(below))
    has_colons = all(re.match(r"[^\s:]+:(\s|$)", row[0]) for row in below)
    if len(heads) == len(below) and (has_lists or has_colons):
        raise InputError(
            f"it seems to be an adjacency list. {AS_ADJACENCY_LIST} If not, use --columns 1,2."
        )


def _gives_counts(first: list[str], below: list[list[str]], rows: int, cells: int) -> bool:
    if not 2 <= len(first) <= 4 or not all(c.isdecimal() and len(c) < 20 for c in first):
        return False
    nodes, edges, *more = map(int, first)
    names = {name for row in below for name in row[:2]}
    highest = max((int(n) for n in names if n.isdecimal() and len(n) < 20), default=0)
    if more and more[0] == rows and (nodes == edges or len(below[0]) < len(first)):
        # The sizes of a matrix, and the number of its entries.
        return max(nodes, edges) >= highest
    is_edge_count = rows in (edges, 2 * edges) and nodes >= max(len(names), highest)
    # In either order and with any ids, if there are too many rows for a coincidence.
    is_edge_count |= rows > 20 and {nodes, edges} == {len(names), rows}
    # METIS lists each edge at both ends, with or without weights for edges and nodes.
    is_metis = cells in (2 * edges + nodes * bool(more), 4 * edges + nodes * bool(more))
    is_metis |= cells in (2 * edges, 4 * edges)
    return is_edge_count or (is_metis and rows <= nodes and (bool(more) or highest <= nodes))
