"""Message passing on DGL's kernels: the default."""

import torch
from torch import Tensor

from oodlink.graph import Graph
from oodlink.models.message_passing.base import SparseGraph
from oodlink.models.message_passing.dgl_import import import_dgl
from oodlink.models.message_passing.factored_attention import factored_attention


class DglGraph(SparseGraph):
    backend = "dgl"

    def __init__(self, graph: Graph, device: torch.device) -> None:
        super().__init__(graph, device)
        self._ops = import_dgl(device).ops

    def _multiply(self, x: Tensor) -> Tensor:
        return self._ops.copy_u_sum(self.dgl, x)

    def weighted_sum(self, x: Tensor, weights: Tensor) -> Tensor:
        return self._ops.u_mul_e_sum(self.dgl, x, weights[:, None])

    def edge_softmax(self, scores: Tensor) -> Tensor:
        return self._ops.edge_softmax(self.dgl, scores[:, None])[:, 0]

    def attention(self, x: Tensor, source_scores: Tensor, target_scores: Tensor) -> Tensor:
        if x.is_cpu:
            result = factored_attention(
                self._indptr, self._sources, x, source_scores, target_scores
            )
            if result is not None:
                return result
        return super().attention(x, source_scores, target_scores)
