"""What every graphon can do."""

from abc import ABC, abstractmethod

import numpy as np

from oodlink.graph import Graph


class Graphon(ABC):
    """A symmetric function `W: [0, 1]² → [0, 1]`, with an optional node signal `f`."""

    @abstractmethod
    def probability(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """`W(x, y)`, with NumPy's broadcasting."""

    @abstractmethod
    def signal(self, x: np.ndarray) -> np.ndarray | None:
        """`f(x)` as `[len(x), width]`, or None if nodes carry no signal."""

    @abstractmethod
    def sample(self, num_nodes: int, seed: int) -> Graph:
        """Draw a graph. Node ids say nothing about positions."""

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
        signal = self.signal(np.array([0.5]))
        return 0 if signal is None else signal.shape[1]
