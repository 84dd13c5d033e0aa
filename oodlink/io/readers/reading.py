"""Reading a graph from a file, a data set's name or a Python object."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from oodlink.graph import Graph
from oodlink.graph.hashes import whole_graph_hash
from oodlink.io.readers.cells import listed, shown
from oodlink.io.readers.contents import opened
from oodlink.io.readers.databases import is_database, read_database
from oodlink.io.readers.edge_list import NodeData, build_graph
from oodlink.io.readers.file_patterns import matching_files
from oodlink.io.readers.file_sets import joined_edges
from oodlink.io.readers.known_names import node_names
from oodlink.io.readers.objects import is_iterable_of_rows, with_own_labels
from oodlink.io.readers.ogb_sets import is_ogb_name, training_files
from oodlink.io.readers.options import ATTRIBUTE_OPTIONS, OWN_NODE_DATA, ReadOptions
from oodlink.io.readers.report import ReadReport, Request
from oodlink.io.readers.sources import naming_faults, read_edges
from oodlink.io.readers.tables.records import arrays_table
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded
from oodlink.utils.wording import counted

# Node data that only names or draws a node.
_NAMING = "id", "key", "label", "name", "viz"
_MAY_BE_BIPARTITE = (
    "No name is in both endpoint columns. If they are two kinds of node, use --bipartite."
)


@dataclass(frozen=True)
class Reading:
    graph: Graph
    report: ReadReport

    def lines(self) -> list[str]:
        """The graph's size, and how it was read."""
        return [size_line(self.graph), *self.report.lines()]

    def doubts(self) -> list[str]:
        """What to warn of before a model learns from the graph."""
        has_kinds = self.graph.arcs is not None and self.graph.arcs.kinds.any()
        if self.report.columns_are_disjoint and self.graph.sides is None and not has_kinds:
            return [*self.report.warnings, _MAY_BE_BIPARTITE]
        return self.report.warnings


def size_line(graph: Graph) -> str:
    if (arcs := graph.arcs) is None:
        return f"{graph.num_nodes:,} nodes, {graph.num_edges:,} edges."
    relations = f" of {counted(arcs.num_relations, 'relation')}" if arcs.relations else ""
    return f"{graph.num_nodes:,} nodes, {len(arcs.rows):,} directed links{relations}."


def read_source(source: Any, options: ReadOptions | None = None, tables: Any = None) -> Reading:
    """`read_graph`, with a report of what was decided and dropped.

    `tables` stands in place of `options.attributes`, and may hold Python objects.
    """
    request = Request(options := options or ReadOptions())
    tables = options.attributes if tables is None else tables
    if tables is None and (
        given := [n for n in ATTRIBUTE_OPTIONS if getattr(options, n) is not None]
    ):
        raise InputError(
            f"--{given[0].replace('_', '-')} is about a node table. Give one with --attributes "
            "FILE, or use --attributes graph for the node data of a file such as GraphML."
        )
    graph, node_data = _read_links(source, request)
    if tables is not None:
        # This takes scikit-learn, which is slow to import.
        from oodlink.io.readers.attributes.joining import with_attributes

        graph = with_attributes(graph, tables, node_data, request)
    elif titles := [t for _, table in node_data for t in table.column_names if t not in _NAMING]:
        some = listed(list(map(shown, dict.fromkeys(titles))))
        request.report.holds["node data"] = f"{some}, which --attributes {OWN_NODE_DATA} reads"
        request.report.would_keep["node data"] = ["--attributes", OWN_NODE_DATA]
    return Reading(graph, request.report)


def _read_links(source: Any, request: Request) -> tuple[Graph, NodeData]:
    if isinstance(source, Graph):
        request.report.format, request.report.rows = "graph", source.num_edges
        if source.signals is None:
            return source, ()
        signals = arrays_table({"signals": source.signals}, source.num_nodes)
        return source, ((node_names(source), signals),)
    # Rows are gone through twice, which an iterator does not allow.
    source = list(source) if is_iterable_of_rows(source) else source
    parts = matching_files(os.fspath(source)) if isinstance(source, str | os.PathLike) else [source]
    edges = joined_edges(parts, request) if len(parts) > 1 else read_edges(parts[0], request)
    # Arrow would keep the memory of the text, which NumPy needs next.
    pa.default_memory_pool().release_unused()
    with naming_faults(source):
        graph = with_own_labels(build_graph(edges, request), source, edges.columns)
    return graph, edges.node_data


def read_graph(
    source: Any,
    *,
    format: str | None = None,
    columns: tuple[str, str] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    comments: bool | None = None,
    weight_column: str | None = None,
    min_weight: float | None = None,
    time_column: str | None = None,
    bipartite: bool | None = None,
    sheet: str | None = None,
    key: str | None = None,
    label_column: str | None = None,
    time_format: str | None = None,
    table: str | None = None,
    sql: str | None = None,
    directed: bool | None = None,
    relation_column: str | None = None,
    signed: bool | None = None,
    weighted: bool | None = None,
    symmetric: Sequence[str] | None = None,
    attributes: Any = None,
    attribute_table: str | None = None,
    attribute_id: str | None = None,
    attribute_columns: Sequence[str] | None = None,
    attribute_types: Mapping[str, str] | Sequence[str] | None = None,
    attribute_missing: Any = None,
    name_column: str | None = None,
    kind_column: str | None = None,
    text_model: str | os.PathLike | None = None,
) -> Graph:
    """Read a graph, without its repeats and self-loops. By default it is undirected and untyped.

    Nodes are ordered by side, length of name, and name, whatever the order of the rows.

    Args:
        source: A path, a glob, a URL of a file or a database, `-` for standard input, an OGB name
            such as `ogbl-ddi`, a list or array of pairs, a DataFrame, a SciPy matrix, or a
            NetworkX, DGL or PyG graph. A heterogeneous one keeps its relations.
        format: Such as `delimited`, `xlsx` or `adjacency`, or `triples` for rows of source,
            relation and target. By default the content decides, as for most arguments here.
        columns: The two endpoint columns, by name or by number from 1.
        header: Whether the first row names the columns.
        separator: Its text, or `tab`, `comma`, `semicolon`, `pipe` or `space`.
        encoding: Such as `cp1251`.
        comments: Whether lines that start with `#` or `%` are comments.
        weight_column: What `min_weight`, `weighted` and `signed` go by.
        min_weight: Rows with a smaller weight are dropped.
        time_column: When each edge appeared.
        bipartite: The first endpoint column is one side, and the second the other. By default it
            is so if their names mean two kinds of node and their ids overlap.
        sheet: The sheet of a workbook, by name or by number from 1.
        key: The array in a `.mat` or `.npz` file, the file in an archive, or `FILE/ARRAY`.
        label_column: Whether each row is a link. The false rows become the graph's `non_links`.
        time_format: A pattern such as `%d.%m.%y`, a unit of Unix time such as `ms`, or `number`.
        table: The table or view of a database.
        sql: A query whose rows are the edges, in place of `table`.
        directed: Keep the direction, so that `a → b` and `b → a` are different links.
        relation_column: Which relation each link has: a column, an attribute of edges, or `key`
            for the keys of a NetworkX multigraph. It implies `directed`.
        signed: Read positive and negative weights as two relations. It implies `directed`.
        weighted: Keep the weights, as evidence.
        symmetric: The relations that have no direction. By default, those whose links are nearly
            all listed both ways.
        attributes: A table with a row per node, as a path, a URL or a DataFrame; a matrix whose
            row i is the node named i; `graph` for the source's own node data; or a list of these.
            Nodes that only a table has join the graph, without links.
        attribute_table: Its table in a database, sheet in a workbook, or array in an archive.
        attribute_id: Its column that names the nodes. By default, the one that matches best.
        attribute_columns: The only columns that are attributes. By default, all that are of use.
        attribute_types: Corrections such as `{"dorm": "category"}`. The types are `number`,
            `category`, `tags`, `text`, `vector` and `ignore`.
        attribute_missing: Values that mean a gap, besides an empty cell, `NA` and the like.
        name_column: Its column of readable names, which become `display_names`.
        kind_column: Its column that says what kind a node is, which becomes `node_kinds`.
        text_model: A sentence-transformers model for columns of text, by name or as a folder.
    """
    options = {k: v for k, v in locals().items() if k not in ("source", "attributes")}
    read = read_source(source, ReadOptions(**options), attributes)
    read.report.raise_warnings()
    return read.graph


def source_fingerprint(source: str | os.PathLike, options: ReadOptions | None = None) -> str:
    """A hash of the content of a source, and of any node tables in `options`, for cache keys."""
    options = options or ReadOptions()
    own = _content_hash(source, options.without_attributes())
    if tables := table_fingerprints(options):
        return hashlib.sha256(" ".join([own, *tables]).encode()).hexdigest()
    return own


def table_fingerprints(options: ReadOptions) -> list[str]:
    """A hash of the content of each node table."""
    hashes = []
    for source, part in zip(options.attributes or (), options.attribute_parts(), strict=False):
        if is_database(source):
            with naming_faults(source):
                table = read_database(source, Request(ReadOptions(table=part), is_node_table=True))
            cells = [table.header, *(table.column(k).to_pylist() for k in range(table.width))]
            hashes.append(hashlib.sha256(json.dumps(cells).encode()).hexdigest())
        elif source != OWN_NODE_DATA:
            hashes.append(_content_hash(source, options))
    return hashes


def _content_hash(source: str | os.PathLike, options: ReadOptions) -> str:
    if is_database(source):
        return whole_graph_hash(read_source(source, options).graph)
    source, digest = os.fspath(source), hashlib.sha256()
    files = matching_files(source)
    with naming_faults(source):
        for file in map(str, training_files(source).values() if is_ogb_name(source) else files):
            if file == "-" or (expanded(file).exists() and not expanded(file).is_file()):
                raise InputError("it is read more than once here, so it must be a plain file.")
            with opened(file) as stream:
                while chunk := stream.read(2**24):
                    digest.update(chunk)
            digest = hashlib.sha256(digest.digest())
    return digest.hexdigest()
