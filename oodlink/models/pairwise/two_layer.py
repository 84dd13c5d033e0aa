"""Def. 10 with two layers and `Φ(x, y) = y`, without any N × N tensor.

The first layer is closed-form: `m_ij = (d_i + d_j) / 2C_ij`. The second is needed only at the pairs
being scored, and its sum over neighbours does not depend on the weights. So the graph is read once,
here, and a training step never touches it.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from oodlink.features.dense_overlaps import DenseOverlaps, suits_a_gpu
from oodlink.graph import Graph
from oodlink.graph.pairs import as_pairs
from oodlink.kernels.common_neighbors import common_neighbors
from oodlink.kernels.neighbor_overlaps import dice_histograms, dice_sums
from oodlink.kernels.overlap_rows import overlap_index
from oodlink.models.pairwise.functions import KnotUpdate, Ratio


class TwoLayerGraph(NamedTuple):
    """A graph with its two sums over neighbours, by compiled kernels or on a GPU."""

    graph: Graph
    dice_sums: Callable[[np.ndarray], np.ndarray]
    dice_histograms: Callable[[np.ndarray, np.ndarray], np.ndarray]
    backend: str

    @classmethod
    def of(cls, graph: Graph, device: str = "cpu") -> "TwoLayerGraph":
        if suits_a_gpu(graph, device):
            dense = DenseOverlaps(graph, device)
            return cls(graph, dense.dice_sums, dense.dice_histograms, "torch")
        index = overlap_index(graph)
        return cls(graph, partial(dice_sums, index), partial(dice_histograms, index), "numba")

    def ratio_inputs(self, pairs: np.ndarray) -> tuple[Tensor, Tensor]:
        """The second Ψ's inputs `f_ij` and `m_ij`, each `[pairs, 1]`, when the first is `x / y`."""
        pairs = as_pairs(pairs, self.graph.num_nodes)
        m, twice_common = self._first_layer(pairs)
        sums = torch.from_numpy(self.dice_sums(pairs))[:, None]
        return Ratio()(torch.ones_like(m), m), sums / twice_common

    def knot_weights(self, pairs: np.ndarray, first: KnotUpdate) -> Tensor:
        """`[pairs, knots + 2]`, from which `at_knots` makes the second Ψ's two inputs."""
        pairs = as_pairs(pairs, self.graph.num_nodes)
        m, twice_common = self._first_layer(pairs)
        sums = torch.from_numpy(self.dice_histograms(pairs, first.KNOTS))
        return torch.cat([sums / twice_common, *first.locate(m)], dim=1)

    def _first_layer(self, pairs: np.ndarray) -> tuple[Tensor, Tensor]:
        twice_common = 2 * np.maximum(common_neighbors(self.graph, pairs), 1)
        m = self.graph.degrees[pairs].sum(axis=1) / twice_common
        return torch.from_numpy(m)[:, None], torch.from_numpy(twice_common)[:, None]
