"""`pretrained`: a `lookalike` that learnt from generated graphs alone, and ships with oodlink."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import safetensors.torch

from oodlink.models.lookalike.model import Lookalike

# A saved `lookalike`, as `oodlink pretrain` writes it with its defaults.
SHIPPED_MODEL = Path(__file__).with_name("shipped")


class Pretrained(Lookalike):
    """Scores any graph without training on it. Its weights are frozen."""

    def __init__(self) -> None:
        super().__init__()
        self.load_state_dict(safetensors.torch.load_file(SHIPPED_MODEL / "weights.safetensors"))
        self.eval()

    def load_state_dict(self, state_dict: Mapping[str, Any], *more: Any, **options: Any) -> Any:
        """Takes the weights' own shape, so a saved copy outlives the release that it came from."""
        inputs = [value for name, value in state_dict.items() if name.endswith(".0.weight")]
        if inputs:
            sized = Lookalike(width=len(inputs[0]), members=len(inputs))
            self.members = sized.members.requires_grad_(False).to(self.runtime.device).eval()
        return super().load_state_dict(state_dict, *more, **options)

    def train(self, mode: bool = True) -> Self:
        """Stays in evaluation mode: training mode would move the statistics of the inputs."""
        return super().train(False)
