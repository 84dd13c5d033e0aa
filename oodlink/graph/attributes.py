"""`Attributes`: what a node table says of each node, as vectors that can be compared."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

COLUMN_TYPES = ("number", "category", "tags", "text", "vector")


@dataclass(frozen=True, eq=False)
class Column:
    """One attribute. The dot product of two of its rows says how alike they are, up to 1.

    Attributes:
        type: One of `COLUMN_TYPES`.
        values: `[rows, width]` float32, as a NumPy array or a SciPy CSR array with sorted indices.
            A row has length 1, or is all zero where the table has a gap.
        words: The category, tag or term that each place of a row stands for, if it has a name.
        numbers: Of a number, each row's value as it was given, or NaN.
    """

    name: str
    type: str
    values: Any
    words: tuple[str, ...] | None = None
    numbers: np.ndarray | None = None

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @cached_property
    def is_filled(self) -> np.ndarray:
        return np.diff(self.values.indptr) > 0 if self.is_sparse else self.values.any(axis=1)

    @cached_property
    def filled_rows(self) -> int:
        return int(self.is_filled.sum())

    @cached_property
    def counts(self) -> np.ndarray:
        """In a sparse column, how many rows have each word."""
        return np.bincount(self.values.indices, minlength=self.values.shape[1])


@dataclass(frozen=True, eq=False)
class NodeTable:
    """A graph and all of its samples and folds share one. It may have no column at all.

    Its rows are in an order that depends on their ids alone. The last is empty, and stands for
    every node that the table lacks.
    """

    columns: tuple[Column, ...]
    length: int

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for column in self.columns:
            values = column.values
            digest.update(repr([column.name, column.type, values.shape]).encode())
            parts = [values]
            if column.is_sparse:
                parts = [values.indptr.astype(np.int64), values.indices.astype(int), values.data]
            for part in parts:
                digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Attributes:
    """The node table of a graph.

    Attributes:
        rows: For each node, its row of the table, as int32.
        is_extra: For each node, whether the table alone has it, and the edges' source does not.
        weights: The columns that a model goes by, and how much each counts. None until one has
            chosen, which stands for all of them alike.
    """

    table: NodeTable
    rows: np.ndarray
    is_extra: np.ndarray
    weights: Mapping[str, float] | None = None
    # What is derived from these, such as each node's nearest nodes, is thereby derived once.
    _weighted: dict[Any, "Attributes"] = field(default_factory=dict, init=False, repr=False)
    nearest: dict[bool, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def used(self) -> list[tuple[Column, float]]:
        """The columns that count, with their weights."""
        if self.weights is None:
            return [(column, 1.0) for column in self.table.columns]
        by_name = {column.name: column for column in self.table.columns}
        return [(by_name[name], weight) for name, weight in self.weights.items()]

    @cached_property
    def is_described(self) -> np.ndarray:
        """Whether each node has a value in any column that counts."""
        filled = [np.zeros(self.table.length, bool), *(c.is_filled for c, _ in self.used)]
        return np.logical_or.reduce(filled)[self.rows]

    def among(self, nodes: np.ndarray) -> "Attributes":
        """Those of the graph in which `nodes[k]` is node k."""
        return replace(self, rows=self.rows[nodes], is_extra=self.is_extra[nodes])

    def with_blank_nodes(self, count: int) -> "Attributes":
        """For a graph that has grown by nodes which the table lacks."""
        rows = np.pad(self.rows, (0, count), constant_values=self.table.length - 1)
        grown = replace(self, rows=rows, is_extra=np.pad(self.is_extra, (0, count)))
        grown.nearest.update(self.nearest)
        return grown

    def weighted(self, weights: Mapping[str, float]) -> "Attributes":
        if self.weights == weights:
            return self
        if (key := tuple(weights.items())) not in self._weighted:
            self._weighted.clear()
            self._weighted[key] = replace(self, weights=dict(weights))
        return self._weighted[key]
