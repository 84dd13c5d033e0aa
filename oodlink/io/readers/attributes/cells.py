"""The cells of one column of a node table, and their conversion to numbers and lists."""

import ast
import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from oodlink.io.readers.cells import TEXT, Place, mask, matches, text_column, text_of, texts
from oodlink.io.readers.formats.matrices import require_sound_indices
from oodlink.io.readers.size_limits import require_node_count
from oodlink.io.readers.values import parse_numbers
from oodlink.utils.errors import InputError

# An Arrow array of texts, numbers or lists, with null for a gap. Or a dense or sparse matrix.
Cells: TypeAlias = Any

GAPS = "", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "-", "?"
_CURRENCY = "^[$€£¥] ?| ?[$€£¥]$"


def is_matrix(cells: Cells) -> bool:
    return not isinstance(cells, pa.Array)


def is_list(cells: pa.Array) -> bool:
    return hasattr(cells.type, "value_field")


def is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def as_cells(values: Any) -> Cells:
    """From whatever holds a column. Numbers and lists stay such, and all else becomes text."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values if values.layout is type(values)().layout else values.to_dense()
        values = (values.float() if values.is_floating_point() else values).numpy()
    if len(getattr(values, "shape", ())) > 1:
        if values.shape[1:] != (1,):
            return _checked_matrix(values)
        values = np.ravel(values.toarray() if sparse.issparse(values) else values)
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        if isinstance(values, list) or values.dtype == object:
            values = [
                v.tolist() if getattr(v, "ndim", 0) or hasattr(v, "detach") else v for v in values
            ]
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            return texts([text_of(list(v) if isinstance(v, set | tuple) else v) for v in values])
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if pa.types.is_struct(values.type) or pa.types.is_map(values.type):
        # Such as how Gephi draws a node.
        return pa.nulls(len(values), TEXT)
    return values if is_numeric(values.type) or is_list(values) else text_column(values)


def _checked_matrix(matrix: Any) -> Any:
    if matrix.dtype.kind not in "biuf" or 0 in matrix.shape:
        raise InputError(f"it holds {matrix.dtype} of shape {matrix.shape}, not a real matrix.")
    require_node_count(max(matrix.shape))
    if not sparse.issparse(matrix):
        return np.asarray(matrix).reshape(len(matrix), -1)
    if hasattr(matrix, "check_format"):
        require_sound_indices(matrix)
    return sparse.csr_array(matrix)


def with_gaps(cells: Cells, missing: Collection[str]) -> Cells:
    """With null for each of `GAPS` and `missing`, in any case. A number matches by its value."""
    if is_matrix(cells) or is_list(cells):
        return cells
    numbers = [float(text) for text in missing if re.fullmatch(r"[+-]?\d+(\.\d*)?", text)]
    if is_numeric(cells.type):
        values = cells.to_numpy(zero_copy_only=False)
        is_gap = ~np.isfinite(values) | np.isin(values, numbers)
    else:
        spellings = [*GAPS, *map(str.lower, missing), *map(str, numbers), *map(text_of, numbers)]
        is_gap = mask(pc.is_in(pc.utf8_lower(cells), texts(spellings)))
    return pc.if_else(is_gap, pa.scalar(None, cells.type), cells) if is_gap.any() else cells


def as_text(cells: pa.Array) -> pa.Array:
    """Gaps stay null."""
    return pc.if_else(cells.is_null(), pa.scalar(None, TEXT), text_column(cells))


def as_numbers(cells: pa.Array, place: Place) -> np.ndarray:
    """NaN for a gap. Raises if a cell is no number."""
    if is_numeric(cells.type):
        return cells.to_numpy(zero_copy_only=False)
    filled, numbers = np.flatnonzero(mask(cells.is_valid())), np.full(len(cells), np.nan)
    present = as_text(cells).take(filled)
    if mark := thousands_mark(present):
        present = pc.replace_substring(present, mark, "")
    try:
        numbers[filled] = present.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        bare = pc.replace_substring_regex(present, _CURRENCY, "")
        numbers[filled] = parse_numbers(bare, lambda k: place(filled[k]), "value of this column")
    return np.where(np.isfinite(numbers), numbers, np.nan)


def thousands_mark(cells: pa.Array) -> str | None:
    """In a column such as `35`, `1,200` and `4,410`, which has no fraction of another length."""
    for mark, telling in ((",", r",\d{3}$"), (".", r"\.\d\d0$")):
        pattern = rf"^-?(\d{{1,3}}|[1-9]\d{{0,2}}(\{mark}\d{{3}})+)$"
        fits = all(matches(part, pattern).all() for part in (cells[:20], cells))
        if fits and matches(cells, telling).any() and matches(cells, r"^-?\d+$").any():
            return mark
    return None


def as_lists(cells: pa.Array, separator: str) -> pa.Array:
    """Lists of texts, from lists or from texts that spell them. `separator` is a pattern."""

    def items(cell: Any) -> list[str] | None:
        if isinstance(cell, str) and cell[0] + cell[-1] in ("[]", "{}", "()"):
            cell = _literal(cell)
        parts = re.split(separator, cell) if isinstance(cell, str) else cell or ()
        return list(filter(None, map(text_of, parts))) or None

    given = cells if is_list(cells) else as_text(cells)
    return pa.array(list(map(items, given.to_pylist())), pa.large_list(TEXT))


def _literal(text: str) -> Any:
    """A list as JSON, Python or NumPy writes it, or else the text between the brackets."""
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            # NumPy puts no commas between texts, and Python would join them.
            if isinstance(value := parse(re.sub(r"'\s+'", "', '", text)), list | tuple | set):
                return sorted(value, key=str) if isinstance(value, set) else value
    return text[1:-1].strip()
