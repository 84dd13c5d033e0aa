"""Message passing by dense products, for wide features on dense graphs."""

from functools import cached_property

import torch
from torch import Tensor

from oodlink.graph import Graph
from oodlink.models.message_passing.base import MessageGraph


class DenseGraph(MessageGraph):
    """A graph given by its matrix of arc weights, with a row per target."""

    backend = "dense"

    def __init__(self, matrix: Tensor, num_nodes: float) -> None:
        self.matrix, self.num_nodes = matrix, num_nodes
        self.degrees = matrix.sum(dim=1, keepdim=True)

    @classmethod
    def of(cls, graph: Graph, device: torch.device) -> "DenseGraph":
        i, j = torch.tensor(graph.edges, device=device).unbind(dim=1)
        matrix = torch.zeros(graph.num_nodes, graph.num_nodes, device=device)
        matrix[i, j] = 1
        matrix[j, i] = 1
        return cls(matrix, graph.num_nodes)

    def neighbor_sum(self, x: Tensor) -> Tensor:
        return (self.matrix.to(x.dtype) @ x.flatten(1)).reshape(x.shape)

    @cached_property
    def arcs(self) -> tuple[Tensor, Tensor]:
        targets, sources = self.matrix.nonzero(as_tuple=True)
        return sources, targets

    @cached_property
    def arc_weights(self) -> Tensor:
        sources, targets = self.arcs
        return self.matrix[targets, sources]
