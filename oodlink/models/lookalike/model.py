"""`lookalike`: an MLP on features of a pair that mean the same in a graph of any size."""

import numpy as np
import torch
from torch import Tensor, nn

from oodlink.errors import require, require_at_least
from oodlink.graph import Graph
from oodlink.models.base import LinkModel, Workload
from oodlink.models.lookalike.features import END_FEATURES, PAIR_FEATURES, LookalikeGraph

_INPUTS = PAIR_FEATURES + 2 * END_FEATURES
# A feature that barely varies in training must not be magnified: another graph may vary it.
_VARIANCE_FLOOR = 0.03


class Lookalike(LinkModel):
    """Scores `(i, j)` chiefly by the share of i's look-alikes that link to j, and the reverse.

    The logit is the mean over both orders of the pair. Saved weights belong to the features as
    they are defined today: a change to those needs a new option that says which are meant.

    Args:
        width: The width of the MLP's two hidden layers.
        noise: The jitter on standardised inputs in training. Features drift a little with a
            graph's size, and jitter stops the MLP from leaning on fine differences between them.
    """

    def __init__(self, width: int = 64, noise: float = 0.3) -> None:
        super().__init__()
        require_at_least(1, width=width)
        require(noise >= 0, "noise", "0 or more", noise)
        self.noise = noise
        # The inputs do not depend on the weights, so a plain average over batches is exact.
        self.standardize = nn.BatchNorm1d(_INPUTS, _VARIANCE_FLOOR, momentum=None, affine=False)
        hidden = nn.Linear(_INPUTS, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
        self.mlp = nn.Sequential(*hidden, nn.Linear(width, 1))

    def prepare(self, graph: Graph) -> LookalikeGraph:
        return LookalikeGraph.of(graph)

    def describe(self, prepared: LookalikeGraph, pairs: np.ndarray) -> Tensor:
        return torch.from_numpy(prepared.features(pairs)).contiguous()

    def forward(self, prepared: LookalikeGraph, rows: Tensor) -> Tensor:
        own, first, second = rows.split([PAIR_FEATURES, END_FEATURES, END_FEATURES], dim=1)
        both_orders = torch.cat([rows, torch.cat([own, second, first], dim=1)])
        inputs = self.standardize(both_orders).reshape(2, len(rows), _INPUTS)
        if self.training:
            inputs = inputs + self.noise * torch.randn_like(inputs[0])
        return self.mlp(inputs)[..., 0].mean(dim=0)

    def backend(self, prepared: LookalikeGraph) -> str:
        return "numba"

    def memory_needed(self, job: Workload) -> int:
        return 32 * job.edges + 256 * job.nodes + 2048 * job.pairs
