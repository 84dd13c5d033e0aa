"""Message passing on a large dense graph: neighbour sums by a compiled kernel, the rest on DGL."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from oodlink.graph import Graph
from oodlink.kernels.bit_products import adjacency_bytes, bit_product
from oodlink.models.message_passing.dgl_graph import DglGraph

# Below either, DGL's sparse product is about as quick.
_LEAST_NODES, _LEAST_DENSITY = 4000, 0.1


class BitGraph(DglGraph):
    backend = "dgl+numba"

    def __init__(self, graph: Graph, device: torch.device) -> None:
        super().__init__(graph, device)
        self._graph = graph

    @staticmethod
    def suits(graph: Graph) -> bool:
        nodes = graph.num_nodes
        return nodes >= _LEAST_NODES and len(graph.csr[1]) >= _LEAST_DENSITY * nodes**2

    @cached_property
    def _strips(self) -> np.ndarray:
        return adjacency_bytes(self._graph)

    def _multiply(self, x: Tensor) -> Tensor:
        if x.dtype != torch.float32:
            return super()._multiply(x)
        return torch.from_numpy(bit_product(self._strips, x.numpy()))
