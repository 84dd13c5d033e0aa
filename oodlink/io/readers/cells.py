"""Converts table cells to text, so that every file format gives the same node names."""

import datetime
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()


def texts(values: Iterable[str]) -> pa.Array:
    return pa.array(values, TEXT)


def mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def matches(column: pa.Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(column, pattern))


def is_empty(column: pa.Array) -> np.ndarray:
    return pc.binary_length(column).to_numpy() == 0


def counting_names(count: int, first: int = 0) -> pa.Array:
    return pa.array(np.arange(first, first + count)).cast(TEXT)


def text_of(value: Any) -> str:
    """A value as a person would have typed it: the number 7.0 is `7`, and a missing one is ``."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bytes):
        return value.decode().strip()
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value).strip()


def text_column(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """`text_of` for a whole Arrow column."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if isinstance(column, pa.ChunkedArray):
        column = column.combine_chunks()
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return pc.utf8_trim_whitespace(column.cast(TEXT).fill_null(""))
    return texts(map(text_of, column.to_pylist()))


def shown(text: str) -> str:
    """The text in quotes and cut to 60 characters, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[str], most: int = 4) -> str:
    """Join items for a message: `a, b and c`, or the first few and the count of the rest."""
    *others, last = items if len(items) <= most else [*items[:most], f"{len(items) - most:,} more"]
    return f"{', '.join(others)} and {last}" if others else last
