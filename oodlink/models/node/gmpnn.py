"""The node gMPNN of Zhou, Kutyniok and Ribeiro (2022), Def. 3."""

import torch
from torch import Tensor, nn

from oodlink.errors import require_known
from oodlink.message_passing.base import MessageGraph, NeighborMessage
from oodlink.models.mlp import MLP
from oodlink.models.node.base import LayeredNodeModel


class JointMLP(MLP):
    """An MLP on two inputs side by side: a learned Φ or Ψ."""

    def forward(self, *inputs: Tensor) -> Tensor:
        return super().forward(torch.cat(inputs, dim=-1))


class GmpnnLayer(nn.Module):
    """`m_i = (1/N) Σ_j A_ij Φ(x_i, x_j)`, then `x_i ← Ψ(x_i, m_i)`."""

    def __init__(self, message: nn.Module, update: nn.Module) -> None:
        super().__init__()
        self.message, self.update = message, update

    def forward(self, graph: MessageGraph, x: Tensor) -> Tensor:
        return self.update(x, graph.message_sum(self.message, x) / graph.num_nodes)


class NodeGMPNN(LayeredNodeModel):
    """Def. 3 with an MLP as Ψ. `message` is `neighbor` for `Φ(x, y) = y`, or `mlp`."""

    def __init__(
        self, layers: int = 3, width: int = 10, signals: int = 0, message: str = "neighbor"
    ) -> None:
        require_known("message", message, ["neighbor", "mlp"])
        self.learns_message = message == "mlp"
        super().__init__(layers, width, signals)

    def make_layer(self, inputs: int, outputs: int) -> nn.Module:
        message = JointMLP(2 * inputs, outputs, inputs) if self.learns_message else NeighborMessage()
        return GmpnnLayer(message, JointMLP(2 * inputs, outputs, outputs))
