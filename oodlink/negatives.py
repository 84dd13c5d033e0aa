"""Sampling pairs that are not linked."""

from collections.abc import Iterable, Sequence

import numpy as np

from oodlink.errors import InputError
from oodlink.graph import Graph


def sample_non_edges(
    graph: Graph,
    count: int,
    rng: np.random.Generator,
    *,
    exclude: Sequence[np.ndarray] = (),
    groups: np.ndarray | None = None,
    between: Iterable[tuple[int, int]] = ((0, 0),),
) -> np.ndarray:
    """Draw `count` distinct unlinked pairs uniformly, in random order.

    The candidates are numbered, the forbidden numbers are taken out, and the rest are drawn
    directly. Nothing is rejected, so a nearly complete graph takes no longer than a sparse one.

    Args:
        graph: The graph with all of its edges, hidden ones included.
        exclude: Arrays of further pairs that must not be drawn.
        groups: A group number for each node. By default all are in group 0.
        between: The pairs of groups that a pair may join.
    """
    space, forbidden = _space_and_forbidden(graph, exclude, groups, between)
    available = space.size - len(forbidden)
    if available < count:
        found = f"only {available:,} exist" if available else "no unlinked pair exists"
        raise InputError(
            f"{count:,} unlinked pairs are needed as negatives, but {found}. "
            "Hide fewer edges, or use a larger or sparser graph."
        )
    ranks = rng.choice(available, count, replace=False)
    free_below = forbidden - np.arange(len(forbidden))
    return space.pairs(ranks + np.searchsorted(free_below, ranks, side="right"))


def count_non_edges(
    graph: Graph,
    *,
    exclude: Sequence[np.ndarray] = (),
    groups: np.ndarray | None = None,
    between: Iterable[tuple[int, int]] = ((0, 0),),
) -> int:
    """How many pairs `sample_non_edges` could draw with these arguments."""
    space, forbidden = _space_and_forbidden(graph, exclude, groups, between)
    return space.size - len(forbidden)


def _space_and_forbidden(
    graph: Graph,
    exclude: Sequence[np.ndarray],
    groups: np.ndarray | None,
    between: Iterable[tuple[int, int]],
) -> tuple["_PairSpace", np.ndarray]:
    space = _PairSpace(np.zeros(graph.num_nodes, np.int64) if groups is None else groups, between)
    forbidden = np.sort(np.concatenate([space.numbers(p) for p in (graph.edges, *exclude)]))
    return space, forbidden[np.diff(forbidden, prepend=-1) > 0]


class _PairSpace:
    """A numbering of the pairs between chosen groups: a rectangle or a triangle for each choice."""

    def __init__(self, groups: np.ndarray, between: Iterable[tuple[int, int]]) -> None:
        regions = sorted({(min(pair), max(pair)) for pair in between})
        self._low, self._high = np.array(regions, np.int64).reshape(-1, 2).T
        self._groups = groups
        self._sizes = np.bincount(groups, minlength=self._high.max(initial=0) + 1)
        self._members = np.argsort(groups, kind="stable")
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._ranks = np.argsort(self._members) - self._starts[groups]

        rows, columns = self._sizes[self._low], self._sizes[self._high]
        areas = np.where(self._low == self._high, _triangle(rows), rows * columns)
        self._offsets = np.cumsum(areas) - areas
        self.size = int(areas.sum())
        self._region_of = np.full((len(self._sizes),) * 2, -1, np.int32)
        self._region_of[self._low, self._high] = np.arange(len(areas))
        self._region_of[self._high, self._low] = np.arange(len(areas))

    def numbers(self, pairs: np.ndarray) -> np.ndarray:
        """The numbers of those pairs that lie in the space."""
        # In pieces, since a dense graph has tens of millions of edges and each step makes a copy.
        pieces = np.array_split(pairs, len(pairs) // 2**16 + 1)
        return np.concatenate([self._numbers(piece[:, 0], piece[:, 1]) for piece in pieces])

    def _numbers(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        region = self._region_of[self._groups[i], self._groups[j]]
        inside = (region >= 0) & (i != j)
        i, j, region = i[inside], j[inside], region[inside]
        first, second = self._groups[i], self._groups[j]
        swap = np.where(first == second, i < j, first > second)
        row, column = self._ranks[np.where(swap, j, i)], self._ranks[np.where(swap, i, j)]
        row_start = np.where(first == second, _triangle(row), row * self._sizes[self._high[region]])
        return self._offsets[region] + row_start + column

    def pairs(self, numbers: np.ndarray) -> np.ndarray:
        region = np.searchsorted(self._offsets, numbers, side="right") - 1
        low, high, within = self._low[region], self._high[region], numbers - self._offsets[region]
        triangle_row = ((1 + np.sqrt(1 + 8.0 * within)) / 2).astype(np.int64)
        # The square root can be off by one in very large graphs.
        triangle_row -= _triangle(triangle_row) > within
        triangle_row += _triangle(triangle_row + 1) <= within
        row = np.where(low == high, triangle_row, within // self._sizes[high])
        column = np.where(low == high, within - _triangle(row), within % self._sizes[high])
        ends = self._members[np.stack([self._starts[low] + row, self._starts[high] + column], 1)]
        return np.sort(ends, axis=1).astype(np.int32)


def _triangle(rows: np.ndarray) -> np.ndarray:
    return rows * (rows - 1) // 2
