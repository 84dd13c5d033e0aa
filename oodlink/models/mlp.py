"""The small MLPs inside every model."""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn


class MLP(nn.Module):
    """Linear layers of the given widths, with ReLU between them, on `[..., widths[0]]`."""

    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.linears: Any = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise(widths))
        hidden: Any = self.linears[:-1]
        for linear in hidden:
            # torch's default shrinks the signal sixfold a layer, which leaves layers of 5 or 10
            # units dead from the start.
            nn.init.kaiming_uniform_(linear.weight, nonlinearity="relu")

    def forward(self, x: Tensor) -> Tensor:
        # With a row per channel, these narrow products and their bias sums run along memory.
        channels = x.reshape(-1, x.shape[-1]).T
        for depth, linear in enumerate(self.linears):
            channels = channels.relu_() if depth else channels
            channels = torch.addmm(linear.bias[:, None], linear.weight, channels)
        return channels.T.reshape(*x.shape[:-1], len(channels))


def link_head(width: int) -> MLP:
    """The paper's link predictor: three hidden layers of ten."""
    return MLP(width, 10, 10, 10, 1)
