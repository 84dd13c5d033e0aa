"""`Adjacency`, the protocol through which kernels read a graph without importing `Graph`."""

from typing import Protocol

import numpy as np


class Adjacency(Protocol):
    @property
    def num_nodes(self) -> int: ...

    @property
    def csr(self) -> tuple[np.ndarray, np.ndarray]: ...

    @property
    def degrees(self) -> np.ndarray: ...

    @property
    def mean_degree(self) -> float: ...

    @property
    def density(self) -> float: ...
