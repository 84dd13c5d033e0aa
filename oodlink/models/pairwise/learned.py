"""`pairwise-learned`: the pairwise GNN whose update function Ψ is a trained MLP."""

import numpy as np
from torch import Tensor, nn

from oodlink.models.message_passing.base import NeighborMessage
from oodlink.models.pairwise.base import PositivePairwiseModel
from oodlink.models.pairwise.functions import KnotUpdate, LogMLP, PairLayer
from oodlink.models.pairwise.general import PairGraph
from oodlink.models.pairwise.knot_product import at_knots
from oodlink.models.pairwise.two_layer import TwoLayerGraph
from oodlink.utils.arguments import require_whole
from oodlink.utils.errors import require_known


class PairwiseLearned(PositivePairwiseModel):
    """`PairwiseModel` with the learned Ψ of Zhou, Kutyniok and Ribeiro (2022), on logarithms:

        Ψ(x, y) = exp(MLP(log x, log y))

    Each MLP has two hidden layers, and embeddings are `[pairs, width]`. The first Ψ is a
    `KnotUpdate`.

    Args:
        width: The width of every layer's embedding.
        hidden: The width of the MLPs' hidden layers.
        message: `neighbor` for `Φ(x, y) = y`, or `mlp` to learn Φ too. The first layer's inputs
            are all 1, so its Φ has nothing to learn.
        path: `two-layer`, `general`, or `auto` for the former with two layers and `neighbor`.
        attributes: Whether the head also gets signals from node attributes. Fitting sets it.
    """

    def __init__(
        self,
        layers: int = 2,
        width: int = 5,
        hidden: int = 5,
        message: str = "neighbor",
        path: str = "auto",
        block_megabytes: int = 256,
        attributes: bool = False,
    ) -> None:
        require_whole(1, layers=layers, width=width, hidden=hidden)
        require_known("message", message, ["neighbor", "mlp"])

        def mlp() -> nn.Module:
            return LogMLP(2 * width, hidden, hidden, width)

        stack = [PairLayer(NeighborMessage(), KnotUpdate(hidden, width))]
        for _ in range(layers - 1):
            stack.append(PairLayer(mlp() if message == "mlp" else NeighborMessage(), mlp()))
        has_fast_path = layers == 2 and message == "neighbor"
        super().__init__(stack, width, block_megabytes, path, has_fast_path, attributes)

    def describe(self, prepared: PairGraph | TwoLayerGraph, pairs: np.ndarray) -> Tensor:
        if isinstance(prepared, TwoLayerGraph):
            rows = prepared.knot_weights(pairs, self.layers[0].update)
            return self._with_signals(prepared, pairs, rows)
        return super().describe(prepared, pairs)

    def embed(self, prepared: PairGraph | TwoLayerGraph, rows: Tensor) -> Tensor:
        if not isinstance(prepared, TwoLayerGraph):
            return super().embed(prepared, rows)
        first, second = self.layers
        return second.update(at_knots(rows, first.update.values()))
