"""The fast path for pairwise models with two layers and `Φ(x, y) = y`. It needs no N × N tensor.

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
from oodlink.models.pairwise.dgl_sums import DglSums
from oodlink.models.pairwise.functions import KnotUpdate, Ratio
from oodlink.models.runtime import Runtime

# The pairs' common-neighbour counts, and their sums over neighbours.
_Sums = Callable[..., tuple[np.ndarray, np.ndarray]]


class TwoLayerGraph(NamedTuple):
    """A graph with its two sums over neighbours: by compiled kernels, on a GPU, or by DGL."""

    graph: Graph
    dice_sums: _Sums
    dice_histograms: _Sums
    backend: str
    signals: Callable[[np.ndarray], np.ndarray] | None = None

    @classmethod
    def of(cls, graph: Graph, runtime: Runtime, budget: int) -> "TwoLayerGraph":
        """Prepare `graph`. On DGL, `budget` is the working memory in bytes for its sums."""
        if runtime.force_dgl:
            on_dgl = DglSums(graph, runtime.device, budget)
            return cls(graph, on_dgl.dice_sums, on_dgl.dice_histograms, "dgl")

        def with_counts(sums: Callable[..., np.ndarray]) -> _Sums:
            return partial(_counts_and_sums, graph, sums)

        if suits_a_gpu(graph, runtime.device):
            dense = DenseOverlaps(graph, runtime.device)
            on_gpu = with_counts(dense.dice_sums), with_counts(dense.dice_histograms)
            return cls(graph, *on_gpu, "torch")
        index = overlap_index(graph)
        sums, histograms = partial(dice_sums, index), partial(dice_histograms, index)
        return cls(graph, with_counts(sums), with_counts(histograms), "numba")

    def ratio_inputs(self, pairs: np.ndarray) -> tuple[Tensor, Tensor]:
        """The second Ψ's inputs `f_ij` and `m_ij`, each `[pairs, 1]`, when the first is `x / y`."""
        pairs = as_pairs(pairs, self.graph.num_nodes)
        common, sums = self.dice_sums(pairs)
        m, twice_common = self._first_layer(pairs, common)
        return Ratio()(torch.ones_like(m), m), torch.from_numpy(sums)[:, None] / twice_common

    def knot_weights(self, pairs: np.ndarray, first: KnotUpdate) -> Tensor:
        """`[pairs, knots + 2]`, from which `at_knots` makes the second Ψ's two inputs."""
        pairs = as_pairs(pairs, self.graph.num_nodes)
        common, sums = self.dice_histograms(pairs, first.KNOTS)
        m, twice_common = self._first_layer(pairs, common)
        return torch.cat([torch.from_numpy(sums) / twice_common, *first.locate(m)], dim=1)

    def _first_layer(self, pairs: np.ndarray, common: np.ndarray) -> tuple[Tensor, Tensor]:
        twice_common = 2 * np.maximum(common, 1)
        m = self.graph.degrees[pairs].sum(axis=1) / twice_common
        return torch.from_numpy(m)[:, None], torch.from_numpy(twice_common)[:, None]


def _counts_and_sums(
    graph: Graph, sums: Callable[..., np.ndarray], pairs: np.ndarray, *rest: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    return common_neighbors(graph, pairs), sums(pairs, *rest)
