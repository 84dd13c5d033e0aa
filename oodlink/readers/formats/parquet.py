"""Parquet tables."""

from functools import cache

import pyarrow as pa

from oodlink.readers.cells import text_column
from oodlink.readers.contents import Contents
from oodlink.readers.size_limits import require_unpacked_size
from oodlink.readers.tables.table import Request, Table


def read_parquet(contents: Contents, request: Request) -> Table:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.BufferReader(contents.data))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    # Repeated values take almost no room in the file, but each row takes some in memory.
    size = max(sum(group.total_byte_size for group in groups), 8 * file.metadata.num_rows)
    require_unpacked_size(size, len(contents.data))
    header = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]

    @cache
    def column(k: int) -> pa.Array:
        return text_column(file.read([header[k]]).column(0))

    return Table(header, len(header), file.metadata.num_rows, column, lambda k: f"row {k + 1}")
