"""Cuts a table into blocks of rows for the writers, so that it is never held whole as text."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

Columns = Mapping[str, Sequence | np.ndarray]
# For each run of rows, a slice of every column.
Blocks = Iterator[list[Any]]

_BLOCK_ROWS = 65_536


def in_blocks(columns: Columns, rows: int, progress: Callable[[int], None] | None) -> Blocks:
    for start in range(0, rows, _BLOCK_ROWS):
        stop = min(start + _BLOCK_ROWS, rows)
        yield [values[start:stop] for values in columns.values()]
        if progress is not None:
            progress(stop - start)


def plain_values(values: Any) -> list:
    """Plain Python values, with None for a number that is missing."""
    if isinstance(values, np.ndarray) and values.dtype in (np.float32, np.float64):
        numbers = pa.array(values, from_pandas=True)
        if values.dtype == np.float32:
            numbers = numbers.cast(pa.string()).cast(pa.float64())
        return numbers.to_pylist()
    values = values.tolist() if getattr(values, "dtype", None) == np.dtype(object) else values
    return [value if type(value) is str else plain(value) for value in values]


def plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        # By way of its text, a float32 0.1 stays 0.1 and does not become 0.10000000149.
        value = float(str(value)) if isinstance(value, np.float32) else value.item()
    return None if isinstance(value, float) and math.isnan(value) else value
