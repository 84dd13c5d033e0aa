"""GAT's attention by DGL's unweighted neighbour sum, without storing a weight for each arc.

On a CPU, DGL's unweighted sum is about ten times faster than its weighted one. Attention can use
it, because `exp(LeakyReLU(t_i + s_j))` is `exp(t_i) exp(s_j)` where the sum is positive and
`exp(0.2 t_i) exp(0.2 s_j)` elsewhere. So each node offers two scaled copies of its features, each
arc is routed to one of them, and the target's factor is applied after the sum.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from oodlink.kernels.compiling import kernel, run_in_slices
from oodlink.models.message_passing.base import ATTENTION_SLOPE
from oodlink.models.message_passing.dgl_import import import_dgl

# Exponents are shifted by the largest score in the graph, not in each neighbourhood. A sum below
# this has lost its precision to that shift, or would overflow in the backward pass.
_SMALLEST_SAFE_SUM = 1e-15


def factored_attention(
    indptr: Tensor, sources: Tensor, x: Tensor, source_scores: Tensor, target_scores: Tensor
) -> Tensor | None:
    """`SparseGraph.attention`, or None where the scores are too far apart for this form."""
    slopes = x.new_tensor([ATTENTION_SLOPE, 1.0])
    highest = source_scores.detach().max()
    source_factors = torch.exp((source_scores - highest)[:, None] * slopes)
    target_factors = torch.softmax((target_scores + highest)[:, None] * slopes, dim=1)
    # The column of ones sums to the softmax's denominator.
    offers = source_factors[:, :, None] * torch.nn.functional.pad(x, (0, 1), value=1.0)[:, None]
    sums = _RoutedSum.apply(offers, indptr, sources, source_scores.detach(), target_scores.detach())
    totals = (sums * target_factors[:, :, None]).sum(dim=1)
    denominators = totals[:, -1] + (indptr.diff() == 0)
    if not denominators.min() > _SMALLEST_SAFE_SUM:
        return None
    return totals[:, :-1] / denominators[:, None]


class _RoutedSum(torch.autograd.Function):
    """`out[i, side] = Σ offers[j, side]` over the neighbours j with `side = (t_i + s_j > 0)`.

    The graph is symmetric, so the backward pass is the same sum with s and t exchanged.
    """

    @staticmethod
    def forward(
        context: Any, offers: Tensor, indptr: Tensor, sources: Tensor, s: Tensor, t: Tensor
    ) -> Tensor:
        context.save_for_backward(indptr, sources, t, s)
        # A bipartite graph with two copies of each node on either side.
        starts, copies = indptr.new_zeros(2 * len(s) + 1), torch.empty_like(sources)
        arrays = [tensor.numpy() for tensor in (indptr, sources, s, t, starts, copies)]
        run_in_slices(_route, np.diff(arrays[0]), *arrays)
        dgl = import_dgl(offers.device)
        no_ids = copies.new_empty(0)
        routed = dgl.graph(("csc", (starts, copies, no_ids)), num_nodes=2 * len(s))
        return dgl.ops.copy_u_sum(routed, offers.detach().flatten(0, 1)).reshape(offers.shape)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        return _RoutedSum.apply(gradients[0], *context.saved_tensors), None, None, None, None


@kernel
def _route(
    start: int,
    stop: int,
    indptr: np.ndarray,
    sources: np.ndarray,
    s: np.ndarray,
    t: np.ndarray,
    starts: np.ndarray,
    copies: np.ndarray,
) -> None:
    for i in range(start, stop):
        low, high = np.uint64(indptr[i]), np.uint64(indptr[i + 1])
        for j in sources[indptr[i] : indptr[i + 1]]:
            # The side is a coin toss to the branch predictor, so write both ends and keep one.
            side = np.uint64(t[i] + s[np.uint64(j)] > 0)
            copies[low] = copies[high - np.uint64(1)] = 2 * j + np.int64(side)
            low += np.uint64(1) - side
            high -= side
        starts[2 * i + 1], starts[2 * i + 2] = low, indptr[i + 1]
