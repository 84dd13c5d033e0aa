"""The pairwise gMPNN with Lemma 2's functions."""

import numpy as np
import torch
from torch import Tensor

from oodlink.errors import require_at_least
from oodlink.message_passing.base import NeighborMessage
from oodlink.models.pairwise.base import PositivePairwiseModel
from oodlink.models.pairwise.functions import PairLayer, Ratio
from oodlink.models.pairwise.general import PairGraph
from oodlink.models.pairwise.two_layer import TwoLayerGraph


class PairwiseFixed(PositivePairwiseModel):
    """`Φ(x, y) = y` and `Ψ(x, y) = x / y`, for which the graphon W is a stationary point.

    Only the head is trained. It is needed because hiding edges scales the embedding down.
    """

    def __init__(self, layers: int = 2, path: str = "auto", block_megabytes: int = 256) -> None:
        require_at_least(1, layers=layers)
        stack = [PairLayer(NeighborMessage(), Ratio()) for _ in range(layers)]
        super().__init__(stack, 1, block_megabytes, path, has_fast_path=layers == 2)

    def describe(self, prepared: PairGraph | TwoLayerGraph, pairs: np.ndarray) -> Tensor:
        """The embeddings themselves, since no weight enters them."""
        if isinstance(prepared, TwoLayerGraph):
            return Ratio()(*prepared.ratio_inputs(pairs)).to(self.dtype)
        rows = super().describe(prepared, pairs).to(self.runtime.device)
        with torch.no_grad():
            return self.embeddings(prepared).at(rows)

    def embed(self, prepared: PairGraph | TwoLayerGraph, rows: Tensor) -> Tensor:
        return rows
