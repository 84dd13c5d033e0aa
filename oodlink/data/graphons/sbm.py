"""Stochastic block models (Def. 6): graphons that are constant on blocks."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from oodlink.data.graphons.base import Graphon, as_position_pairs
from oodlink.graph import Graph
from oodlink.kernels.compiling import kernel
from oodlink.kernels.pair_sorting import sorted_pairs
from oodlink.utils.arguments import as_positions, read_only, require_type, require_whole
from oodlink.utils.errors import InputError, require
from oodlink.utils.seeding import generator


class SBM(Graphon):
    """A stochastic block model: nodes fall into blocks, which decide the chance of each link.

        SBM([0.5, 0.5], [[0.5, 0.05], [0.05, 0.5]]).sample(1000, seed=0)

    As a graphon, it cuts [0, 1] into one interval for each block, as wide as the block's mass.

    Args:
        masses: The share of nodes in each block.
        probabilities: The symmetric matrix of link probabilities between blocks.
        signals: One row of node features per block.
        exact_sizes: Give each block its share of the nodes exactly, up to rounding. Otherwise each
            node draws its block independently, as in Def. 1.
    """

    def __init__(
        self,
        masses: ArrayLike,
        probabilities: ArrayLike,
        signals: ArrayLike | None = None,
        *,
        exact_sizes: bool = False,
    ) -> None:
        self.masses = _numbers("masses", masses, ndim=1)
        self.probabilities = matrix = _numbers("probabilities", probabilities, ndim=2)
        self.signals = None if signals is None else _numbers("signals", signals, ndim=2)
        require_type("exact_sizes", exact_sizes, bool | np.bool_, "True or False")
        self.exact_sizes = bool(exact_sizes)

        blocks = len(self.masses)
        are_shares = (self.masses > 0).all() and abs(self.masses.sum() - 1) < 1e-6
        require(bool(are_shares), "masses", "positive and sum to 1", masses)
        is_square = matrix.shape == (blocks, blocks)
        require(is_square, "probabilities", f"a {blocks} × {blocks} matrix", probabilities)
        require(np.array_equal(matrix, matrix.T), "probabilities", "symmetric", probabilities)
        in_range = ((matrix >= 0) & (matrix <= 1)).all()
        require(bool(in_range), "probabilities", "from 0 to 1", probabilities)
        if self.signals is not None:
            require(len(self.signals) == blocks, "signals", "one row per block", signals)
        self._bounds = np.concatenate([[0], np.cumsum(self.masses) / self.masses.sum()])

    def settings(self) -> dict[str, Any]:
        """Plain data from which `SBM(**settings)` builds the same model."""
        return {
            "masses": self.masses.tolist(),
            "probabilities": self.probabilities.tolist(),
            "signals": None if self.signals is None else self.signals.tolist(),
            "exact_sizes": self.exact_sizes,
        }

    def block_of(self, x: ArrayLike) -> np.ndarray:
        """The block at each position from 0 to 1, such as a sampled graph's `positions`."""
        return np.searchsorted(self._bounds[1:-1], as_positions("x", x), side="right")

    def probability(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        x, y = as_position_pairs(x, y)
        return self.probabilities[self.block_of(x), self.block_of(y)]

    def signal(self, x: ArrayLike) -> np.ndarray | None:
        return None if self.signals is None else self.signals[self.block_of(x)]

    def quadrature(self) -> tuple[np.ndarray, np.ndarray]:
        """The points and weights of an exact integral: each block's middle, and its mass."""
        return (self._bounds[:-1] + self._bounds[1:]) / 2, np.diff(self._bounds)

    def isomorphic_blocks(self) -> list[tuple[int, int]]:
        """Pairs of blocks whose swap changes neither masses, matrix nor signals (Def. 7)."""
        parts = [self.masses] if self.signals is None else [self.masses, self.signals]
        found = []
        for a, b in combinations(range(len(self.masses)), 2):
            swapped_row = self.probabilities[a].copy()
            swapped_row[[a, b]] = swapped_row[[b, a]]
            are_alike = all(_equal(part[a], part[b]) for part in parts)
            if are_alike and _equal(swapped_row, self.probabilities[b]):
                found.append((a, b))
        return found

    def sample(self, num_nodes: int, seed: int) -> Graph:
        """Draw a graph, in time and memory proportional to its nodes and edges."""
        require_whole(1, num_nodes=num_nodes)
        rng = generator(seed, "sbm")
        positions = self._positions(num_nodes, rng)
        blocks = self.block_of(positions)
        sizes = np.bincount(blocks, minlength=len(self.masses))
        expected = sizes @ self.probabilities @ sizes / 2
        keys = _draw_edge_keys(
            np.argsort(blocks, kind="stable"),
            np.concatenate([[0], np.cumsum(sizes)]),
            self.probabilities,
            int(expected + 4 * np.sqrt(expected)) + 1,
            rng,
        )
        edges = read_only(sorted_pairs(keys, num_nodes))
        return Graph(num_nodes, edges, signals=self.signal(positions), positions=positions)

    def _positions(self, num_nodes: int, rng: np.random.Generator) -> np.ndarray:
        if not self.exact_sizes:
            return rng.random(num_nodes)
        widths = np.diff(self._bounds)
        # Rounding first keeps equal masses tied, so that the last bit never decides a block's size.
        quotas = np.round(widths * num_nodes, 6)
        sizes = quotas.astype(np.int64)
        sizes[np.argsort(sizes - quotas, kind="stable")[: num_nodes - sizes.sum()]] += 1
        blocks = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        return self._bounds[blocks] + widths[blocks] * rng.random(num_nodes)


def _numbers(name: str, values: ArrayLike, ndim: int) -> np.ndarray:
    shape = "a list of numbers" if ndim == 1 else "rows of numbers, all of one length"
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be {shape}, but got {values!r}.") from None
    require(array.ndim == ndim and bool(np.isfinite(array).all()), name, shape, values)
    return read_only(array)


def _equal(first: np.ndarray, second: np.ndarray) -> bool:
    return np.allclose(first, second, rtol=1e-9, atol=0)


@kernel
def _draw_edge_keys(
    members: np.ndarray,
    starts: np.ndarray,
    probabilities: np.ndarray,
    capacity: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Jump from edge to edge by geometric gaps, so that unlinked pairs cost nothing."""
    keys = np.empty(capacity, np.int64)
    count = 0
    for a in range(len(probabilities)):
        for b in range(a + 1):
            if probabilities[a, b] == 0:
                continue
            mean_gap = -1 / np.log1p(-probabilities[a, b])
            row, column = starts[a], np.int64(-1)
            while True:
                column += 1 + np.int64(min(rng.standard_exponential() * mean_gap, 2.0**62))
                while row < starts[a + 1]:
                    width = (row if a == b else starts[b + 1]) - starts[b]
                    if column < width:
                        break
                    column -= width
                    row += 1
                if row == starts[a + 1]:
                    break
                if count == len(keys):
                    keys = np.concatenate((keys, np.empty(count // 8 + 8, np.int64)))
                i, j = members[row], members[starts[b] + column]
                keys[count] = min(i, j) << 32 | max(i, j)
                count += 1
    return keys[:count]
