"""`FunctionGraphon`: a random graph model whose link probability is any function `W(x, y)`."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from oodlink.data.graphons.base import Graphon, as_position_pairs
from oodlink.graph import Graph
from oodlink.utils.arguments import as_positions, read_only, require_type, require_whole
from oodlink.utils.errors import InputError
from oodlink.utils.seeding import generator

_PAIRS_PER_BLOCK = 2**20
_PANELS, _POINTS_PER_PANEL = 64, 4


class FunctionGraphon(Graphon):
    """A random graph model that links nodes at x and y in [0, 1] with chance `function(x, y)`.

        FunctionGraphon(lambda x, y: x * y).sample(1000, seed=0)

    Args:
        function: Takes two NumPy arrays that broadcast, and returns probabilities. It must be
            symmetric.
        signal: Takes `[count]` positions, and returns `[count]` or `[count, width]` features.
    """

    def __init__(
        self,
        function: Callable[[np.ndarray, np.ndarray], np.ndarray],
        signal: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        require_type("function", function, Callable, "a function W(x, y)")
        require_type("signal", signal, Callable | None, "a function f(x), or None")
        self._function, self._signal = function, signal
        points, _ = self.quadrature()
        grid = self.probability(points[:, None], points)
        if not np.allclose(grid, grid.T):
            raise InputError("A graphon must be symmetric, but W(x, y) differs from W(y, x).")
        self.signal(points)

    def probability(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        x, y = as_position_pairs(x, y)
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

    def signal(self, x: ArrayLike) -> np.ndarray | None:
        x = as_positions("x", x).ravel()
        if self._signal is None:
            return None
        values = np.asarray(self._signal(x))
        has_rows = values.ndim in (1, 2) and len(values) == len(x)
        if not (has_rows and values.dtype.kind in "biuf" and np.isfinite(values).all()):
            raise InputError(
                f"signal must return finite numbers of shape [{len(x)}] or [{len(x)}, width] for "
                f"{len(x)} positions, but returned {values.dtype} of shape {list(values.shape)}."
            )
        return values if values.ndim == 2 else values[:, None]

    def quadrature(self) -> tuple[np.ndarray, np.ndarray]:
        """Gauss-Legendre points and weights on equal panels, which cope with a kink too."""
        points, weights = np.polynomial.legendre.leggauss(_POINTS_PER_PANEL)
        panels = np.arange(_PANELS)[:, None]
        in_panels = (panels + (points + 1) / 2) / _PANELS
        return in_panels.ravel(), np.tile(weights / 2 / _PANELS, _PANELS)

    def sample(self, num_nodes: int, seed: int) -> Graph:
        """Draw a graph. Every pair is visited, a block of rows at a time."""
        require_whole(1, num_nodes=num_nodes)
        rng = generator(seed, "graphon")
        positions = rng.random(num_nodes)
        rows = max(1, _PAIRS_PER_BLOCK // num_nodes)
        blocks = []
        for start in range(0, num_nodes, rows):
            chances = self.probability(positions[start : start + rows, None], positions[start:])
            linked = np.triu(rng.random(chances.shape) < chances, k=1)
            blocks.append((np.argwhere(linked) + start).astype(np.int32))
        edges = read_only(np.concatenate(blocks))
        return Graph(num_nodes, edges, signals=self.signal(positions), positions=positions)
