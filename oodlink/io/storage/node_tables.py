"""The arrays in which a stored graph keeps its `Attributes`."""

import json
import math
import operator
from typing import Any

import numpy as np
from scipy import sparse

from oodlink.graph.attributes import COLUMN_TYPES, Attributes, Column, NodeTable
from oodlink.io.readers.size_limits import MAX_DECLARED_NODES, parse_json
from oodlink.utils.errors import InputError

_LAYOUT, _SPARSE_PARTS = "attributes_json", ("data", "indices", "indptr")


def attribute_arrays(attributes: Attributes) -> dict[str, Any]:
    table, weights = attributes.table, attributes.weights
    layout = {
        "length": table.length,
        "columns": [
            {"name": c.name, "type": c.type, "width": c.values.shape[1], "words": c.words}
            for c in table.columns
        ],
        "weights": weights and {name: float(weight) for name, weight in weights.items()},
    }
    arrays: dict[str, Any] = {
        _LAYOUT: np.frombuffer(json.dumps(layout).encode(), np.uint8),
        "attribute_rows": attributes.rows,
        "attribute_is_extra": attributes.is_extra,
    }
    for k, column in enumerate(table.columns):
        parts: dict[str, Any] = {"values": column.values}
        if column.is_sparse:
            parts = {part: getattr(column.values, part) for part in _SPARSE_PARTS}
        arrays |= {
            f"column_{k}_{part}": a for part, a in (parts | {"numbers": column.numbers}).items()
        }
    return arrays


def stored_attributes(arrays: Any, num_nodes: int) -> Attributes | None:
    """Compiled loops trust these arrays, so all that they rely on is checked."""
    if _LAYOUT not in arrays:
        return None
    layout = parse_json(arrays[_LAYOUT].tobytes().decode(), "its node table")
    length, weights = operator.index(layout["length"]), layout["weights"]
    rows, is_extra = arrays["attribute_rows"], arrays["attribute_is_extra"]
    _require(
        (rows.dtype, is_extra.dtype) == (np.int32, bool)
        and rows.shape == is_extra.shape == (num_nodes,)
        and 0 < length <= MAX_DECLARED_NODES + 1
        and ((rows >= 0) & (rows < length)).all(),
        "does not have a row for each node",
    )
    columns = tuple(_column(arrays, k, about, length) for k, about in enumerate(layout["columns"]))
    names = {column.name for column in columns}
    _require(len(names) == len(columns), "has two columns of one name")
    _require(
        weights is None or all(n in names and 0 <= w < math.inf for n, w in weights.items()),
        "has weights that are not those of its columns",
    )
    return Attributes(NodeTable(columns, length), rows, is_extra, weights)


def _column(arrays: Any, k: int, about: dict[str, Any], length: int) -> Column:
    shape, words = (length, operator.index(about["width"])), about["words"]
    fault, numbers = f"has a damaged column, number {k + 1}", arrays.get(f"column_{k}_numbers")
    values = entries = arrays.get(f"column_{k}_values")
    if values is None:
        entries, indices, indptr = (arrays[f"column_{k}_{part}"] for part in _SPARSE_PARTS)
        _require(
            indices.dtype.kind == indptr.dtype.kind == "i"
            and (np.diff(indptr) >= 0).all()
            and indptr[-1] == len(entries)
            and ((indices >= 0) & (indices < shape[1])).all(),
            fault,
        )
        values = sparse.csr_array((entries, indices, indptr), shape)
        _require(values.has_canonical_format, fault)
    else:
        values = np.ascontiguousarray(values)
    column = Column(about["name"], about["type"], values, words and tuple(words), numbers)
    _require(
        isinstance(column.name, str)
        and column.type in COLUMN_TYPES
        and (entries.dtype, values.shape) == (np.float32, shape)
        and 0 < shape[1] <= MAX_DECLARED_NODES
        # The entries of a row of length 1. NaN fails this too.
        and -1.001 < entries.min(initial=0) <= entries.max(initial=0) < 1.001
        and not column.is_filled[-1]
        and (words is None or (len(words) == shape[1] and set(map(type, words)) == {str}))
        and (numbers is None or (numbers.dtype.kind, numbers.shape) == ("f", (length,))),
        fault,
    )
    return column


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise InputError(f"its node table {fault}.")
