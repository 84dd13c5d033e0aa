"""Classical scores that need no training. `train` only chooses their threshold.

`N(i)` is the set of i's neighbours, and `d_i` its size. Liben-Nowell and Kleinberg (2007) compare
most of these.
"""

import numpy as np
import torch
from torch import Tensor

from oodlink.graph import Graph
from oodlink.graph.pairs import as_pairs
from oodlink.kernels.common_neighbors import common_neighbors
from oodlink.kernels.neighbor_overlaps import walks_of_three
from oodlink.kernels.overlap_rows import overlap_index
from oodlink.models.base import LinkModel


class Heuristic(LinkModel):
    """A model that is one formula, computed in float64 on the CPU."""

    def formula(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        """`[count]` scores of `[count, 2]` pairs."""
        raise NotImplementedError

    def describe(self, prepared: Graph, pairs: np.ndarray) -> Tensor:
        scores = self.formula(prepared, as_pairs(pairs, prepared.num_nodes))
        return torch.tensor(scores, dtype=torch.float64)

    def forward(self, prepared: Graph, rows: Tensor) -> Tensor:
        return rows

    def backend(self, prepared: Graph) -> str:
        return "numba"


class CommonNeighbors(Heuristic):
    """`|N(i) ∩ N(j)|`."""

    def formula(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return common_neighbors(graph, pairs)


class Dice(Heuristic):
    """`2 |N(i) ∩ N(j)| / (d_i + d_j)`."""

    def formula(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return 2 * common_neighbors(graph, pairs) / np.maximum(graph.degrees[pairs].sum(axis=1), 1)


class Jaccard(Heuristic):
    """`|N(i) ∩ N(j)| / |N(i) ∪ N(j)|`."""

    def formula(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        shared = common_neighbors(graph, pairs)
        return shared / np.maximum(graph.degrees[pairs].sum(axis=1) - shared, 1)


class AdamicAdar(Heuristic):
    """`Σ 1 / log d_z` over the common neighbours z (Adamic and Adar, 2003)."""

    def formula(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return common_neighbors(graph, pairs, 1 / np.log(np.maximum(graph.degrees, 2)))


class ResourceAllocation(Heuristic):
    """`Σ 1 / d_z` over the common neighbours z (Zhou, Lü and Zhang, 2009)."""

    def formula(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return common_neighbors(graph, pairs, 1 / np.maximum(graph.degrees, 1))


class PreferentialAttachment(Heuristic):
    """`d_i · d_j`."""

    def formula(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return graph.degrees[pairs].prod(axis=1)


class PathsOfThree(Heuristic):
    """The number of paths `i – u – z – j` through four distinct nodes."""

    def formula(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        # A linked pair also has walks that go back and forth along its own edge.
        retraced = graph.has_edges(pairs) * (graph.degrees[pairs].sum(axis=1) - 1)
        return walks_of_three(overlap_index(graph), pairs) - retraced
