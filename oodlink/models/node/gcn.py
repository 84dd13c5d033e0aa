"""The graph convolutional network and its layer."""

from torch import Tensor, nn

from oodlink.models.message_passing.base import MessageGraph
from oodlink.models.node.base import LayeredNodeModel


class GcnLayer(nn.Module):
    """One layer of `GCN`, from `[nodes, inputs]` to `[nodes, outputs]`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)

    def forward(self, graph: MessageGraph, x: Tensor) -> Tensor:
        scale = (graph.degrees + 1).rsqrt()
        scaled = x * scale
        return self.linear((graph.neighbor_sum(scaled) + scaled) * scale)


class GCN(LayeredNodeModel):
    """Kipf and Welling, "Semi-Supervised Classification with Graph Convolutional Networks" (2017).

    x_i ← W Σ_{j ∈ N(i) ∪ {i}} x_j / sqrt((d_i + 1)(d_j + 1)) + b
    """

    def make_layer(self, inputs: int, outputs: int) -> nn.Module:
        return GcnLayer(inputs, outputs)
