"""The message functions Φ and update functions Ψ of pairwise layers, on `[..., width]` tensors."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from oodlink.models.mlp import MLP
from oodlink.utils.arguments import refusal

# Added before a logarithm, since a positive quantity is 0 between two isolated nodes.
LOG_FLOOR = 1e-6
_LOG_CEILING = 20.0


def _bounded_exp(logs: Tensor) -> Tensor:
    # Unlike `clamp`, this has a backward pass of one step.
    return nn.functional.hardtanh(logs, -math.inf, _LOG_CEILING).exp()


def _start_flat(mlp: MLP) -> None:
    """Shrink the last layer of an MLP whose output is an exponent.

    At the usual scale a new Ψ can be as steep as `1 / s³`. Its embeddings then span hundreds, and
    the few pairs with the fewest common neighbours outweigh all others.
    """
    with torch.no_grad():
        mlp.linears[-1].weight.mul_(0.1)


class PairLayer(nn.Module):
    """One layer of a `PairwiseModel`.

    Both modules take two tensors of shape `[..., width]`, and must work on the last axis alone.

    Args:
        message: `Φ(f_ij, f_iz)`, from a pair's embedding and that of a pair next to it.
        update: `Ψ(f_ij, m_ij)`, the pair's new embedding, from its old one and its messages.
    """

    def __init__(self, message: nn.Module, update: nn.Module) -> None:
        super().__init__()
        for name, function in (("message", message), ("update", update)):
            if isinstance(function, type) or not callable(function):
                raise refusal(name, "a torch module that takes two tensors", function)
        self.message, self.update = message, update


class Ratio(nn.Module):
    """Lemma 2's `Ψ(x, y) = x / y`, and 0 where two isolated nodes make y zero."""

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        return x / y.where(y != 0, math.inf)


class LogMLP(MLP):
    """`exp(MLP(log x, log y))`: a learned Φ or Ψ on positive inputs, which can express `x / y`."""

    def __init__(self, *widths: int) -> None:
        super().__init__(*widths)
        _start_flat(self)

    def forward(self, *inputs: Tensor) -> Tensor:  # type: ignore[override]
        joined = inputs[0] if len(inputs) == 1 else torch.cat(inputs, dim=-1)
        logs = super().forward(joined, LOG_FLOOR)
        return _bounded_exp(logs)


class KnotUpdate(nn.Module):
    """A learned first Ψ: an MLP of `log s = -log m`, interpolated linearly between fixed knots.

    Every pair starts at 1, so the first Ψ is a function of the Dice coefficient `s = 1 / m` alone.
    The interpolation is part of the model, not an approximation of it: it makes a sum of Ψ over
    neighbours linear in `values()`, with coefficients that do not depend on the weights.
    """

    # s is at most 2. Below the first knot, which takes degrees in the thousands, Ψ is constant.
    KNOTS = np.linspace(math.log(2**-12), math.log(2), 32)
    knots: Tensor

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.mlp = MLP(1, hidden, hidden, width)
        _start_flat(self.mlp)
        self.register_buffer("knots", torch.tensor(self.KNOTS).float()[:, None], persistent=False)

    def values(self) -> Tensor:
        """Ψ at the knots, `[knots, width]`."""
        return _bounded_exp(self.mlp(self.knots))

    def locate(self, m: Tensor) -> tuple[Tensor, Tensor]:
        """For `m` of shape `[..., 1]`: the knot below, and the share of the way to the next."""
        first, spacing, top = self.KNOTS[0], self.KNOTS[1] - self.KNOTS[0], len(self.KNOTS) - 1
        position = ((-m.log() - first) / spacing).clamp(0, top)
        below = position.floor().clamp(max=top - 1)
        return below.long(), position - below

    def forward(self, x: Tensor, m: Tensor) -> Tensor:
        below, share = self.locate(m)
        # A row per channel, since gathering single numbers is much faster than short rows.
        values = self.values().T
        places = below.flatten().expand(len(values), -1)
        ends = values.gather(1, places), values[:, 1:].gather(1, places)
        return torch.lerp(*ends, share.flatten()).T.reshape(*m.shape[:-1], len(values))
