"""The node gMPNN and its layer."""

import torch
from torch import Tensor, nn

from oodlink.models.message_passing.base import MessageGraph, NeighborMessage
from oodlink.models.mlp import MLP
from oodlink.models.node.base import LayeredNodeModel, graph_norm
from oodlink.utils.errors import require_known


class JointMLP(MLP):
    """An MLP on two inputs side by side: a learned Φ or Ψ."""

    def forward(self, *inputs: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(torch.cat(inputs, dim=-1))


class GmpnnLayer(nn.Module):
    """One layer of `NodeGMPNN`, from `[nodes, inputs]` to `[nodes, outputs]`.

    Φ and Ψ begin by standardising their inputs, which in a trained model is a fixed affine map.
    Without it `m_i` is mostly the node's own degree times a constant, and training often stalls.
    """

    def __init__(self, inputs: int, message: nn.Module, update: nn.Module) -> None:
        super().__init__()
        self.message, self.update = message, update
        self.feature_norm, self.message_norm = graph_norm(inputs), graph_norm(inputs)

    def forward(self, graph: MessageGraph, x: Tensor) -> Tensor:
        x = self.feature_norm(x)
        m = graph.message_sum(self.message, x) / graph.num_nodes
        return self.update(x, self.message_norm(m))


class NodeGMPNN(LayeredNodeModel):
    """Zhou, Kutyniok and Ribeiro (2022), Def. 3, with an MLP as Ψ.

        m_i = (1/N) Σ_j A_ij Φ(x_i, x_j)
        x_i ← Ψ(x_i, m_i)

    Args:
        message: `neighbor` for `Φ(x, y) = y`, or `mlp` to learn Φ too.
    """

    has_limit = True

    def __init__(
        self, layers: int = 3, width: int = 10, signals: int = 0, message: str = "neighbor"
    ) -> None:
        require_known("message", message, ["neighbor", "mlp"])
        self.learns_message = message == "mlp"
        super().__init__(layers, width, signals)

    def make_layer(self, inputs: int, outputs: int) -> nn.Module:
        message: nn.Module = NeighborMessage()
        if self.learns_message:
            message = JointMLP(2 * inputs, outputs, inputs)
        return GmpnnLayer(inputs, message, JointMLP(2 * inputs, outputs, outputs))
