"""Opens a node table, a matrix or a graph's own node data, as `NodeRows`."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.attributes.cells import Cells, as_cells, is_list, is_matrix
from oodlink.io.readers.attributes.matrices import MATRIX_FORMATS, read_matrix
from oodlink.io.readers.cells import text_column
from oodlink.io.readers.databases import is_database, read_database
from oodlink.io.readers.edge_list import NodeData
from oodlink.io.readers.file_patterns import matching_files
from oodlink.io.readers.formats.registry import FORMATS
from oodlink.io.readers.objects import read_object
from oodlink.io.readers.options import OWN_NODE_DATA, ReadOptions
from oodlink.io.readers.report import Request
from oodlink.io.readers.sources import naming_faults, open_file, source_name
from oodlink.io.readers.tables.records import (
    arrays_table,
    keyed_table,
    node_frame_table,
)
from oodlink.io.readers.tables.table import Table
from oodlink.utils.errors import InputError
from oodlink.utils.files import expanded
from oodlink.utils.urls import concealed, is_url

# No line holds the last of these, which suits a table of one column.
_SEPARATORS = "\t", ",", ";", "|", "::", "\x1f"
# The readers' advice, in terms of a node table.
_REWORDED = {
    r", or give a query with --sql": "",
    r"--(table|sheet|key)\b": "--attribute-table",
    r", or in another --format| Use --format or --encoding if it is\.": "",
    r"it has no edges: no sheet has two columns of names": "no sheet has a table on it",
    r"one edge, as in \{.*\}": "one node",
    r"not laid out as a graph\. .*": "no table. Save a list of records, one per node.",
    r"it is not a path, a list of pairs, .*": "it is not a path, a DataFrame or a matrix.",
    r"is not a pair of names": "is not a row of a table",
    r"Name the file that holds the edges": "Name the file that holds the table",
}


@dataclass(frozen=True)
class NodeRows:
    """One source of attributes.

    Attributes:
        table: Its header and the places of its rows. The values are in `columns`.
        ids: The name of each row's node, if the source declares it.
        is_matrix: Whether a row's number names its node.
    """

    source: Any
    table: Table
    columns: list[Cells]
    ids: pa.Array | None = None
    is_matrix: bool = False

    @property
    def titles(self) -> list[str]:
        """Distinct and never empty."""
        names = self.table.column_names
        seen: dict[str, int] = {}
        return [
            name if name and seen.setdefault(name, k) == k else f"{name or 'column'} {k + 1}"
            for k, name in enumerate(names)
        ]


@contextmanager
def naming_table(source: Any) -> Iterator[None]:
    """`naming_faults`, for a node table."""
    try:
        with naming_faults(source):
            yield
    except InputError as error:
        message = str(error).replace("Cannot read ", "Cannot read the attributes in ", 1)
        for old, new in _REWORDED.items():
            message = re.sub(old, new, message)
        raise InputError(message) from error.__cause__


def open_tables(
    tables: Any, own: NodeData, names: Collection[str], request: Request
) -> list[NodeRows]:
    """`own` is the node data of the graph's source, and `names` are the graph's."""
    # A list of rows is one table.
    is_several = isinstance(tables, list | tuple) and not any(
        isinstance(part, list | tuple | int | float)
        or (isinstance(part, Mapping) and not any(key in names for key in map(str, part)))
        for part in tables[:1]
    )
    opened = []
    sources = tables if is_several else [tables]
    for source, part in zip(sources, request.options.attribute_parts(), strict=False):
        if isinstance(source, str) and source == OWN_NODE_DATA:
            if not own:
                raise InputError(
                    "--attributes graph stands for the node data of a graph such as GraphML, but "
                    "this one has none. Give a table with a row per node."
                )
            with naming_table(source):
                opened += [_node_rows(source, table, ids) for ids, table in own]
            continue
        is_path = isinstance(source, str | os.PathLike)
        for file in matching_files(concealed(os.fspath(source))) if is_path else [source]:
            with naming_table(file):
                opened += _open_as_needed(file, part, names, request)
    if not opened:
        raise InputError("attributes is an empty list. Give a table, or leave it out.")
    return opened


def _open_as_needed(
    source: Any, part: str | None, names: Collection[str], request: Request
) -> list[NodeRows]:
    """A text is read again until it shows the graph's names.

    It may need the graph's separator or encoding, and its cells may be full of other separators.
    """
    given, fault = request.options, None
    readings: list[tuple[list[NodeRows], list[str]]] = []
    separators = dict.fromkeys([None, given.separator, *_SEPARATORS])
    # A pipe would be empty the second time.
    can_repeat = isinstance(source, str) and (is_url(source) or expanded(source).is_file())
    for separator, encoding in product(separators, dict.fromkeys([None, given.encoding])):
        options = ReadOptions(separator=separator, encoding=encoding)
        own = Request(options, known_names=names, is_node_table=True)
        try:
            found = _open(source, part, own)
        except InputError as error:
            found, fault = [], fault or error
        is_text = own.report.format in ("delimited", "json", "jsonl")
        has_names = bool(found) and (not is_text or _has_names(found[0], names))
        if has_names or (found and not (separator or encoding)):
            readings.insert(0, (found, own.report.warnings))
        is_sure = has_names and not (own.report.warnings and given.encoding and not encoding)
        if is_sure or not (can_repeat and is_text):
            break
    if not readings:
        raise fault or AssertionError
    found, doubts = readings[0]
    request.report.warnings += [f"{source_name(source)}: {doubt}" for doubt in doubts]
    return found


def _has_names(rows: NodeRows, names: Collection[str]) -> bool:
    columns = (cells for cells in rows.columns[:20] if not (is_matrix(cells) or is_list(cells)))
    least = 0.3 * min(rows.table.length, len(names))
    return rows.ids is not None or any(
        sum(name in names for name in pc.unique(text_column(cells)).to_pylist()) >= least
        for cells in columns
    )


def _open(source: Any, part: str | None, request: Request) -> list[NodeRows]:
    found: Any
    if is_database(source):
        found = read_database(source, replace(request, options=ReadOptions(table=part)))
    elif isinstance(source, str):
        request = replace(request, options=replace(request.options, key=part, sheet=part))
        contents = open_file(source, request)
        if request.report.format in MATRIX_FORMATS:
            matrix, ids = read_matrix(contents, request)
            return [_matrix_rows(source, matrix, ids)]
        found = FORMATS[request.report.format].read(contents, request)
    elif hasattr(source, "iloc") or hasattr(source, "to_pandas"):
        frame = source if hasattr(source, "iloc") else source.to_pandas()
        found = node_frame_table(
            frame.to_frame(frame.name or "value") if frame.ndim == 1 else frame
        )
    elif hasattr(source, "shape"):
        return [_matrix_rows(source, source, None)]
    elif isinstance(source, Mapping):
        found = keyed_table(source, request.known_names or ())
    else:
        found = read_object(source, request)
    if isinstance(found, Table):
        return [_node_rows(source, found, None)]
    if not found.node_data:
        raise InputError("it is a graph without node data, and no table with a row per node.")
    # These are about its edges.
    request.report.warnings.clear()
    return [_node_rows(source, table, ids) for ids, table in found.node_data]


def _matrix_rows(source: Any, matrix: Any, ids: pa.Array | None) -> NodeRows:
    if len(matrix.shape) not in (1, 2):
        raise InputError(f"it needs a row per node, but its shape is {tuple(matrix.shape)}.")
    rows = _node_rows(source, arrays_table({"matrix": matrix}, matrix.shape[0]), ids)
    return replace(rows, is_matrix=ids is None)


def _node_rows(source: Any, table: Table, ids: pa.Array | None) -> NodeRows:
    if table.length == 0:
        raise InputError("it has no rows.")
    columns = [as_cells((table.values or table.column)(k)) for k in range(table.width)]
    # These would keep the whole file in memory.
    table = replace(table, column=columns.__getitem__, values=table.values and columns.__getitem__)
    return NodeRows(source, table, columns, ids)
