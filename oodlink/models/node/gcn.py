"""The graph convolutional network (Kipf and Welling, 2017)."""

from torch import Tensor, nn

from oodlink.message_passing.base import MessageGraph
from oodlink.models.node.base import LayeredNodeModel


class GcnLayer(nn.Module):
    """`x_i ← W Σ_{j ∈ N(i) ∪ {i}} x_j / sqrt((d_i + 1)(d_j + 1)) + b`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)

    def forward(self, graph: MessageGraph, x: Tensor) -> Tensor:
        scale = (graph.degrees + 1).rsqrt()
        scaled = x * scale
        return self.linear((graph.neighbor_sum(scaled) + scaled) * scale)


class GCN(LayeredNodeModel):
    def make_layer(self, inputs: int, outputs: int) -> nn.Module:
        return GcnLayer(inputs, outputs)
