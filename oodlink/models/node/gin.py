"""The graph isomorphism network and its layer."""

from torch import Tensor, nn

from oodlink.models.message_passing.base import MessageGraph
from oodlink.models.mlp import MLP
from oodlink.models.node.base import LayeredNodeModel


class GinLayer(nn.Module):
    """One layer of `GIN`, from `[nodes, inputs]` to `[nodes, outputs]`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mlp = MLP(inputs, outputs, outputs)

    def forward(self, graph: MessageGraph, x: Tensor) -> Tensor:
        return self.mlp(x + graph.neighbor_sum(x))


class GIN(LayeredNodeModel):
    """Xu, Hu, Leskovec and Jegelka, "How Powerful are Graph Neural Networks?" (2019), with ε = 0.

        x_i ← MLP(x_i + Σ_{j ∈ N(i)} x_j)

    The sum is not normalised, so it grows with N.
    """

    def make_layer(self, inputs: int, outputs: int) -> nn.Module:
        return GinLayer(inputs, outputs)
