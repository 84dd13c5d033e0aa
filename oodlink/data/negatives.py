"""Negative sampling: drawing pairs of nodes that are not linked, uniformly and without repeats."""

from collections.abc import Iterable, Sequence

import numpy as np

from oodlink.graph import Graph, require_graph
from oodlink.graph.pairs import as_pairs
from oodlink.utils.arguments import (
    as_array,
    refusal,
    require_generator,
    require_type,
    require_whole,
)
from oodlink.utils.errors import InputError


def sample_non_edges(
    graph: Graph,
    count: int,
    rng: np.random.Generator,
    *,
    exclude: Sequence[np.ndarray] = (),
    groups: np.ndarray | None = None,
    between: Iterable[tuple[int, int]] = ((0, 0),),
) -> np.ndarray:
    """Draw `count` distinct unlinked pairs uniformly, to serve as a task's negatives.

    Args:
        graph: The graph with all of its edges, hidden ones included.
        rng: Such as `np.random.default_rng(0)`.
        exclude: A list of `[count, 2]` arrays of further pairs that must not be drawn.
        groups: A group number for each node. By default all are in group 0.
        between: The pairs of groups that a pair may join. To cross the sides of a bipartite graph,
            pass `groups=graph.sides, between=[(0, 1)]`.

    Returns:
        `[count, 2]` node ids `i < j`, in random order.
    """
    require_graph(graph)
    require_whole(0, count=count)
    require_generator(rng)
    require_type("exclude", exclude, Iterable, "a list of arrays of pairs")
    excluded = [as_pairs(pairs, graph.num_nodes, "Each array in exclude") for pairs in exclude]
    unlinked = UnlinkedPairs(graph, _as_groups(groups, graph.num_nodes), _as_regions(between))
    unlinked.remove(*excluded)
    return unlinked.sample(count, rng)


def _as_groups(groups: np.ndarray | None, nodes: int) -> np.ndarray:
    if groups is None:
        return np.zeros(nodes, np.int64)
    allowed = f"{nodes:,} integers, one for each node"
    numbers = as_array("groups", groups, allowed)
    if numbers.shape != (nodes,) or numbers.dtype.kind not in "biu":
        raise refusal("groups", allowed, numbers)
    return numbers


def _as_regions(between: Iterable[tuple[int, int]]) -> np.ndarray:
    allowed = "a list of pairs of groups, such as [(0, 1)]"
    require_type("between", between, Iterable, allowed)
    regions = as_array("between", list(between), allowed)
    if regions.size and (regions.shape[1:] != (2,) or regions.dtype.kind not in "biu"):
        raise refusal("between", allowed, regions)
    return regions.astype(np.int64).reshape(-1, 2)


class UnlinkedPairs:
    """The unlinked pairs between chosen groups of nodes, from which negatives are drawn.

    All pairs are numbered, the forbidden numbers are kept sorted, and the rest are drawn directly.
    Nothing is rejected, so a nearly complete graph takes no longer than a sparse one.

    Args:
        groups: A group number for each node.
        between: `[count, 2]`, the pairs of groups that a pair may join.
    """

    def __init__(self, graph: Graph, groups: np.ndarray, between: np.ndarray) -> None:
        self._space = _PairSpace(groups, between)
        self._forbidden = self._space.numbers(graph.edges)
        self._forbidden.sort()

    @property
    def size(self) -> int:
        return self._space.size - len(self._forbidden)

    def remove(self, *arrays: np.ndarray) -> None:
        """Forbid the pairs of each `[count, 2]` array. Any may be forbidden already."""
        if not arrays:
            return
        numbers = np.unique(self._space.numbers(np.concatenate(arrays)))
        places = np.searchsorted(self._forbidden, numbers)
        is_new = places == np.searchsorted(self._forbidden, numbers, side="right")
        self._forbidden = np.insert(self._forbidden, places[is_new], numbers[is_new])

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw `count` distinct pairs in random order. They can be drawn again until removed."""
        if self.size < count:
            found = f"only {self.size:,} exist" if self.size else "no unlinked pair exists"
            raise InputError(
                f"{count:,} unlinked pairs are needed as negatives, but {found}. "
                "Hide fewer edges, or use a larger or sparser graph."
            )
        ranks = rng.choice(self.size, count, replace=False)
        free_below = np.arange(len(self._forbidden))
        np.subtract(self._forbidden, free_below, out=free_below)
        return self._space.pairs(ranks + np.searchsorted(free_below, ranks, side="right"))


class _PairSpace:
    """A numbering of the pairs between chosen groups: a rectangle or a triangle for each choice."""

    def __init__(self, groups: np.ndarray, between: np.ndarray) -> None:
        # The chosen groups are numbered from 0 and all others follow as one, to keep tables small.
        chosen = np.unique(between)
        regions = np.unique(np.sort(np.searchsorted(chosen, between), axis=1), axis=0)
        groups = np.where(np.isin(groups, chosen), np.searchsorted(chosen, groups), len(chosen))
        self._low, self._high = regions.T
        self._groups = groups
        self._sizes = np.bincount(groups, minlength=len(chosen) + 1)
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
        """Each pair's index among all pairs between the chosen groups. Others are left out."""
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
