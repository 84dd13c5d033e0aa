"""Writes a table as Parquet, with its notes in the file's metadata."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from oodlink.io.writers.blocks import Blocks, Columns


def write_parquet(columns: Columns, blocks: Blocks, notes: Sequence[str], stream: BinaryIO) -> None:
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema(
        [(name, _arrow_type(values)) for name, values in columns.items()],
        metadata={"oodlink.notes": "\n".join(notes)} if notes else None,
    )
    with ParquetWriter(stream, schema) as writer:
        for block in blocks:
            # NaN becomes null, since databases sort NaN above every score.
            arrays = [
                pa.array(values, kind, from_pandas=True)
                for values, kind in zip(block, schema.types, strict=True)
            ]
            writer.write_table(pa.table(arrays, schema=schema))


def _arrow_type(values: Any) -> pa.DataType:
    """A lazy column is text, and so is one that has no value to go by."""
    if isinstance(values, np.ndarray) and values.dtype != object:
        return pa.array(values[:0]).type
    if isinstance(values, Sequence) and not isinstance(values, list | tuple | range):
        return pa.string()
    kind = pa.infer_type(values) if len(values) else pa.null()
    return pa.string() if pa.types.is_null(kind) else kind
