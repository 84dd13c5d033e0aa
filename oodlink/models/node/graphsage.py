"""GraphSAGE and its layer."""

from torch import Tensor, nn

from oodlink.models.message_passing.base import MessageGraph
from oodlink.models.node.base import LayeredNodeModel


class SageLayer(nn.Module):
    """One layer of `GraphSAGE`, from `[nodes, inputs]` to `[nodes, outputs]`."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.own = nn.Linear(inputs, outputs)
        self.neighbors = nn.Linear(inputs, outputs, bias=False)

    def forward(self, graph: MessageGraph, x: Tensor) -> Tensor:
        mean = graph.neighbor_sum(x) / graph.degrees.where(graph.degrees > 0, 1)
        return self.own(x) + self.neighbors(mean)


class GraphSAGE(LayeredNodeModel):
    """Hamilton, Ying and Leskovec, "Inductive Representation Learning on Large Graphs" (2017).

        x_i ← W x_i + V mean_{j ∈ N(i)} x_j + b

    The mean is over all neighbours, and is 0 for a node without any.
    """

    has_limit = True

    def make_layer(self, inputs: int, outputs: int) -> nn.Module:
        return SageLayer(inputs, outputs)
