"""Reads edge lists from Parquet files."""

from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from oodlink.io.readers.cells import text_column
from oodlink.io.readers.contents import Contents
from oodlink.io.readers.report import Request
from oodlink.io.readers.size_limits import require_cell_count, require_unpacked_size, unpacked_limit
from oodlink.io.readers.tables.table import Table, row_place
from oodlink.utils.errors import InputError

_MAX_BATCH_ROWS = 2**20


def read_parquet(contents: Contents, request: Request) -> Table:
    from pyarrow.parquet import ParquetFile

    file, packed_bytes = ParquetFile(pa.BufferReader(contents.data)), contents.packed_bytes
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(k) for group in groups for k in range(group.num_columns)]
    require_unpacked_size(sum(chunk.total_uncompressed_size for chunk in chunks), packed_bytes)
    require_cell_count(file.metadata.num_rows, packed_bytes)
    levels = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    # An index of one level and no name only numbers the rows.
    header = [n for n in file.schema_arrow.names if n != "__index_level_0__" or len(levels) > 1]
    if len(set(header)) < len(header):
        raise InputError("two of its columns have the same name.")

    def values(k: int) -> pa.ChunkedArray:
        own = [c for c in chunks if f"{c.path_in_schema}.".startswith(f"{header[k]}.")]
        require_cell_count(sum(chunk.num_values for chunk in own), packed_bytes)
        if pa.types.is_dictionary(file.schema_arrow.field(header[k]).type):
            return _read_categories(file, header[k], packed_bytes)
        return _read_column(file, header[k], own, packed_bytes)

    titles = [name * (not name.startswith("__index_level_")) for name in header]
    index = tuple(k for k, name in enumerate(header) if name in levels)
    column, length = cache(lambda k: text_column(values(k))), file.metadata.num_rows
    return Table(titles, len(header), length, column, row_place, index=index, values=values)


def _read_categories(file: Any, name: str, packed_bytes: int) -> pa.ChunkedArray:
    """At once, since each batch would come with its own copy of all the categories."""
    parts = file.read([name], use_threads=False).column(name).chunks
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in parts)
    require_unpacked_size(sum(pc.sum(part).as_py() or 0 for part in lengths), packed_bytes)
    return _joined([part.dictionary_decode() for part in parts], file, name)


def _read_column(file: Any, name: str, chunks: list[Any], packed_bytes: int) -> pa.ChunkedArray:
    """A long text is stored once for any number of rows, so only reading shows a column's size.

    No text is longer than its chunk, and so no batch is much larger than the limit.
    """
    longest = [c.total_uncompressed_size for c in chunks if "BYTE_ARRAY" in c.physical_type]
    # A missing value of fixed length takes no room in the file, and its whole length in memory.
    longest += [column.length for column in file.schema]
    rows = min(unpacked_limit(packed_bytes) // max([1, *longest]) + 1, _MAX_BATCH_ROWS)
    parts, size = [], 0
    for batch in file.iter_batches(rows, columns=[name], use_threads=False):
        parts.append(batch.column(name))
        size += parts[-1].get_total_buffer_size()
        require_unpacked_size(size, packed_bytes)
    return _joined(parts, file, name)


def _joined(parts: list[pa.Array], file: Any, name: str) -> pa.ChunkedArray:
    if sum(map(len, parts)) != file.metadata.num_rows:
        raise InputError(f"its column {name!r} has another number of rows than it declares.")
    return pa.chunked_array(parts, None if parts else pa.null())
