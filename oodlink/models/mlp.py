"""The small MLPs inside every model."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from oodlink.kernels.narrow_mlp import Layers, mlp_backward, mlp_forward

# BLAS is quicker on wider layers.
_WIDEST_FUSED = 32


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

    def forward(self, x: Tensor, log_floor: float = 0.0) -> Tensor:
        """With a `log_floor`, of `log(x + log_floor)`."""
        # With a row per channel, narrow products and their bias sums run along memory.
        channels = x.reshape(-1, x.shape[-1]).T
        weights = [tensor for linear in self.linears for tensor in (linear.weight, linear.bias)]
        # The kernel checks no bounds, so a wrong width is left for torch to explain.
        widths = [len(channels), *map(len, weights[1::2])]
        is_chain = [w.shape for w in weights[::2]] == [(b, a) for a, b in pairwise(widths)]
        is_fused = is_chain and max(widths) <= _WIDEST_FUSED and suits_a_kernel(channels, *weights)
        y = (_Fused.apply if is_fused else layer_by_layer)(log_floor, channels, *weights)
        return y.T.reshape(*x.shape[:-1], len(y))


def suits_a_kernel(*tensors: Tensor) -> bool:
    """A compiled kernel takes plain float32 memory, and is opaque to tracing and `torch.func`."""
    is_watched = torch._C._is_tracing() or torch._C._are_functorch_transforms_active()
    return not is_watched and all(t.is_cpu and t.dtype == torch.float32 for t in tensors)


def layer_by_layer(log_floor: float, channels: Tensor, *weights: Tensor) -> Tensor:
    channels = torch.log(channels + log_floor) if log_floor else channels
    for depth, (weight, bias) in enumerate(zip(weights[::2], weights[1::2], strict=True)):
        channels = torch.addmm(bias[:, None], weight, channels.relu_() if depth else channels)
    return channels


class _Fused(torch.autograd.Function):
    """`layer_by_layer`, by the compiled kernel."""

    @staticmethod
    def forward(context: Any, log_floor: float, channels: Tensor, *weights: Tensor) -> Tensor:
        context.save_for_backward(channels, *weights)
        flat = np.concatenate([weight.detach().numpy() for weight in weights], axis=None)
        widths = np.array([len(channels), *map(len, weights[1::2])])
        context.layers = Layers(flat, widths, np.float32(log_floor))
        return torch.from_numpy(mlp_forward(_array(channels), context.layers))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        channels, *weights = saved = context.saved_tensors
        if torch.is_grad_enabled():
            # Gradients of gradients are wanted, which only torch can record. The views keep
            # it from following an input back to weights that were used before.
            inputs = [
                t.view_as(t) if t.requires_grad else t.detach().requires_grad_() for t in saved
            ]
            again = layer_by_layer(float(context.layers.log_floor), *inputs)
            return None, *torch.autograd.grad(again, inputs, gradients, create_graph=True)
        of_x, flat = mlp_backward(_array(channels), context.layers, _array(gradients[0]))
        parts = torch.from_numpy(flat).split([weight.numel() for weight in weights])
        return None, torch.from_numpy(of_x), *map(Tensor.view_as, parts, weights)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()


def link_head(width: int) -> MLP:
    """The paper's link predictor: three hidden layers of ten."""
    return MLP(width, 10, 10, 10, 1)
