"""Attributes as short dense vectors, which can be smoothed over a graph and searched.

They are made once for a node table, and serve all of its graph's samples and folds.
"""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from oodlink.graph.attributes import Attributes, Column, NodeTable
from oodlink.kernels.attribute_matches import dense_dots, sparse_dots

WIDTH = 128
# The directions of most variance are found among this many rows.
_FITTED_ROWS = 50_000

_OF_COLUMNS: WeakKeyDictionary[Column, np.ndarray] = WeakKeyDictionary()
_OF_TABLES: WeakKeyDictionary[NodeTable, dict[Any, np.ndarray]] = WeakKeyDictionary()


def similarities(column: Column, rows: np.ndarray) -> np.ndarray:
    """The exact cosine of each pair of the table's rows in one column."""
    values = column.values
    if column.is_sparse:
        return sparse_dots(values.indptr, values.indices, values.data, values.shape[1], rows)
    return dense_dots(values, values, rows)


def column_vectors(column: Column) -> np.ndarray:
    """A row for each of the table's, centred so that unrelated rows have a product of 0."""
    if column.type == "vector" and not column.is_sparse and column.values.shape[1] <= WIDTH:
        # The reader has centred it, and a copy of a large one would take much memory.
        return column.values
    if column not in _OF_COLUMNS:
        vectors, is_filled = _reduced(column.values), column.is_filled[:, None]
        np.subtract(
            vectors, vectors.sum(axis=0) / max(is_filled.sum(), 1), vectors, where=is_filled
        )
        vectors /= max(np.sqrt(np.vdot(vectors, vectors) / max(is_filled.sum(), 1)), 1e-6)
        _OF_COLUMNS[column] = vectors
    return _OF_COLUMNS[column]


def table_vectors(attributes: Attributes) -> np.ndarray:
    """The columns that count as one vector, of length 1 or 0, for each row of the table."""
    used, known = attributes.used, _OF_TABLES.setdefault(attributes.table, {})
    if (key := tuple(used)) not in known:
        parts = [column_vectors(column) for column, _ in used]
        if len(used) == 1 and parts[0] is used[0][0].values:
            return parts[0]
        joined = np.hstack([p * np.float32(w**0.5) for p, (_, w) in zip(parts, used, strict=True)])
        # Each fit may weigh the columns a little differently, and only the latest are needed.
        for earlier in list(known)[:-1]:
            del known[earlier]
        known[key] = normalize(_reduced(joined), copy=False)
    return known[key]


def _reduced(values: Any) -> np.ndarray:
    """A dense copy that is at most `WIDTH` wide."""
    rows, width = values.shape
    if width <= WIDTH:
        return values.copy() if isinstance(values, np.ndarray) else values.toarray()
    fitted = values[:: rows // _FITTED_ROWS + 1]
    *_, directions = randomized_svd(fitted, min(WIDTH, fitted.shape[0]), n_iter=3, random_state=0)
    return np.ascontiguousarray(values @ directions.T, np.float32)
