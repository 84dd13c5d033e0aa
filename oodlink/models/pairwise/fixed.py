"""`pairwise-fixed`: the pairwise GNN with the fixed functions of the paper's Lemma 2."""

import numpy as np
import torch
from torch import Tensor

from oodlink.models.message_passing.base import NeighborMessage
from oodlink.models.pairwise.base import PositivePairwiseModel
from oodlink.models.pairwise.functions import PairLayer, Ratio
from oodlink.models.pairwise.general import PairGraph
from oodlink.models.pairwise.two_layer import TwoLayerGraph
from oodlink.utils.arguments import require_whole


class PairwiseFixed(PositivePairwiseModel):
    """`PairwiseModel` with Lemma 2 of Zhou, Kutyniok and Ribeiro (2022):

        Φ(x, y) = y        Ψ(x, y) = x / y

    The graphon W is a stationary point of these, and the `[pairs, 1]` embeddings estimate it. Only
    the head is trained. It is needed because hiding edges scales the embedding down.

    Args:
        path: `two-layer`, `general`, or `auto` for the former where there are two layers.
        attributes: Whether the head also gets signals from node attributes. Fitting sets it.
    """

    def __init__(
        self,
        layers: int = 2,
        path: str = "auto",
        block_megabytes: int = 256,
        attributes: bool = False,
    ) -> None:
        require_whole(1, layers=layers)
        stack = [PairLayer(NeighborMessage(), Ratio()) for _ in range(layers)]
        super().__init__(stack, 1, block_megabytes, path, layers == 2, attributes)

    def describe(self, prepared: PairGraph | TwoLayerGraph, pairs: np.ndarray) -> Tensor:
        """The pairs' embeddings, which are computed once since they depend on no weight."""
        if isinstance(prepared, TwoLayerGraph):
            return self._with_signals(prepared, pairs, Ratio()(*prepared.ratio_inputs(pairs)))
        rows = super().describe(prepared, pairs).to(self.runtime.device)
        with torch.no_grad():
            return self.embeddings(prepared).at(rows)

    def embed(self, prepared: PairGraph | TwoLayerGraph, rows: Tensor) -> Tensor:
        return rows
