"""`Graphon`, the base class of the random graph models that experiments sample from."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from oodlink.graph import Graph
from oodlink.utils.arguments import as_positions
from oodlink.utils.errors import InputError


class Graphon(ABC):
    """A symmetric function `W: [0, 1]² → [0, 1]`, with an optional node signal `f`."""

    @abstractmethod
    def probability(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """`W(x, y)` for positions from 0 to 1, with NumPy's broadcasting."""

    @abstractmethod
    def signal(self, x: ArrayLike) -> np.ndarray | None:
        """`f(x)` as `[len(x), width]`, or None if nodes carry no signal."""

    @abstractmethod
    def sample(self, num_nodes: int, seed: int) -> Graph:
        """Sample a random graph. A node's id says nothing about its latent position."""

    @abstractmethod
    def quadrature(self) -> tuple[np.ndarray, np.ndarray]:
        """Points and weights with `∫ g(x) dx ≈ Σ weights · g(points)` for functions of W and f."""

    @property
    def density(self) -> float:
        """The expected share of pairs that are linked."""
        points, weights = self.quadrature()
        return float(weights @ self.probability(points[:, None], points) @ weights)

    @property
    def signal_width(self) -> int:
        """How many features `signal` gives a node, which is 0 without one."""
        signal = self.signal(np.array([0.5]))
        return 0 if signal is None else signal.shape[1]


def as_position_pairs(x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Check the arguments of `W(x, y)`, and return them as arrays that broadcast."""
    x, y = as_positions("x", x), as_positions("y", y)
    try:
        np.broadcast_shapes(x.shape, y.shape)
    except ValueError:
        shapes = f"{list(x.shape)} and {list(y.shape)}"
        raise InputError(f"x and y must have shapes that broadcast, but got {shapes}.") from None
    return x, y
