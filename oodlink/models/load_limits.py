"""Keeping a saved model's options from asking for a far larger network than its weights fill."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from oodlink.utils.errors import InputError, require

MAX_PARTS = 1000
SPARE_NUMBERS = 10_000_000
_MAKERS: tuple[Callable, ...] = (torch.empty, torch.zeros, torch.ones)


def require_few_parts(options: Mapping[str, Any]) -> None:
    """Each of these is a module to be built, even if it has no weights."""
    for name in ("layers", "members"):
        count = options.get(name, 0)
        require(count <= MAX_PARTS, name, f"within the limit of {MAX_PARTS:,}", count)


class TensorBudget(TorchFunctionMode):
    """In this block and thread, new tensors may hold about as many numbers as `weights` do."""

    def __init__(self, weights: Mapping[str, torch.Tensor]) -> None:
        super().__init__()
        self._left = SPARE_NUMBERS + sum(tensor.numel() for tensor in weights.values())

    def __torch_function__(
        self, function: Callable, types: Any, arguments: tuple = (), keywords: dict | None = None
    ) -> Any:
        keywords = keywords or {}
        if function in _MAKERS:
            self._left -= function(*arguments, **keywords | {"device": "meta"}).numel()
            if self._left < 0:
                raise InputError(
                    f"it asks for a network with over {SPARE_NUMBERS:,} numbers more than its "
                    "weights hold, which is the limit."
                )
        return function(*arguments, **keywords)
