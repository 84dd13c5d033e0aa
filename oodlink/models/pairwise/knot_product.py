"""`(rows @ values).flatten(1)`, the product that opens every step of the two-layer path.

It has 32 terms and five results a row, a shape on which BLAS is slow.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from oodlink.compiled import kernel
from oodlink.kernels.lanes import filled, load, store
from oodlink.models.mlp import suits_a_kernel

_KNOTS, _LANES, _BLOCK = 32, 8, 64


def at_knots(rows: Tensor, values: Tensor) -> Tensor:
    """From `[pairs, 2, knots]` and `[knots, width]` to `[pairs, 2 · width]`."""
    is_usual = rows.shape[1:] == (2, _KNOTS) and len(values) == _KNOTS and values.shape[1] <= _LANES
    if is_usual and suits_a_kernel(rows, values) and not rows.requires_grad:
        return _Product.apply(rows.contiguous(), values)
    return (rows @ values).flatten(1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, values: Tensor) -> Tensor:
        context.save_for_backward(rows)
        padded = torch.nn.functional.pad(values.detach(), (0, _LANES - values.shape[1]))
        # With a row per channel, which is how the MLP reads it.
        out = np.empty((2 * values.shape[1], len(rows)), np.float32)
        _multiply(rows.flatten(1).numpy(), padded.contiguous().numpy(), out)
        return torch.from_numpy(out).T

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        (rows,), slopes = context.saved_tensors, gradients[0].T.contiguous()
        if torch.is_grad_enabled():
            return None, torch.einsum("phk,hwp->kw", rows, slopes.unflatten(0, (2, -1)))
        out = np.zeros((len(slopes) // 2, _KNOTS), np.float32)
        _multiply_back(rows.flatten(1).numpy(), slopes.numpy(), out)
        return None, torch.from_numpy(out).T


@kernel
def _multiply(rows: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    width, block = len(out) // 2, np.empty((_BLOCK, 2 * _LANES), np.float32)
    for first in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - first)
        for place in range(count):
            # Four sums at a time hide the latency of each.
            own = own_too = near = near_too = filled(np.float32(0), _LANES)
            pair = np.uint64(first + place)
            for k in range(_KNOTS // 2):
                even, odd = load(values, 2 * k, 0, _LANES), load(values, 2 * k + 1, 0, _LANES)
                own += even * rows[pair, 2 * k]
                own_too += odd * rows[pair, 2 * k + 1]
                near += even * rows[pair, _KNOTS + 2 * k]
                near_too += odd * rows[pair, _KNOTS + 2 * k + 1]
            store(block, place, 0, own + own_too)
            store(block, place, _LANES, near + near_too)
        for channel in range(2 * width):
            lane = np.uint64(channel + (_LANES - width) * (channel >= width))
            for place in range(count):
                out[channel, np.uint64(first + place)] = block[place, lane]


@kernel
def _multiply_back(rows: np.ndarray, slopes: np.ndarray, out: np.ndarray) -> None:
    for first in range(0, len(rows), _BLOCK):
        for channel in range(len(out)):
            own = near = filled(np.float32(0), _KNOTS)
            for pair in range(first, min(first + _BLOCK, len(rows))):
                own += load(rows, pair, 0, _KNOTS) * slopes[channel, np.uint64(pair)]
                near += (
                    load(rows, pair, _KNOTS, _KNOTS) * slopes[len(out) + channel, np.uint64(pair)]
                )
            store(out, channel, 0, load(out, channel, 0, _KNOTS) + (own + near))
