"""Graphons given by any function."""

from collections.abc import Callable

import numpy as np

from oodlink.errors import InputError, require_at_least
from oodlink.graph import Graph
from oodlink.graphons.base import Graphon
from oodlink.seeding import generator

_PAIRS_PER_BLOCK = 2**20
_PANELS, _POINTS_PER_PANEL = 64, 4


class FunctionGraphon(Graphon):
    """The graphon `W = function(x, y)`.

    Args:
        function: Takes two NumPy arrays that broadcast, and returns probabilities.
        signal: Takes `[count]` positions, and returns `[count]` or `[count, width]` features.
    """

    def __init__(
        self,
        function: Callable[[np.ndarray, np.ndarray], np.ndarray],
        signal: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        self._function, self._signal = function, signal
        points, _ = self.quadrature()
        grid = self.probability(points[:, None], points)
        if not np.allclose(grid, grid.T):
            raise InputError("A graphon must be symmetric, but W(x, y) differs from W(y, x).")

    def probability(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        try:
            values = np.asarray(self._function(x, y), np.float64)
            values = np.broadcast_to(values, np.broadcast_shapes(x.shape, y.shape))
        except Exception as error:
            raise InputError(
                f"The graphon's function failed on NumPy arrays ({type(error).__name__}: {error}). "
                "Write it with NumPy operations, such as np.where in place of `if`."
            ) from error
        outside = ~((values >= 0) & (values <= 1))
        if outside.any():
            raise InputError(
                f"A graphon's values must be from 0 to 1, but W gave {values[outside][0]:.4g}."
            )
        return values

    def signal(self, x: np.ndarray) -> np.ndarray | None:
        return None if self._signal is None else np.asarray(self._signal(x)).reshape(len(x), -1)

    def quadrature(self) -> tuple[np.ndarray, np.ndarray]:
        """Gauss-Legendre on equal panels, which also copes with a kink such as `|x - y|`."""
        points, weights = np.polynomial.legendre.leggauss(_POINTS_PER_PANEL)
        panels = np.arange(_PANELS)[:, None]
        return ((panels + (points + 1) / 2) / _PANELS).ravel(), np.tile(
            weights / 2 / _PANELS, _PANELS
        )

    def sample(self, num_nodes: int, seed: int) -> Graph:
        """Draw a graph. Every pair is visited, a block of rows at a time."""
        require_at_least(1, num_nodes=num_nodes)
        rng = generator(seed, "graphon")
        positions = rng.random(num_nodes)
        rows = max(1, _PAIRS_PER_BLOCK // num_nodes)
        edges = []
        for start in range(0, num_nodes, rows):
            chances = self.probability(positions[start : start + rows, None], positions[start:])
            linked = np.triu(rng.random(chances.shape) < chances, k=1)
            edges.append((np.argwhere(linked) + start).astype(np.int32))
        return Graph(
            num_nodes, np.concatenate(edges), signals=self.signal(positions), positions=positions
        )
