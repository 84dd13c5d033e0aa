"""The graph attention network and its layer."""

import torch
from torch import Tensor, nn

from oodlink.models.base import Workload
from oodlink.models.message_passing.base import SparseGraph
from oodlink.models.node.base import LayeredNodeModel


class GatLayer(nn.Module):
    """One layer of `GAT`, from `[nodes, inputs]` to `[nodes, outputs]`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=False)
        self.scores = nn.Linear(outputs, 2, bias=False)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, graph: SparseGraph, x: Tensor) -> Tensor:
        values = self.linear(x)
        source_scores, target_scores = self.scores(values).T.contiguous()
        return graph.attention(values, source_scores, target_scores) + self.bias


class GAT(LayeredNodeModel):
    """Veličković and others, "Graph Attention Networks" (2018), with one head and no self-loops.

    α_ij = softmax_j LeakyReLU(s·W x_j + t·W x_i)
    x_i ← Σ_{j ∈ N(i)} α_ij W x_j + b
    """

    def make_layer(self, inputs: int, outputs: int) -> nn.Module:
        return GatLayer(inputs, outputs)

    def memory_needed(self, job: Workload) -> int:
        # An edge softmax holds several floats per arc, and training keeps those of every layer.
        layers_kept = len(self.layers) if job.training else 0
        return super().memory_needed(job) + job.edges * (48 + 32 * layers_kept)
