"""A fast kernel for the first matrix product in each training step of `pairwise-learned`.

It makes the second Ψ's two inputs from the first Ψ's values at its interpolation knots.

A pair's row holds a weight for each knot, which sum to `m_ij`. Then come the knot below its own
`log s` and the share of the way to the next, which give `f_ij`. BLAS is slow on so thin a product.
"""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from oodlink.kernels.compiling import kernel
from oodlink.kernels.lanes import filled, load, store
from oodlink.models.mlp import suits_a_kernel

_KNOTS, _LANES, _BLOCK = 32, 8, 64


def at_knots(rows: Tensor, values: Tensor) -> Tensor:
    """From `[pairs, knots + 2]` and `[knots, width]` to `[pairs, 2 · width]`: `f_ij`, `m_ij`."""
    is_usual = rows.shape[1] - 2 == len(values) == _KNOTS and values.shape[1] <= _LANES
    if is_usual and suits_a_kernel(rows, values) and not rows.requires_grad:
        return _Product.apply(rows.contiguous(), values)
    return by_torch(rows, values)


def by_torch(rows: Tensor, values: Tensor) -> Tensor:
    below, lookup = rows[:, -2].long(), torch.nn.functional.embedding
    own = torch.lerp(lookup(below, values), lookup(below + 1, values), rows[:, -1:])
    return torch.cat([own, rows[:, :-2] @ values], dim=1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, values: Tensor) -> Tensor:
        context.save_for_backward(rows, values)
        padded = np.zeros((_KNOTS, _LANES), np.float32)
        padded[:, : values.shape[1]] = values.detach().numpy()
        # With a row per channel, which is how the MLP reads it.
        out = np.empty((2 * values.shape[1], len(rows)), np.float32)
        _multiply(rows.numpy(), padded, out)
        return torch.from_numpy(out.T)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        rows, values = context.saved_tensors
        if torch.is_grad_enabled():
            again = by_torch(rows, values)
            return None, torch.autograd.grad(again, values, gradients, create_graph=True)[0]
        out = np.zeros((values.shape[1], _KNOTS), np.float32)
        _multiply_back(rows.numpy(), np.ascontiguousarray(gradients[0].numpy().T), out)
        return None, torch.from_numpy(out.T)


@partial(kernel, inline="always")
def _knot_below(rows: np.ndarray, pair: np.uint64) -> np.uint32:
    """Within bounds whatever the row holds."""
    return np.uint32(min(max(int(rows[pair, _KNOTS]), 0), _KNOTS - 2))


@kernel
def _multiply(rows: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    width, block = len(out) // 2, np.empty((_BLOCK, 2 * _LANES), np.float32)
    for first in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - first)
        for place in range(count):
            pair = np.uint64(first + place)
            below, share = _knot_below(rows, pair), rows[pair, _KNOTS + 1]
            own = load(values, below, 0, _LANES) * (np.float32(1) - share)
            store(block, place, 0, own + load(values, below + 1, 0, _LANES) * share)
            # Four sums at a time hide the latency of each.
            a = b = c = d = filled(np.float32(0), _LANES)
            for quarter in range(_KNOTS // 4):
                k = 4 * quarter
                a += load(values, k, 0, _LANES) * rows[pair, k]
                b += load(values, k + 1, 0, _LANES) * rows[pair, k + 1]
                c += load(values, k + 2, 0, _LANES) * rows[pair, k + 2]
                d += load(values, k + 3, 0, _LANES) * rows[pair, k + 3]
            store(block, place, _LANES, (a + b) + (c + d))
        for channel in range(2 * width):
            lane = np.uint64(channel + (_LANES - width) * (channel >= width))
            for place in range(count):
                out[channel, np.uint64(first + place)] = block[place, lane]


@kernel
def _multiply_back(rows: np.ndarray, slopes: np.ndarray, out: np.ndarray) -> None:
    width = len(out)
    block, of_own = np.zeros((_BLOCK, _LANES), np.float32), np.zeros((_KNOTS, _LANES), np.float32)
    for first in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - first)
        for channel in range(width):
            near = filled(np.float32(0), _KNOTS)
            for place in range(count):
                pair = np.uint64(first + place)
                near += load(rows, pair, 0, _KNOTS) * slopes[np.uint64(width + channel), pair]
                block[place, channel] = slopes[channel, pair]
            store(out, channel, 0, load(out, channel, 0, _KNOTS) + near)
        for place in range(count):
            pair, slope = np.uint64(first + place), load(block, place, 0, _LANES)
            below, share = _knot_below(rows, pair), rows[pair, _KNOTS + 1]
            store(
                of_own, below, 0, load(of_own, below, 0, _LANES) + slope * (np.float32(1) - share)
            )
            store(of_own, below + 1, 0, load(of_own, below + 1, 0, _LANES) + slope * share)
    for channel in range(width):
        for k in range(_KNOTS):
            out[channel, k] += of_own[k, channel]
