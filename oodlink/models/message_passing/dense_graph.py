"""Message passing by dense products, for wide features on dense graphs."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from oodlink.graph import Graph
from oodlink.kernels.bit_products import adjacency_bytes, bit_product
from oodlink.models.message_passing.base import MessageGraph, SymmetricProduct
from oodlink.models.mlp import suits_a_kernel

# In a smaller graph, filling the tables of a product by bits outweighs what they save.
_LEAST_NODES_AS_BITS = 512


class DenseGraph(MessageGraph):
    """A graph given by its matrix of arc weights, with a row per target.

    Args:
        strips: The same matrix as bits, for a faster product on the CPU.
    """

    backend = "dense"

    def __init__(self, matrix: Tensor, num_nodes: float, strips: np.ndarray | None = None) -> None:
        self.matrix, self.num_nodes, self._strips = matrix, num_nodes, strips
        self.degrees = matrix.sum(dim=1, keepdim=True)

    @classmethod
    def of(cls, graph: Graph, device: torch.device) -> "DenseGraph":
        i, j = torch.tensor(graph.edges, device=device).unbind(dim=1)
        matrix = torch.zeros(graph.num_nodes, graph.num_nodes, device=device)
        matrix[i, j] = 1
        matrix[j, i] = 1
        has_bits = matrix.is_cpu and graph.num_nodes >= _LEAST_NODES_AS_BITS
        return cls(matrix, graph.num_nodes, adjacency_bytes(graph) if has_bits else None)

    def neighbor_sum(self, x: Tensor) -> Tensor:
        if (strips := self._strips) is None or not suits_a_kernel(x):
            return (self.matrix.to(x.dtype) @ x.flatten(1)).reshape(x.shape)

        def multiply(columns: Tensor) -> Tensor:
            return torch.from_numpy(bit_product(strips, columns.numpy()))

        return SymmetricProduct.apply(x.flatten(1), multiply).reshape(x.shape)

    @cached_property
    def arcs(self) -> tuple[Tensor, Tensor]:
        targets, sources = self.matrix.nonzero(as_tuple=True)
        return sources, targets

    @cached_property
    def arc_weights(self) -> Tensor:
        sources, targets = self.arcs
        return self.matrix[targets, sources]
