"""`lookalike`: a few MLPs on features of a pair that mean the same in a graph of any size."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from oodlink.features.structure import END_FEATURES, PAIR_FEATURES, LookalikeGraph
from oodlink.graph import Graph, require_graph
from oodlink.graph.pairs import as_pairs
from oodlink.kernels.silu_mlps import UNITS_AT_ONCE, Weights, mean_output
from oodlink.models.base import LinkModel, Workload
from oodlink.models.mlp import suits_a_kernel
from oodlink.utils.arguments import require_number, require_whole

_INPUTS = PAIR_FEATURES + 2 * END_FEATURES
# A feature that barely varies in training must not be magnified: another graph may vary it.
_VARIANCE_FLOOR = 0.03
# The columns of a row as they are, and with its two ends exchanged.
_OWN, _FIRST, _SECOND = np.split(np.arange(_INPUTS), [PAIR_FEATURES, PAIR_FEATURES + END_FEATURES])
_ORDERS = np.array([np.r_[_OWN, _FIRST, _SECOND], np.r_[_OWN, _SECOND, _FIRST]])


class Lookalike(LinkModel):
    """Scores `(i, j)` chiefly by the share of i's look-alikes that link to j, and the reverse.

    That share is the second layer of Zhou, Kutyniok and Ribeiro's (2022) Def. 10, divided by
    similarity mass in place of common neighbours. With `J` the Jaccard similarity:

        k_p(i, z) = (J_iz / max_z J_iz)^p                     p = 1, 4, 16, 64
        g_p(i, j) = Σ_{z ∈ N(j)} k_p(i, z) / Σ_z k_p(i, z)

    `describe` gives `[pairs, 43]` features: these, and others of paths and degrees. The logit is
    the MLPs' mean over both orders of the pair. Saved weights belong to the features as they are
    defined today: a change to those needs a new option that says which are meant.

    Args:
        width: The width of an MLP's two hidden layers.
        members: How many MLPs are averaged. They differ most where a graph is unlike the training
            graph, so the average helps most there.
        noise: The jitter on standardised inputs in training. Features drift a little with a
            graph's size, and jitter stops the MLP from leaning on fine differences between them.
    """

    def __init__(self, width: int = 64, members: int = 4, noise: float = 0.4) -> None:
        super().__init__()
        require_whole(1, width=width, members=members)
        require_number("noise", noise)
        self.noise = noise
        # The inputs do not depend on the weights, so a plain average over batches is exact.
        self.standardize = nn.BatchNorm1d(_INPUTS, _VARIANCE_FLOOR, momentum=None, affine=False)
        self.members = nn.ModuleList(_mlp(width) for _ in range(members))

    def prepare(self, graph: Graph) -> LookalikeGraph:
        require_graph(graph)
        return LookalikeGraph.of(graph, self.runtime.device)

    def describe(self, prepared: LookalikeGraph, pairs: np.ndarray) -> Tensor:
        return torch.from_numpy(prepared.features(as_pairs(pairs, prepared.graph.num_nodes)))

    def forward(self, prepared: LookalikeGraph, rows: Tensor) -> Tensor:
        if not self.training and self._fits_the_kernel(rows):
            logits = mean_output(rows.contiguous().numpy(), _ORDERS, self._weights())
            return torch.from_numpy(logits)
        inputs = self.inputs(rows)
        if not self.training:
            return torch.stack([mlp(inputs) for mlp in self.members]).mean(dim=(0, 1, 3))
        # Each member learns from a random share of the batch, so a step costs what one MLP's would.
        order = torch.randperm(len(rows)).to(rows.device)
        jittered = inputs[:, order] + self.noise * torch.randn_like(inputs[0])
        shares = zip(self.members, jittered.tensor_split(len(self.members), dim=1), strict=True)
        shuffled = torch.cat([mlp(share) for mlp, share in shares], dim=1).mean(dim=(0, 2))
        return shuffled[order.argsort()]

    def inputs(self, rows: Tensor) -> Tensor:
        """`[2, pairs, features]`: the standardised features of each pair, in both orders."""
        own, first, second = rows.split([PAIR_FEATURES, END_FEATURES, END_FEATURES], dim=1)
        both_orders = torch.cat([rows, torch.cat([own, second, first], dim=1)])
        return self.standardize(both_orders).reshape(2, len(rows), _INPUTS)

    def _fits_the_kernel(self, rows: Tensor) -> bool:
        weights = next(self.members.parameters())
        has_shape = rows.shape[1] == _INPUTS and len(weights) % UNITS_AT_ONCE == 0
        has_hooks = any(m._forward_hooks or m._forward_pre_hooks for m in list(self.modules())[1:])
        is_unobserved = not (has_hooks or torch.is_grad_enabled())
        return has_shape and is_unobserved and suits_a_kernel(rows, weights)

    def _weights(self) -> Weights:
        """With the standardising folded into the first layer."""
        norm: Any = self.standardize
        members: Any = self.members
        first, second, last = (
            torch.stack([torch.column_stack([mlp[k].weight, mlp[k].bias]) for mlp in members])
            for k in (0, 2, 4)
        )
        first[..., :-1] /= (norm.running_var + norm.eps).sqrt()
        first[..., -1] -= first[..., :-1] @ norm.running_mean
        return Weights(first.numpy(), second.numpy(), last.numpy())

    def backend(self, prepared: LookalikeGraph | None) -> str:
        """Rows that were pooled from many graphs come with no graph."""
        return "numba" if prepared is None else prepared.backend

    def memory_needed(self, job: Workload) -> int:
        return 32 * job.edges + 256 * job.nodes + 2048 * job.pairs


def _mlp(width: int) -> nn.Module:
    hidden = nn.Linear(_INPUTS, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
    return nn.Sequential(*hidden, nn.Linear(width, 1))
