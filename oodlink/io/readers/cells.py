"""Converts table cells to text, so that every file format gives the same node names."""

import datetime
import secrets
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oodlink.kernels import numbering
from oodlink.utils.arguments import read_only
from oodlink.utils.errors import InputError

TEXT = pa.large_string()
# Fewer names are left to Arrow, which needs no compiling.
MANY_NAMES = 100_000
# Says where a row is, as in "line 7".
Place = Callable[[int], str]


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
        if abs(float(value)) > 2**24 and np.spacing(np.abs(value)) > 1:
            # It has lost digits, and in this form it gets the warning about that.
            return np.format_float_scientific(value)
        return "" if np.isnan(value) else str(int(value) if value.is_integer() else value)
    if isinstance(value, Decimal) and value.is_finite():
        return str(int(value)) if value == value.to_integral_value() else f"{value:f}"
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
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
    # Through NumPy a float32 stays one, and so 0.7 stays 0.7.
    is_float = pa.types.is_floating(kind)
    return texts(
        map(text_of, column.to_numpy(zero_copy_only=False) if is_float else column.to_pylist())
    )


def values_as_text(values: Any) -> pa.Array:
    try:
        return text_column(pa.array(values, from_pandas=True))
    except (pa.ArrowException, OverflowError):
        # Arrow takes no column of mixed types.
        return texts([text_of(value) for value in values])


def numbered(*columns: pa.Array | pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct texts in order of first appearance, and each cell's index among them."""
    parts = [part for column in columns for part in getattr(column, "chunks", [column])]
    ends = np.cumsum([0, *map(len, parts)])
    if ends[-1] >= MANY_NAMES:
        # A new key each time, so that no file can be made to collide.
        key, hashes = np.uint64(secrets.randbits(64)), np.empty(ends[-1], np.uint64)
        for part, found in zip(parts, np.split(hashes, ends[1:-1]), strict=True):
            numbering.hash_texts(*_buffers(part), key, found)
        ids, firsts = numbering.number_hashes(hashes)
        rows = zip(parts, np.split(firsts, np.searchsorted(firsts, ends[1:-1])), ends, strict=False)
        distinct = pa.concat_arrays([part.take(r - start).cast(TEXT) for part, r, start in rows])
        numbers = zip(parts, np.split(ids, ends[1:-1]), strict=True)
        if all(numbering.are_copies(*_buffers(p), *_buffers(distinct), n) for p, n in numbers):
            return distinct, ids
    encoded = pa.concat_arrays([part.cast(TEXT) for part in parts]).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def _buffers(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each text starts, and the bytes of all."""
    column = column.cast(TEXT)
    _, offsets, data = column.buffers()
    starts = np.frombuffer(offsets, np.int64, len(column) + 1, 8 * column.offset)
    return read_only(starts), read_only(np.frombuffer(data or b"", np.uint8))


def refuse_cell(column: pa.Array, is_bad: np.ndarray, place: Place, fault: str) -> NoReturn:
    value = column[row := int(np.argmax(is_bad))].as_py()
    raise InputError(f"on {place(row)}, {shown(value) if value else 'an empty cell'} {fault}.")


def shown(text: str) -> str:
    """The text in quotes and cut to 60 characters, for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[str], most: int = 4, count: int | None = None) -> str:
    """Join items for a message: `a, b and c`, or the first few and the count of the rest."""
    more = (count or len(items)) - most
    *others, last = [*items[:most], f"{more:,} more"] if more > 0 else items
    return f"{', '.join(others)} and {last}" if others else last
